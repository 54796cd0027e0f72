"""Running a generator function in another process, for work that would hold the GIL."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection, Pipe
from typing import TypeVar

from streamkit.errors import StreamkitError

T = TypeVar("T")


@contextmanager
def in_helper_process(function: Callable[[bytes], Iterator[T]]) -> Iterator[Callable[[bytes], Iterator[T]]]:
    """Give a function that yields and raises what the given one does. Read it to the end before calling it again.

    A process of `multiprocessing` would either fork the runner's threads or import the caller's main module.
    """
    ours, theirs = Pipe()
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    with theirs:
        command = [sys.executable, "-P", "-m", __name__]
        process = subprocess.Popen(command, stdin=theirs.fileno(), stderr=subprocess.DEVNULL, env=variables)

    def call(argument: bytes) -> Iterator[T]:
        try:
            ours.send(argument)
            while not isinstance(answer := ours.recv(), Exception):
                yield answer
        except (OSError, EOFError):
            raise StreamkitError(f"A helper process of the runner ended with code {process.wait()}.") from None
        if not isinstance(answer, StopIteration):
            raise answer

    with process, ours:  # The process ends when the connection closes.
        ours.send(function)
        yield call


if __name__ == "__main__":
    runner = Connection(sys.stdin.fileno())
    served = runner.recv()
    while True:
        results = served(runner.recv())
        try:
            while True:
                runner.send(next(results))
        except Exception as error:  # StopIteration is sent too, and marks the end.
            runner.send(error)
