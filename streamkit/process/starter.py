"""Starting a script's process: cold, as a new program, or warm, as a fork of an interpreter that is already up."""

from __future__ import annotations

import errno
import marshal
import os
import re
import resource
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from streamkit import reaper
from streamkit.errors import StreamkitError
from streamkit.process.attempt import Attempt
from streamkit.process.cache import Cache, Program
from streamkit.process.debugger import Debugger
from streamkit.process.fork_server import LARGEST_REQUEST
from streamkit.process.pipes import bytes_waiting, close_end, open_pipe
from streamkit.process.scratch import Scratch
from streamkit.units import MIB

if TYPE_CHECKING:  # A job that starts nothing warm need not load the parser.
    from streamkit.process.python_scripts import PythonScript

Streams = tuple[int, int, int]  # stdin, stdout and stderr

_COLD_STARTS = 4  # Only a script that has been started more often than this repays a server.
_HASH_SEEDS = 2  # A script's tasks take turns at this many servers, so that a job that relies on hash() fails here too.
_MOST_SERVERS = 8
_FILES_PER_SERVER = 64  # It needs only a few, but the tasks may have been promised nearly all that can be open.
_READY_SECONDS = 20
_MARKER_ROOM = 200
# A server's streams are pipes, so that it buffers them as a task's.
_LIKE_A_TASKS_STREAMS: dict[str, Any] = {
    "stdin": subprocess.PIPE,
    "stdout": subprocess.PIPE,
    "stderr": subprocess.STDOUT,
}
# An interpreter, or a module that is imported ahead, reads these when it starts.
_READ_AT_START = re.compile(
    r"PYTHON|_PYTHON|PATH$|HOME$|LANG|LC_|LOCPATH|TZ|LD_|MALLOC|GLIBC|VIRTUAL_ENV|PYENV|CONDA|ASDF|MISE|COV|SETUPTOOLS"
    r"|OPENSSL|NPY_|NUMPY|NUMEXPR|PANDAS|ARROW|OMP_|GOMP_|KMP_|MKL_|OPENBLAS|GOTO|BLIS"
)


class Launch(NamedTuple):
    """What all the scripts of one attempt share."""

    attempt: Attempt
    folder: str
    environment: dict[str, str]
    cache: Cache


class Process(Protocol):
    """It leads a process group of its own."""

    pid: int
    is_lost: bool  # whether `wait` could not learn how it ended

    def wait(self) -> int:
        """Return the exit code, which is negative for a signal. This may be called again."""


class _NewProgram:
    def __init__(self, popen: subprocess.Popen[bytes]) -> None:
        self._popen = popen
        self.pid = popen.pid
        self.is_lost = False

    def wait(self) -> int:
        """`Popen.wait` would give 0 for a process that someone else has reaped."""
        if self._popen.returncode is None:
            try:
                self._popen.returncode = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
            except ChildProcessError:
                self._popen.wait()
                raise StreamkitError(
                    "A script's exit code is lost, since this program ignores SIGCHLD or reaps all its children. "
                    "Call signal.signal(signal.SIGCHLD, signal.SIG_DFL) before the job."
                ) from None
        return self._popen.returncode


class _Fork:
    def __init__(self, reply: int, on_end: Callable[[], None]) -> None:
        """Raise ValueError if the server has gone without starting it."""
        self._reply = reply
        self._on_end = on_end
        self.is_lost = False
        self._lines = open(reply, "rb", 64, closefd=False)  # noqa: SIM115
        self._exit_code: int | None = None
        self.pid = int(self._lines.readline())

    def wait(self) -> int:
        if self._exit_code is None:
            status = self._lines.readline()
            close_end(self._reply)
            self._on_end()
            self.is_lost = not status  # The server was killed.
            self._exit_code = os.waitstatus_to_exitcode(int(status.split()[1])) if status else -signal.SIGKILL
        return self._exit_code


