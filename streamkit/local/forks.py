"""Keeping the runner's pipes out of the forks that a caller of the API makes, as `multiprocessing` does.

A pipe ends only when every copy of its write end is closed. A fork that held one would hang the job.
"""

import os
import threading

# No fork happens while this is held. Hold it to start a process, since `subprocess` has a pipe of its own.
no_fork = threading.RLock()
_open_ends: set[int] = set()


def open_pipe() -> tuple[int, int]:
    with no_fork:
        ends = os.pipe()
        _open_ends.update(ends)
    return ends


def close_end(descriptor: int) -> None:
    with no_fork:
        _open_ends.remove(descriptor)
        os.close(descriptor)


def _close_in_fork() -> None:
    while _open_ends:
        os.close(_open_ends.pop())
    no_fork.release()


os.register_at_fork(before=no_fork.acquire, after_in_parent=no_fork.release, after_in_child=_close_in_fork)
