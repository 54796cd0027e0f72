"""Starting a step's scripts on behalf of its attempts."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from streamkit import reaper
from streamkit.columns.lines import plain_lines, read_blocks, reader_of
from streamkit.columns.strings import Bytes
from streamkit.diagnose.observations import observer
from streamkit.events import Listener
from streamkit.hadoop.conf import Conf
from streamkit.process.attempt import Attempt, AttemptFailed
from streamkit.process.cache import Cache, Program
from streamkit.process.environment import Environment
from streamkit.process.script import Limits, Script
from streamkit.process.starter import Launch, Starter
from streamkit.process.stderr import StderrReader
from streamkit.units import MIB

# Makes a script's input. It is a function, so that the input can be made again after a failure.
Stdin = Callable[[Attempt], Iterable[Bytes]]


class Evidence(NamedTuple):
    """Enough to run a failed script again."""

    program: Program
    launch: Launch
    stdin: Stdin


@dataclass
class Launcher:
    conf: Conf
    cache: Cache
    environment: Environment
    starter: Starter
    output_folder: Callable[[str], str]  # makes the folder in which an attempt may add files to the output
    pipe_size: int
    max_record: int
    listener: Listener
    keep_stderr: Callable[[Attempt, bytes], None]
    evidence: dict[str, Evidence] = field(default_factory=dict)  # by failed attempt
    is_quiet: bool = False

    def quiet(self) -> "Launcher":
        """Return a launcher for extra runs, which report nothing, write no logs and open no debugger."""
        return replace(self, listener=Listener(), keep_stderr=Attempt.keep_stderr, is_quiet=True)

    @contextmanager
    def launch(self, attempt: Attempt) -> Iterator[Launch]:
        """Give an attempt its variables. Its private folder is made when its first script starts."""
        private, task = self._private_folder(attempt), attempt.task
        try:
            folder = os.getcwd() if self.cache.in_place else private
            variables = self.environment.of_attempt(
                attempt.id, task.partition, task.split, self.output_folder(attempt.id), folder
            )
            variables |= {"TMPDIR": f"{private}/tmp", reaper.MARKER: self.starter.scratch.marker(attempt.id) + ":"}
            yield Launch(attempt, folder, variables, self.cache)
            if name := self.cache.written_in(private):
                observer(self.listener, refuses_loss=False)("vanishing file", phase=task.kind, name=name)
        finally:
            reaper.remove_tree(private)

    @contextmanager
    def pipe(
        self, launch: Launch, program: Program, stdin: Stdin, block_size: Callable[[], int] = lambda: MIB
    ) -> Iterator[Iterator[Bytes]]:
        """Run a script, and give what it prints in blocks of whole lines. Plain `cat` needs no process for that."""
        if program.is_cat:
            chunks = reader_of(chunk.data for chunk in stdin(launch.attempt))
            yield map(plain_lines, read_blocks(chunks, block_size, self.max_record, program.output_name))
            return
        self._make_private_folder(launch.attempt)
        may_stop_early = program.role == "mapper" and self.conf.least_records_to_skip < 1
        stderr = StderrReader(self.conf, launch.attempt, self.listener, self.keep_stderr)
        limits = Limits(self.pipe_size, self.max_record, self.conf.exit_code_counts, may_stop_early)
        script = Script(self.starter, self._for_debugging(launch, program), program, limits, stderr)
        try:
            with closing(script.run(stdin(launch.attempt), block_size)) as blocks:
                yield blocks
        except AttemptFailed:
            self.evidence[launch.attempt.id] = Evidence(program, launch, stdin)
            raise
        finally:
            if self.starter.debugger:
                self.starter.debugger.raise_if_quit()

    def _for_debugging(self, launch: Launch, program: Program) -> Launch:
        """Under --debug, let the script open pdb. An extra run passes its breakpoints by."""
        if not (debugger := self.starter.debugger):
            return launch
        task = launch.attempt.task
        title = "" if self.is_quiet else f"the {program.role} of {task.kind} task {task.number}"
        return launch._replace(environment=debugger.prepare(title, self.cache.originals, launch.environment))

    def _private_folder(self, attempt: Attempt) -> str:
        return f"{self.starter.scratch.path}/{attempt.id}"

    def _make_private_folder(self, attempt: Attempt) -> None:
        if not os.path.lexists(private := self._private_folder(attempt)):
            os.mkdir(private)
            os.mkdir(f"{private}/tmp")
            if not self.cache.in_place:
                self.cache.fill(private)

    def run_on(self, attempt: Attempt, program: Program, stdin: Sequence[Bytes], take: Callable[[Bytes], None]) -> None:
        """Run a script by itself on the given input, and pass each block that it prints to `take`."""
        with self.launch(attempt) as launch, self.pipe(launch, program, lambda _: stdin) as blocks:
            for block in blocks:
                take(block)
