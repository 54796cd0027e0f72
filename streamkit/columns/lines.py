"""Reading a stream in blocks of whole lines. A line ends at LF, CRLF or a lone CR, as in Hadoop."""

from collections.abc import Callable, Iterator

import numpy as np

from streamkit.columns.delimiters import NEWLINE, SLAB
from streamkit.columns.strings import Bytes, Spans
from streamkit.errors import DataError
from streamkit.hadoop.wording import offer
from streamkit.units import format_size

RETURN = 13

ReadInto = Callable[[memoryview], int]
# A FindEnd returns where the last complete record in a buffer ends, or 0 if there is none.
FindEnd = Callable[[Bytes], int]


class RecordTooLong(DataError):
    def __init__(self, source: str, limit: int) -> None:
        super().__init__(
            f"{source} has a record longer than {format_size(limit)}. End each record with a newline"
            f"{offer(', or raise the limit with {}', 'streamkit.max.record', 'SIZE')}."
        )


def reader_of(chunks: Iterator[bytes | memoryview]) -> ReadInto:
    """Return a `readinto` function that reads the chunks as one stream."""
    rest = memoryview(b"")

    def read_into(view: memoryview) -> int:
        nonlocal rest
        rest = rest or memoryview(next(filter(None, chunks), b""))
        count = min(len(view), len(rest))
        view[:count], rest = rest[:count], rest[count:]
        return count

    return read_into


def last_line_end(data: Bytes) -> int:
    stop = len(data) - int(data[-1] == RETURN)  # A final CR may be the first half of a CRLF.
    width = 1024
    while stop:
        start = max(stop - width, 0)
        tail = data[start:stop].tobytes()
        if end := max(tail.rfind(b"\n"), tail.rfind(b"\r")) + 1:
            return start + end
        stop, width = start, min(4 * width, SLAB)
    return 0


def read_blocks(
    read_into: ReadInto, block_size: Callable[[], int], max_record: int, source: str, find_end: FindEnd = last_line_end
) -> Iterator[Bytes]:
    """Yield whole records, about `block_size()` bytes at a time. The last record may lack its terminator."""
    rest = np.empty(0, np.uint8)
    at_end = False
    while not at_end:
        # The buffer holds at most the longest record allowed and a CRLF, so a longer record never ends inside it.
        buffer = np.empty(min(max(block_size(), 4 * len(rest)), max_record + 2), np.uint8)
        filled = len(rest)
        buffer[:filled] = rest
        del rest
        while filled < len(buffer) and not at_end:
            count = read_into(buffer[filled:].data)
            filled += count
            at_end = not count
        end = filled if at_end else find_end(buffer)
        if end:
            yield buffer[:end]
        elif filled > max_record + 1:
            raise RecordTooLong(source, max_record)
        rest = buffer[end:filled].copy() if end else buffer


def plain_lines(block: Bytes) -> Bytes:
    """Return the block with each line ended by LF alone. A block that needs no change is not copied."""
    slab_starts = range(0, len(block), SLAB)
    if any((block[start : start + SLAB] == RETURN).any() for start in slab_starts):
        block = np.concatenate([_without_returns(block, start) for start in slab_starts])
    return block if block[-1] == NEWLINE else np.append(block, np.uint8(NEWLINE))


def _without_returns(block: Bytes, start: int) -> Bytes:
    """Return the slab of a block that begins at `start`, with each CR or CRLF replaced by LF."""
    slab = block[start : start + SLAB]
    if start and block[start - 1] == RETURN and slab[0] == NEWLINE:
        slab = slab[1:]
    ends = np.flatnonzero(slab == RETURN) + 1
    starts = np.append(0, ends + (slab.take(ends, mode="clip") == NEWLINE))
    data, offsets = Spans(slab, starts, np.append(ends, len(slab)) - starts).pack()
    data[offsets[1:-1] - 1] = NEWLINE
    return data
