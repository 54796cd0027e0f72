"""Pipes to and from a script, tuned for few wake-ups."""

import fcntl
import os
import select
import sys
import termios
import time
from collections.abc import Callable
from contextlib import suppress

from streamkit.local import forks
from streamkit.shuffle.lines import Chunk
from streamkit.units import KIB, MIB

_TRICKLE = 32 * KIB
_PAUSE_MS = 2
_LONGEST_WAIT_MS = 100  # before asking again whether the wait is still wanted


def pipe_size(workers: int) -> int:
    """Linux gives each user 64 MiB of pipes before it shrinks new ones, so stay within half."""
    return max(min(MIB, 1 << (32 * MIB // (3 * workers)).bit_length() - 1), 64 * KIB)


def open_pipe(size: int) -> tuple[int, int]:
    read_end, write_end = forks.open_pipe()
    widen(write_end, size)
    return read_end, write_end


def widen(descriptor: int, size: int = MIB) -> None:
    """Enlarge a pipe, if this is one and the system allows it."""
    if sys.platform == "linux":
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, size)


def bytes_waiting(read_end: int) -> int:
    return int.from_bytes(fcntl.ioctl(read_end, termios.FIONREAD, bytes(4)), sys.byteorder)


class PipeWriter:
    """After a small write, lets the pipe drain for a moment. Otherwise each read would wake this thread."""

    def __init__(self, write_end: int) -> None:
        os.set_blocking(write_end, False)
        self._write_end = write_end
        self._room = select.poll()
        self._room.register(write_end, select.POLLOUT)
        self.bytes_written = 0

    def write(self, chunk: Chunk, is_wanted: Callable[[], bool]) -> None:
        done = 0
        while done < len(chunk.data) and is_wanted():
            count = 0
            with suppress(BlockingIOError):
                count = self._write_some(chunk, done)
            self.bytes_written += count
            done += count
            if done < len(chunk.data):
                if 0 < count < _TRICKLE:
                    time.sleep(_PAUSE_MS / 1000)
                self._room.poll(_LONGEST_WAIT_MS)

    def _write_some(self, chunk: Chunk, start: int) -> int:
        if chunk.origin and sys.platform == "linux":
            # Lends the file's cached pages to the pipe, where a write would copy them.
            descriptor, offset = chunk.origin
            with suppress(OSError):
                if count := os.sendfile(self._write_end, descriptor, offset + start, len(chunk.data) - start):
                    return count
        return os.write(self._write_end, chunk.data[start:].data)

    def close(self) -> None:
        forks.close_end(self._write_end)


class PipeReader:
    """After a small read, lets the pipe fill for a moment. Otherwise each write would wake this thread."""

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
            is_wanted = self._is_wanted()  # asked first, so that all that came before the answer is still read
            try:
                return os.readv(self._read_end, [view])
            except BlockingIOError:
                if not is_wanted:
                    return 0
                self._data.poll(_LONGEST_WAIT_MS)
