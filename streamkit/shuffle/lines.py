"""Reading a stream in blocks of whole lines. A line ends at LF, CRLF or a lone CR, as in Hadoop."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from streamkit.errors import DataError
from streamkit.shuffle.fields import NEWLINE
from streamkit.shuffle.strings import Bytes, Ints, Spans, as_bytes
from streamkit.units import format_size

RETURN = 13

ReadInto = Callable[[memoryview], int]
# Given a buffer and how much of it is filled: where the last record ends that more bytes cannot extend.
FindEnd = Callable[[bytearray, int], int]

# Buffers by size, kept because fresh pages cost more than reading into them does.
_spare: defaultdict[int, list[bytearray]] = defaultdict(list)


class RecordTooLong(DataError):
    def __init__(self, source: str, limit: int) -> None:
        super().__init__(
            f"{source} has a record longer than {format_size(limit)}. End each record with a newline, "
            "or raise the limit with -D streamkit.max.record=SIZE."
        )


class Chunk(NamedTuple):
    """Bytes on their way to a script."""

    data: Bytes
    origin: tuple[int, int] | None = None  # an open file that holds the same bytes, and their offset in it


class Block(NamedTuple):
    """Whole records at buffer[start:stop]. The stream's last one may lack its terminator."""

    buffer: bytearray
    start: int
    stop: int

    @property
    def data(self) -> Bytes:
        return as_bytes(self.buffer)[self.start : self.stop]

    def lines(self) -> Bytes:
        """The block with one newline, and nothing else, ending each line."""
        data = self.data
        if self.buffer.find(b"\r", self.start, self.stop) >= 0:
            data = _without_returns(data)
        if len(data) and data[-1] != NEWLINE:
            data = np.append(data, np.uint8(NEWLINE))
        return data


def last_line_end(buffer: bytearray, filled: int) -> int:
    end = buffer.rfind(b"\n", 0, filled) + 1
    return max(end, buffer.rfind(b"\r", end, filled - 1) + 1)  # LF may yet follow a final CR


def read_blocks(
    read_into: ReadInto, block_size: Callable[[], int], max_record: int, source: str, find_end: FindEnd = last_line_end
) -> Iterator[Block]:
    """Yield blocks of about `block_size()` bytes. Each is overwritten when the next is asked for."""
    buffer, filled, at_end = bytearray(), 0, False
    try:
        while not at_end:
            # No more than the limit is read at once, so every record past it is caught unfinished.
            wanted = min(max(block_size(), 2 * filled), max_record + 2)
            if wanted > len(buffer):
                buffer = _exchange(buffer, wanted, filled)
            view = memoryview(buffer)
            while filled < wanted and not at_end:
                count = read_into(view[filled:wanted])
                filled += count
                at_end = not count
            end = filled if at_end else find_end(buffer, filled)
            if end:
                yield Block(buffer, 0, end)
                view[: filled - end] = view[end:filled]
                filled -= end
            elif filled > max_record + 1:
                raise RecordTooLong(source, max_record)
    finally:
        _release(buffer)


def _exchange(old: bytearray, wanted: int, filled: int) -> bytearray:
    size = wanted if wanted > 32 << 20 else 1 << (wanted - 1).bit_length()
    try:
        new = _spare[size].pop()
    except IndexError:
        new = bytearray(size)
    memoryview(new)[:filled] = memoryview(old)[:filled]
    return new


def _release(buffer: bytearray) -> None:
    if 0 < len(buffer) <= 32 << 20:
        _spare[len(buffer)].append(buffer)


def drop_spare_buffers() -> None:
    _spare.clear()


def _without_returns(data: Bytes) -> Bytes:
    returns: Ints = np.flatnonzero(data == RETURN)
    # Each piece runs up to and including a CR, which then becomes the newline; an LF after it is left out.
    resumes = returns + 1 + (data.take(returns + 1, mode="clip") == NEWLINE)
    starts = np.concatenate([[0], resumes])
    pieces = Spans(data, starts, np.append(returns + 1, len(data)) - starts).pack()
    lines = pieces.data if pieces.data.flags.writeable else pieces.data.copy()
    lines[pieces.offsets[1:-1] - 1] = NEWLINE
    return lines
