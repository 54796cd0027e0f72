"""Calling a function in a process of its own, for work that would hold the GIL for every record."""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, TypeVar

from streamkit.errors import StreamkitError
from streamkit.tuning import tune_this_process

A = TypeVar("A")
R = TypeVar("R")


@contextmanager
def in_helper_process(function: Callable[[A], R]) -> Iterator[Callable[[A], R]]:
    """The function is pickled once, and keeps its state there. The process ends with its stdin, so with ours."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,
    )
    requests, answers = process.stdin, process.stdout
    assert requests and answers
    unsent: list[object] = [function]

    def call(argument: A) -> R:
        try:
            _send(requests, *unsent, argument)
            unsent.clear()
            answer: R | Exception = pickle.load(answers)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise StreamkitError(f"A helper process of the runner ended with code {process.wait()}.") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    try:
        yield call
    finally:
        process.kill()
        with suppress(BrokenPipeError):
            requests.close()
        answers.close()
        process.wait()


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
    tune_this_process()
    _serve(sys.stdin.buffer, sys.stdout.buffer)
