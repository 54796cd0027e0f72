"""Pipes to and from a script. They are tuned for few wake-ups, and kept out of the caller's forks."""

import fcntl
import os
import select
import sys
import termios
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from streamkit.columns.strings import Bytes
from streamkit.units import KIB, MIB

_TRICKLE = 32 * KIB
_PAUSE_MS = 2
_LONGEST_WAIT_MS = 100  # before asking again whether the wait is still wanted


def pipe_size(slots: int) -> int:
    """Return a size at which all the scripts' pipes fit in the 64 MiB that Linux gives a user before it shrinks them.

    A script has two pipes of that size, and one of a quarter of it for stderr.
    """
    fitting = int(56 * MIB / (2.25 * slots))
    return max(min(MIB, 1 << fitting.bit_length() - 1), 64 * KIB)


# A pipe ends only when every copy of its write end is closed, so a fork of the API's caller must hold none.
# No fork happens while this is held. Hold it to start a process, since `subprocess` has a pipe of its own.
no_fork = threading.RLock()
_open_ends: set[int] = set()


def open_pipe(size: int = 0) -> tuple[int, int]:
    with no_fork:
        ends = os.pipe()
        _open_ends.update(ends)
    if size:
        widen(ends[1], size)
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


def widen(descriptor: int, size: int = MIB) -> None:
    """Enlarge a pipe, if this is one and the system allows it."""
    if sys.platform == "linux":
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, size)


def bytes_waiting(read_end: int) -> int:
    return int.from_bytes(fcntl.ioctl(read_end, termios.FIONREAD, bytes(4)), sys.byteorder)


class PipeWriter:
    """Writes to a script. It pauses after a small write, or each of the script's reads would wake this thread."""

    def __init__(self, write_end: int) -> None:
        os.set_blocking(write_end, False)
        self._write_end = write_end
        self._room = select.poll()
        self._room.register(write_end, select.POLLOUT)
        self.bytes_written = 0

    def write(self, data: Bytes, is_wanted: Callable[[], bool]) -> None:
        done = 0
        while done < len(data) and is_wanted():
            count = 0
            with suppress(BlockingIOError):
                count = os.write(self._write_end, data[done:].data)
            self.bytes_written += count
            done += count
            if done < len(data):
                if 0 < count < _TRICKLE:
                    time.sleep(_PAUSE_MS / 1000)
                self._room.poll(_LONGEST_WAIT_MS)

    def close(self) -> None:
        close_end(self._write_end)


class PipeReader:
    """Reads from a script. It pauses after a small read, or each of the script's writes would wake this thread."""

    def __init__(self, read_end: int, is_wanted: Callable[[], bool] = lambda: True, pauses: bool = True) -> None:
        """If the descriptor is non-blocking, an empty pipe counts as ended once it is no longer wanted."""
        self._read_end = read_end
        self._is_wanted = is_wanted
        self._pauses = pauses
        self._hang_up, self._data = select.poll(), select.poll()
        self._hang_up.register(read_end, select.POLLHUP)
        self._data.register(read_end, select.POLLIN)
        self._is_trickling = False
        self.bytes_read = 0

    def read_into(self, view: memoryview) -> int:
        if self._is_trickling:
            self._hang_up.poll(_PAUSE_MS)
        count = self._read(view)
        self._is_trickling = self._pauses and count < min(_TRICKLE, len(view))
        self.bytes_read += count
        return count

    def _read(self, view: memoryview) -> int:
        while True:
            is_wanted = self._is_wanted()  # Asking first ensures that nothing written before the answer is lost.
            try:
                return os.readv(self._read_end, [view])
            except BlockingIOError:
                if not is_wanted:
                    return 0
                self._data.poll(_LONGEST_WAIT_MS)
