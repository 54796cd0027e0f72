"""Calling a function in a process of its own, for work that would hold the GIL."""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Generic, Self, TypeVar

from streamkit.errors import StreamkitError

A = TypeVar("A")
R = TypeVar("R")


class HelperProcess(Generic[A, R]):
    """The function is pickled once, and keeps its state there. The process ends with its stdin, so with ours."""

    def __init__(self, function: Callable[[A], R], tuned: bool = True) -> None:
        """A function that does not use numpy starts sooner if the process is not `tuned`."""
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, "tuned" if tuned else "plain"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
        )
        assert self.process.stdin and self.process.stdout
        self._requests, self._answers = self.process.stdin, self.process.stdout
        self._unsent: list[object] = [function]

    def __call__(self, argument: A) -> R:
        try:
            _send(self._requests, *self._unsent, argument)
            self._unsent.clear()
            answer: R | Exception = pickle.load(self._answers)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise StreamkitError(f"A helper process of the runner ended with code {self.process.wait()}.") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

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
        argument = pickle.load(requests)
        try:
            answer = function(argument)
        except Exception as error:
            answer = error
        _send(answers, answer)


if __name__ == "__main__":
    gc.set_threshold(100_000)  # records make many objects and no cycles
    if sys.argv[1] == "tuned":
        from streamkit.tuning import tune_this_process

        tune_this_process()
    _serve(sys.stdin.buffer, sys.stdout.buffer)
