"""Running a generator function in another process, for work that would hold the GIL or that may have to be killed."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Generic, Self, TypeVar

from streamkit.errors import StreamkitError

A = TypeVar("A")
R = TypeVar("R")


class HelperProcess(Generic[A, R]):
    """The function is pickled once, and keeps its state between calls. The process ends when its stdin closes."""

    def __init__(self, function: Callable[[A], Iterator[R]]) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,
        )
        assert self.process.stdin and self.process.stdout
        self._requests, self._answers = self.process.stdin, self.process.stdout
        self._unsent: list[object] = [function]

    def __call__(self, argument: A) -> Iterator[R]:
        """Yield what the function yields, and raise what it raises. Read to the end before calling again."""
        try:
            _send(self._requests, *self._unsent, argument)
            self._unsent.clear()
            while not isinstance(answer := pickle.load(self._answers), Exception):
                yield answer
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise StreamkitError(f"A helper process of the runner ended with code {self.process.wait()}.") from None
        if not isinstance(answer, StopIteration):
            raise answer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.process.kill()
        with suppress(BrokenPipeError):
            self._requests.close()
        self._answers.close()
        self.process.wait()


def _send(pipe: IO[bytes], *messages: object) -> None:
    pipe.writelines(map(pickle.dumps, messages))
    pipe.flush()


def _serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    function = pickle.load(requests)
    while True:
        results = function(pickle.load(requests))
        try:
            while True:
                _send(answers, next(results))
        except Exception as error:  # StopIteration is sent too, and marks the end.
            _send(answers, error)


if __name__ == "__main__":
    _serve(sys.stdin.buffer, sys.stdout.buffer)
