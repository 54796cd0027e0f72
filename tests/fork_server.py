"""Starts the `streamkit` command by forking a process that has already imported it.

Starting Python and importing numpy and pyarrow take far longer than most test jobs. A fork skips that, and is still
a process of its own, with its own pipes, folder, variables and exit code, which runs the command's real `main`.

The tests call `run`. The server is this file, run as a script.
"""

import atexit
import gc
import importlib
import os
import pkgutil
import signal
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection

# Python, or a library that is being imported, reads these only once. Each combination therefore gets its own server.
_READ_AT_START = ("LANG", "LC_", "TZ", "PYTHON", "ARROW_", "OMP_")
# The command never imports these. They run as scripts, or inside a job's scripts.
_NOT_IMPORTED = ("streamkit.__main__", "streamkit.task", "streamkit.job.sampler")

_idle_servers = {}


def run(command, *, input, timeout, cwd=".", env=None):
    """Do what `subprocess.run` does with `capture_output`, for a command whose first word is `streamkit`."""
    variables = dict(os.environ if env is None else env)
    kind = frozenset(item for item in variables.items() if item[0].startswith(_READ_AT_START))
    server = _idle_servers.pop(kind, None) or _Server(variables)
    try:
        done = server.run(command, input, timeout, os.path.abspath(cwd), variables)
    except BaseException:
        server.close()
        raise
    if _idle_servers.setdefault(kind, server) is not server:
        server.close()
    return done


@atexit.register
def _close_servers():
    for server in _idle_servers.values():
        server.close()


class _Server:
    """The tests' end of a server, which runs one command at a time."""

    def __init__(self, variables):
        self._socket, theirs = socket.socketpair()
        self._messages = Connection(os.dup(self._socket.fileno()))
        # Python sets up sys.stdin and the others for the kind of file that it finds, so the server gets pipes too.
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with theirs:
            command = [sys.executable, "-P", __file__, str(theirs.fileno())]
            self._process = subprocess.Popen(command, env=variables, pass_fds=[theirs.fileno()], **pipes)
        self._receive()

    def run(self, command, data, timeout, folder, variables):
        (their_stdin, stdin), (stdout, their_stdout), (stderr, their_stderr) = os.pipe(), os.pipe(), os.pipe()
        theirs = [their_stdin, their_stdout, their_stderr]
        socket.send_fds(self._socket, [b"!"], theirs)
        for descriptor in theirs:
            os.close(descriptor)
        self._messages.send(([os.fsdecode(word) for word in command], folder, variables))
        pid = self._receive()
        with ThreadPoolExecutor(3) as threads:
            threads.submit(_write_all, stdin, data)
            printed = [threads.submit(_read_all, descriptor) for descriptor in (stdout, stderr)]
            has_ended = False
            try:
                has_ended = self._messages.poll(timeout)
            finally:
                if not has_ended:
                    os.kill(pid, signal.SIGKILL)
        if not has_ended:
            raise subprocess.TimeoutExpired(command, timeout)
        return subprocess.CompletedProcess(command, self._receive(), *(stream.result() for stream in printed))

    def close(self):
        self._messages.close()
        self._socket.close()
        with self._process:
            self._process.kill()

    def _receive(self):
        try:
            return self._messages.recv()
        except EOFError:
            raise RuntimeError(f"The fork server ended:\n{self._process.communicate()[1].decode()}") from None


def _write_all(descriptor, data):
    with suppress(BrokenPipeError), open(descriptor, "wb") as pipe:
        pipe.write(data)


def _read_all(descriptor):
    with open(descriptor, "rb") as pipe:
        return pipe.read()


def _import_streamkit():
    import streamkit.tuning

    streamkit.tuning.tune_this_process()  # This must come before anything imports numpy, as it does in the command.
    for module in pkgutil.walk_packages(streamkit.__path__, "streamkit."):
        if module.name not in _NOT_IMPORTED:
            with suppress(Exception):  # A broken module then fails only the commands that import it.
                importlib.import_module(module.name)
    gc.freeze()  # Otherwise each fork's collector would touch, and so copy, every page of the imported modules.


def _serve(descriptor):
    """Fork for each request, until the tests end. This function returns only in a fork, which is then ready to run."""
    with socket.socket(fileno=descriptor) as requests, Connection(os.dup(descriptor)) as messages:
        messages.send("ready")
        while streams := socket.recv_fds(requests, 1, 3)[1]:
            request = messages.recv()
            pid = os.fork()
            if pid == 0:
                _adopt(streams, *request)
                return
            for stream in streams:
                os.close(stream)
            messages.send(pid)
            messages.send(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    sys.exit()


def _adopt(streams, command, folder, variables):
    """Give this process what a new one would have inherited from the test."""
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.argv = command
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    tempfile.tempdir = None  # The module caches TMPDIR here.


if __name__ == "__main__":
    _import_streamkit()
    _serve(int(sys.argv[1]))

    from streamkit.cli.main import main

    main()
