"""Columns of byte strings: numpy does the arithmetic on offsets, and Arrow copies the bytes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

# The kernels behind pyarrow.compute, whose import spends 30 ms on generating docstrings.
from pyarrow import _compute

Bytes = NDArray[np.uint8]
Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]

kernels = _compute
_UNCHECKED = kernels.TakeOptions(boundscheck=False)


def as_bytes(buffer: Any) -> Bytes:
    return np.frombuffer(buffer, np.uint8)


def int_column(values: Ints) -> pa.Array:
    """Wrap without pa.array, which imports pandas wherever that is installed."""
    kind = pa.int32() if values.itemsize == 4 else pa.int64()
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(np.ascontiguousarray(values))])


def column_values(column: pa.Array, dtype: Any) -> NDArray[Any]:
    """The numbers in a fixed-width column that has no nulls."""
    return np.frombuffer(column.buffers()[1], dtype, column.offset + len(column))[column.offset :]


def offsets_of(lengths: Ints) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=offsets[1:], dtype=np.int32)
    return offsets


class Strings(NamedTuple):
    """Strings laid end to end: number i is data[offsets[i]:offsets[i + 1]], and offsets[0] is 0."""

    data: Bytes
    offsets: Ints  # int32

    @classmethod
    def from_arrow(cls, column: pa.Array) -> Strings:
        """Wrap a column that a kernel has just made, not a slice of one."""
        _, offset_buffer, data = column.buffers()
        offsets = np.frombuffer(offset_buffer, np.int32, len(column) + 1)
        return cls(as_bytes(data)[: offsets[-1]], offsets)

    @classmethod
    def of(cls, strings: Sequence[bytes]) -> Strings:
        lengths = np.fromiter(map(len, strings), np.int32, len(strings))
        return cls(as_bytes(b"".join(strings)), offsets_of(lengths))

    @classmethod
    def end_to_end(cls, columns: Sequence[Strings]) -> Strings:
        return cls.from_arrow(pa.concat_arrays([column.to_arrow() for column in columns]))

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def spans(self) -> Spans:
        return Spans(self.data, self.offsets[:-1], self.lengths)

    def to_arrow(self, kind: pa.DataType | None = None) -> pa.Array:
        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(kind or pa.binary(), self.size, buffers)

    def take(self, rows: Ints) -> Strings:
        """Copy the given rows, which must be in range, into a new buffer."""
        return Strings.from_arrow(kernels.call_function("take", [self.to_arrow(), int_column(rows)], _UNCHECKED))

    def against_previous(self, kernel: str) -> Flags:
        """Compare each string but the first with the one before it: "less", "not_equal" and so on."""
        column = self.to_arrow()
        return (
            _compare(kernel, column.slice(1), column.slice(0, self.size - 1))
            if self.size > 1
            else np.zeros(0, np.bool_)
        )

    def replace(self, old: bytes, new: bytes) -> Strings:
        return self._apply("replace_substring", kernels.ReplaceSubstringOptions(old, new))

    def strip_left(self, characters: str) -> Strings:
        return self._apply("ascii_ltrim", kernels.TrimOptions(characters))

    def strip_right(self, characters: str) -> Strings:
        return self._apply("ascii_rtrim", kernels.TrimOptions(characters))

    def _apply(self, kernel: str, options: Any) -> Strings:
        # These kernels want the string type, but work on bytes and validate nothing.
        return Strings.from_arrow(kernels.call_function(kernel, [self.to_arrow(pa.string())], options))


class Spans(NamedTuple):
    """Strings that lie anywhere in one buffer."""

    data: Bytes
    starts: Ints
    lengths: Ints

    @classmethod
    def repeated(cls, string: bytes, times: int) -> Spans:
        return cls(as_bytes(string), np.zeros(times, np.int32), np.full(times, len(string), np.int32))

    @property
    def size(self) -> int:
        return len(self.starts)

    def pick(self, rows: Ints | slice) -> Spans:
        return Spans(self.data, self.starts[rows], self.lengths[rows])

    def item(self, row: int) -> bytes:
        start = self.starts[row]
        return self.data[start : start + self.lengths[row]].tobytes()

    def pack(self) -> Strings:
        return join(self)

    def equals(self, other: Spans) -> Flags:
        return _compare("equal", self.pack().to_arrow(), other.pack().to_arrow())


def _compare(kernel: str, one: pa.Array, other: pa.Array) -> Flags:
    result = kernels.call_function(kernel, [one, other])
    bits = np.unpackbits(as_bytes(result.buffers()[1]), count=result.offset + len(result), bitorder="little")
    return bits[result.offset :].view(np.bool_)


def join(first: Spans, *others: Spans | bytes) -> Strings:
    """Concatenate row by row. A bytes object stands for itself in every row."""
    rows = first.size
    columns = [first, *(Spans.repeated(c, rows) if isinstance(c, bytes) else c for c in others)]
    buffers = {id(column.data): column.data for column in columns}
    bases = dict(zip(buffers, np.cumsum([0, *map(len, buffers.values())]).tolist(), strict=False))
    data = first.data if len(buffers) == 1 else np.concatenate(list(buffers.values()))

    # Arrow gathers by row, not by byte range. So each range becomes an odd row of a column whose
    # even rows, the gaps, are never read. The last offset only tells `take` how much to reserve.
    pieces = rows * len(columns)
    bounds = np.empty(2 * pieces + 2, np.int32)
    table = bounds[1:-1].reshape(rows, len(columns), 2)
    total = 0
    for number, column in enumerate(columns):
        starts = column.starts + bases[id(column.data)]
        table[:, number, 0] = starts
        table[:, number, 1] = starts + column.lengths
        total += int(column.lengths.sum())
    bounds[0], bounds[-1] = 0, min(2 * total + 2 * total // max(pieces, 1) + 64, len(data))
    packed = Strings(data, bounds).take(np.arange(1, 2 * pieces, 2, dtype=np.int32))
    return Strings(packed.data, np.ascontiguousarray(packed.offsets[:: len(columns)]))


def windows(data: Bytes, starts: Ints, width: int) -> Bytes:
    """Return `width` bytes from each start, one row each. Bytes past the buffer read as zero."""
    last_whole = len(data) - width

    def gather(source: Bytes, positions: Ints) -> Bytes:
        every = np.ndarray((len(source) - width + 1,), f"V{width}", source, strides=(1,))
        return every[positions].view(np.uint8).reshape(len(positions), width)

    tail_start = max(last_whole, 0)
    tail = np.zeros(2 * width, np.uint8)
    tail[: len(data) - tail_start] = data[tail_start:]
    if last_whole < 0:
        return gather(tail, np.minimum(starts, len(data)))
    near_end = np.flatnonzero(starts > last_whole)
    if not len(near_end):
        return gather(data, starts)
    rows = gather(data, np.minimum(starts, last_whole))
    rows[near_end] = gather(tail, np.minimum(starts[near_end], len(data)) - tail_start)
    return rows


def overlay(base: Spans, rows: Ints, others: Spans) -> Spans:
    """`base`, with `others` in those rows."""
    if not len(rows):
        return base
    starts, lengths = base.starts.copy(), base.lengths.copy()
    starts[rows], lengths[rows] = others.starts + len(base.data), others.lengths
    return Spans(np.concatenate([base.data, others.data]), starts, lengths)


def stack(columns: Sequence[Spans]) -> Strings:
    """The rows of each, one after another."""
    return Strings.end_to_end([column.pack() for column in columns])


def follow(following: Ints) -> Ints:
    """The path 0, following[0], following[following[0]]... Each step goes forwards, or past the end to stop.

    Doubling the stride finds a chain of records in a few passes, where a loop would take one for each.
    """
    end = len(following)
    jumps = np.append(np.minimum(following, end), end)
    path = np.zeros(1, np.intp)
    while path[-1] < end:
        path = np.concatenate([path, jumps.take(path)])
        jumps = jumps.take(jumps)
    return path[: path.searchsorted(end)]
