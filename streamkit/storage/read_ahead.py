"""A remote object as a file, read in ranges that are fetched ahead and side by side."""

import io
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from streamkit.units import KIB, MIB

_RANGE = 2 * MIB
_RANGES_AHEAD = 4
_SMALLEST_RANGE = 16 * KIB


class ReadAhead(io.RawIOBase):
    """Bytes before `until` are fetched before they are asked for. Later ones are fetched only when they are read."""

    def __init__(self, fetch: Callable[[int, int], bytes], size: int, until: int) -> None:
        """`fetch(start, length)` returns exactly that range, and may be called from several threads."""
        self._fetch, self._size, self._until = fetch, size, min(until, size)
        self._threads = ThreadPoolExecutor(_RANGES_AHEAD)
        self._coming: deque[Future[bytes]] = deque()  # the ranges that follow `_held`, in order
        self._held, self._held_start = b"", 0
        self._requested = self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer).cast("B")
        if self._position >= self._size or not view:
            return 0
        if not 0 <= self._position - self._held_start < len(self._held):
            self._hold_next(len(view))
        data = memoryview(self._held)[self._position - self._held_start :][: len(view)]
        view[: len(data)] = data
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        super().close()

    def _hold_next(self, wanted: int) -> None:
        is_in_order = self._position == self._held_start + len(self._held)
        if not is_in_order:
            while self._coming:
                self._coming.pop().cancel()
        if not self._coming:
            self._requested = self._position
            self._request(max(wanted, _SMALLEST_RANGE))
        # A first read may be of a header alone, so it does not yet show that the reader goes on from there.
        while (is_in_order and self._held) or wanted >= MIB:
            if len(self._coming) > _RANGES_AHEAD or self._requested >= self._until:
                break
            self._request(self._until - self._requested + _SMALLEST_RANGE)
        self._held, self._held_start = self._coming.popleft().result(), self._position

    def _request(self, length: int) -> None:
        length = min(length, _RANGE, self._size - self._requested)
        self._coming.append(self._threads.submit(self._fetch, self._requested, length))
        self._requested += length
