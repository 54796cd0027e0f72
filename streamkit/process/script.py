"""One run of a mapper, combiner or reducer: a process, its three pipes and two helper threads."""

import errno
import os
import re
import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack
from typing import NamedTuple

from streamkit import reaper
from streamkit.columns.lines import plain_lines, read_blocks
from streamkit.columns.strings import Bytes
from streamkit.events import Failure, Reason
from streamkit.process.attempt import AttemptFailed
from streamkit.process.cache import Program
from streamkit.process.pipes import PipeReader, PipeWriter, bytes_waiting, close_end, open_pipe
from streamkit.process.starter import Launch, Process, Starter
from streamkit.process.stderr import StderrReader
from streamkit.units import KIB

# Hadoop's buffer and pipe hold this much; a script that leaves more unread breaks the pipe.
MOST_UNREAD = 192 * KIB
_DEBUGGER_PROMPT = re.compile(rb"\n(?:\(Pdb\)|ipdb>) ")
_OUR_FAULTS = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN)


class Limits(NamedTuple):
    pipe_size: int
    max_record: int
    exit_code_counts: bool
    may_stop_early: bool  # whether it may leave its input unread


class Script:
    def __init__(
        self, starter: Starter, launch: Launch, program: Program, limits: Limits, stderr: StderrReader
    ) -> None:
        self._starter = starter
        self._launch = launch
        self._program = program
        self._limits = limits
        self._stderr_reader = stderr
        self._has_ended = False
        self._runner_is_busy = [False, False]  # whether it is making the script's input, or taking its output
        self._is_killed = False

    def run(self, stdin: Iterable[Bytes], block_size: Callable[[], int]) -> Generator[Bytes, None, None]:
        """Yield what the script prints, in blocks of whole lines, and raise if it fails. The caller must close this."""
        launch = self._launch
        with ExitStack() as cleanup:
            self._start(cleanup, stdin)
            for block in read_blocks(
                self._stdout.read_into, block_size, self._limits.max_record, self._program.output_name
            ):
                launch.attempt.raise_if_stopped()
                if launch.cache.may_debug and _DEBUGGER_PROMPT.search(block.data):
                    raise AttemptFailed(self._failure("debugger"))
                self._runner_is_busy[1] = True
                yield plain_lines(block)
                self._runner_is_busy[1] = False
            exit_code = self._process.wait()
            self._has_ended = True
            self._listener.join(0.5)  # A child of the script may still be writing counters.
            reaper.kill_group(self._process.pid)
            left_too_much = self._drain_stdin() > MOST_UNREAD
        launch.attempt.raise_if_stopped()
        if self._process.is_lost or (exit_code and self._limits.exit_code_counts):
            raise AttemptFailed(self._failure("exit", exit_code))
        if left_too_much and not self._limits.may_stop_early:
            raise AttemptFailed(self._failure("unread", exit_code))

    def kill(self) -> None:
        """Kill the script and its children. One that has escaped may hold the pipes, so stop waiting for their ends."""
        self._is_killed = True
        reaper.kill_group(self._process.pid)
        reaper.kill_marked(self._starter.scratch.marker(self._launch.attempt.id) + ":")

    def activity(self) -> object:
        """Return a value that changes whenever the script reads or writes, or None while it waits for the runner."""
        if any(self._runner_is_busy):
            return None
        consumed = self._stdin.bytes_written - bytes_waiting(self._unread)
        return consumed, self._stdout.bytes_read, self._stderr.bytes_read

    def timed_out(self, seconds: float) -> Failure:
        return self._failure("timeout", detail=f"{seconds:g}")

    def _failure(self, reason: Reason, exit_code: int = 0, detail: str = "") -> Failure:
        return Failure(reason, self._program.role, self._program.command, exit_code, detail)

    def _start(self, cleanup: ExitStack, stdin: Iterable[Bytes]) -> None:
        launch = self._launch
        with ExitStack() as ours, ExitStack() as theirs, ExitStack() as until_fed:
            # The read end of stdin stays open here, so that what the script leaves can be counted.
            self._unread, stdin_end = _pipe(self._limits.pipe_size, ours, until_fed)
            stdout, stdout_end = _pipe(self._limits.pipe_size, ours, theirs)
            stderr, stderr_end = _pipe(self._limits.pipe_size // 4, ours, theirs)
            for read_end in (stdout, stderr):
                os.set_blocking(read_end, False)
            self._stdin = PipeWriter(stdin_end)
            self._stdout, self._stderr = (PipeReader(end, lambda: not self._is_killed) for end in (stdout, stderr))
            self._process = self._spawn(stdout_end, stderr_end)
            cleanup.push(ours.pop_all())
            cleanup.callback(self._finish)
            self._threads: list[threading.Thread] = []
            self._is_over = False
            launch.attempt.watch(self)
            self._listener = self._thread(self._listen)
            self._feeder = self._thread(lambda: self._feed(stdin))
            until_fed.pop_all()

    def _spawn(self, stdout: int, stderr: int) -> Process:
        try:
            return self._starter.start(self._program, self._launch, (self._unread, stdout, stderr))
        except OSError as error:
            if error.errno in _OUR_FAULTS:
                raise
            raise AttemptFailed(self._failure("start", detail=error.strerror or "")) from None

    def _thread(self, work: Callable[[], None]) -> threading.Thread:
        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        self._threads.append(thread)
        return thread

    def _feed(self, stdin: Iterable[Bytes]) -> None:
        try:
            self._runner_is_busy[0] = True
            for chunk in stdin:
                self._runner_is_busy[0] = False
                self._stdin.write(chunk, lambda: not self._is_over)
                if self._is_over:
                    break
                self._runner_is_busy[0] = True
        except Exception as error:
            self._launch.attempt.stop(error)  # The script must not take this for the end of its input.
        finally:
            self._runner_is_busy[0] = False
            self._stdin.close()

    def _listen(self) -> None:
        view = memoryview(bytearray(64 * KIB))
        left = self._limits.pipe_size  # After a kill, an escaped child might write for ever.
        try:
            while left > 0 and (count := self._stderr.read_into(view)):
                self._stderr_reader.feed(view[:count].tobytes())
                left -= count if self._is_killed else 0
            self._stderr_reader.feed(b"")
        except Exception as error:
            self._launch.attempt.stop(error)

    def _drain_stdin(self) -> int:
        """Read and count the input that the script left, which frees the feeding thread. Stop once it is too much."""
        os.set_blocking(self._unread, False)
        unread = PipeReader(self._unread, self._feeder.is_alive, pauses=False)
        view = memoryview(bytearray(64 * KIB))
        left = 0
        while count := unread.read_into(view):
            left += count
            self._is_over |= left > MOST_UNREAD and not self._limits.may_stop_early
        return left

    def _finish(self) -> None:
        self._is_over = True
        if not self._has_ended or (self._threads and self._threads[0].is_alive()):
            self.kill()
        self._launch.attempt.watch(None)
        self._process.wait()
        if len(self._threads) == 2:
            self._drain_stdin()
        for thread in self._threads:
            thread.join()
        self._starter.scratch.note("end", self._process.pid)


def _pipe(size: int, closes_read_end: ExitStack, closes_write_end: ExitStack) -> tuple[int, int]:
    read_end, write_end = open_pipe(size)
    closes_read_end.callback(close_end, read_end)
    closes_write_end.callback(close_end, write_end)
    return read_end, write_end