class _Server:
    """A running fork_server.py."""

    def __init__(self, script: PythonScript, variables: dict[str, str], scratch: Scratch) -> None:
        with ExitStack() as cleanup:
            folder = tempfile.mkdtemp(prefix="fork-server-", dir=scratch.path)
            cleanup.callback(reaper.remove_tree, folder)
            shutil.copy(Path(__file__).with_name("fork_server.py"), folder)
            self._variables = variables | {"TMPDIR": folder, reaper.MARKER: scratch.marker("-" * _MARKER_ROOM)}
            self._channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            cleanup.enter_context(self._channel)
            with theirs:
                command = [*script.interpreter, "fork_server.py", str(theirs.fileno()), *script.imports]
                self._process = scratch.start(
                    command, cwd=folder, env=self._variables, pass_fds=[theirs.fileno()], **_LIKE_A_TASKS_STREAMS
                )
            assert self._process.stdin
            self._process.stdin.close()
            cleanup.enter_context(self._process)
            cleanup.callback(reaper.kill_group, self._process.pid)
            self.close = cleanup.pop_all().close
        self.pid = self._process.pid
        self.users = 0  # the tasks that wait for it or run in its forks, counted under the starter's lock
        self._deadline = time.monotonic() + _READY_SECONDS
        self._lock = threading.Lock()
        self._modules: set[str] | None = None

    def can_run(self, script: PythonScript, attempt: Attempt) -> bool:
        """Say whether it is up, and has loaded no module for which the script would find one of its own."""
        loaded = self._loaded_modules(attempt)
        return bool(loaded) and not script.own_modules & (loaded | {"sitecustomize", "usercustomize"})

    def _loaded_modules(self, attempt: Attempt) -> set[str]:
        """Wait until it is ready. It has no modules if it failed, or printed something that tasks would print too."""
        while self._modules is None:
            attempt.raise_if_stopped()
            with self._lock:
                if self._modules is None:
                    self._modules = self._greeting()
        return self._modules

    def _greeting(self) -> set[str] | None:
        """Wait a moment for the names that it sends. Return None if they may still come."""
        assert self._process.stdout
        events = select.poll()
        events.register(self._channel, select.POLLIN)
        events.register(self._process.stdout, select.POLLIN)
        if not (ready := dict(events.poll(100))):
            return None if time.monotonic() < self._deadline else set()
        with self._process.stdout as printed:
            is_well = self._channel.fileno() in ready and not bytes_waiting(printed.fileno())
        return set(self._channel.recv(MIB).decode().split()) if is_well else set()

    def fork(
        self, argv: list[str], in_argv: int, launch: Launch, streams: Streams, on_end: Callable[[], None]
    ) -> _Fork | None:
        """Return None if the request could not be served."""
        variables = launch.environment
        changed = {name: variables.get(name) for name, _ in variables.items() ^ self._variables.items()}
        words = list(map(os.fsencode, argv))
        encoded = {os.fsencode(name): None if value is None else os.fsencode(value) for name, value in changed.items()}
        request = marshal.dumps((os.fsencode(launch.folder), words[in_argv:], words, encoded), 2)
        if len(request) > LARGEST_REQUEST:
            return None
        reply, their_reply = open_pipe()
        try:
            try:
                socket.send_fds(self._channel, [request], [*streams, their_reply])
            finally:
                close_end(their_reply)
            return _Fork(reply, on_end)
        except (OSError, ValueError):
            close_end(reply)
            return None


class Starter:
    """Starts the scripts of one run. `warm` is the setting streamkit.warm."""

    def __init__(self, scratch: Scratch, warm: str, debugger: Debugger | None = None) -> None:
        self.scratch = scratch
        self.debugger = debugger
        self._most_servers = min(_MOST_SERVERS, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // _FILES_PER_SERVER)
        self._is_warm = sys.platform == "linux" and warm != "false" and self._most_servers >= _HASH_SEEDS
        self._cold_starts = 0 if warm == "always" else _COLD_STARTS
        self._lock = threading.Lock()
        self._starts: Counter[object] = Counter()
        self._servers: dict[object, _Server] = {}  # The one that was used last comes last.

    def start(self, program: Program, launch: Launch, streams: Streams) -> Process:
        argv = [os.path.join(launch.folder, program.argv[0]), *program.argv[1:]]
        fork = self._start_warm(argv, program, launch, streams) if self._is_warm else None
        return fork or self._start_cold(argv, launch, streams)

    def close(self) -> None:
        with self._lock:
            self._is_warm = False
            for server in self._servers.values():
                server.close()

    def _start_warm(self, argv: list[str], program: Program, launch: Launch, streams: Streams) -> _Fork | None:
        read_at_start = tuple(item for item in launch.environment.items() if _is_read_at_start(item[0]))
        if any(launch.folder in value for _, value in read_at_start):  # No other task could share its server.
            return None
        with self._lock:
            self._starts[program.command, read_at_start] += 1
            starts = self._starts[program.command, read_at_start]
            if (
                starts <= self._cold_starts
                or not self._is_warm
                or not (script := launch.cache.python_script(program, launch.folder, launch.environment))
            ):
                return None
            turn = 0 if launch.environment.get("PYTHONHASHSEED", "").isdigit() else starts % _HASH_SEEDS
            if not (server := self._server((script.interpreter, script.imports, read_at_start, turn), script, launch)):
                return None
            server.users += 1

        def release() -> None:
            with self._lock:
                server.users -= 1

        fork = None
        try:
            if server.can_run(script, launch.attempt):
                fork = server.fork(argv, script.in_argv, launch, streams, release)
        finally:
            if not fork:
                release()
        if fork:
            self.scratch.note("start", fork.pid)
        return fork

    def _server(self, key: object, script: PythonScript, launch: Launch) -> _Server | None:
        """Find or start a server. Return None if there is no room for one, or if it cannot start."""
        if key in self._servers:
            self._servers[key] = self._servers.pop(key)
        elif len(self._servers) < self._most_servers or self._end_an_idle_server():
            with suppress(OSError):
                self._servers[key] = _Server(script, launch.environment, self.scratch)
        return self._servers.get(key)

    def _end_an_idle_server(self) -> bool:
        for key, server in self._servers.items():
            if not server.users:
                self._servers.pop(key).close()
                self.scratch.note("end", server.pid)
                return True
        return False

    def _start_cold(self, argv: list[str], launch: Launch, streams: Streams, retries: int = 50) -> _NewProgram:
        named = dict(zip(("stdin", "stdout", "stderr"), streams, strict=True))
        try:
            return _NewProgram(self.scratch.start(argv, cwd=launch.folder, env=launch.environment, **named))
        except OSError as error:
            if error.errno == errno.ENOEXEC:  # It has no #! line, and Java then hands it to the shell.
                return self._start_cold(["/bin/sh", *argv], launch, streams)
            # Another thread's child holds our descriptors until it execs, and one may be of this fresh copy.
            if error.errno == errno.ETXTBSY and retries:
                time.sleep(0.01)
                return self._start_cold(argv, launch, streams, retries - 1)
            raise


@cache
def _is_read_at_start(name: str) -> bool:
    return bool(_READ_AT_START.match(name))
