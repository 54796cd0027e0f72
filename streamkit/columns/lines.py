"""Reading a stream in blocks of whole lines. A line ends at LF, CRLF or a lone CR, as in Hadoop."""

from collections.abc import Callable, Iterator

import numpy as np

from streamkit.columns.delimiters import NEWLINE, SLAB
from streamkit.columns.strings import Bytes, Ints, Spans
from streamkit.errors import DataError
from streamkit.units import format_size

RETURN = 13

ReadInto = Callable[[memoryview], int]
# Where the last record ends that more bytes cannot extend, or 0.
FindEnd = Callable[[Bytes], int]


class RecordTooLong(DataError):
    def __init__(self, source: str, limit: int) -> None:
        super().__init__(
            f"{source} has a record longer than {format_size(limit)}. End each record with a newline, "
            "or raise the limit with -D streamkit.max.record=SIZE."
        )


def reader_of(chunks: Iterator[bytes]) -> ReadInto:
    rest = memoryview(b"")

    def read_into(view: memoryview) -> int:
        nonlocal rest
        rest = rest or memoryview(next(filter(None, chunks), b""))
        count = min(len(view), len(rest))
        view[:count], rest = rest[:count], rest[count:]
        return count

    return read_into


def last_line_end(data: Bytes) -> int:
    stop = len(data) - int(data[-1] == RETURN)  # LF may yet follow a final CR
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
    """Yield whole records, about `block_size()` bytes at a time. The very last may lack its terminator."""
    rest = np.empty(0, np.uint8)
    at_end = False
    while not at_end:
        # No more than the limit is held at once, so every record past it is caught unfinished.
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
    """Have one newline, and nothing else, end each line. A block that is so already comes back itself."""
    if _has_return(block):
        slabs = [_without_returns(block, start) for start in range(0, len(block), SLAB)]
        block = np.concatenate(slabs)
    return block if block[-1] == NEWLINE else np.append(block, np.uint8(NEWLINE))


def _has_return(block: Bytes) -> bool:
    """As strings, the bytes get memchr. numpy lets go of the GIL only for more than 500 strings."""
    rows = 512 if len(block) > 1 << 16 else 1
    step = len(block) // rows
    strings = np.ndarray((rows,), f"S{len(block) - (rows - 1) * step}", block, strides=(step,))
    return bool(np.strings.find(strings, b"\r").max() >= 0)


def _without_returns(block: Bytes, start: int) -> Bytes:
    """One slab of a block. Each CR becomes a newline, and an LF after it is left out."""
    stop = start + SLAB
    if start and block[start - 1] == RETURN and block[start] == NEWLINE:
        start += 1
    data = block[start:stop]
    returns: Ints = np.flatnonzero(data == RETURN)
    resumes = returns + 1 + (data.take(returns + 1, mode="clip") == NEWLINE)
    starts = np.concatenate([[0], resumes])
    pieces = Spans(data, starts, np.append(returns + 1, len(data)) - starts).pack()
    pieces.data[pieces.offsets[1:-1] - 1] = NEWLINE
    return pieces.data
