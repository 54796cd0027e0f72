"""Columns of byte strings: numpy does the arithmetic on offsets, and Arrow copies the bytes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import _compute

Bytes = NDArray[np.uint8]
Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]


def compute(function: str, columns: list[pa.Array], options_class: str = "", **options: object) -> pa.Array:
    """Call a function of pyarrow.compute, with the named class of options made from `options`.

    This is the only use of pyarrow's private `_compute`, which pyarrow.compute re-exports. Importing the public
    module would slow a small job by over a tenth. tests/columns/test_strings.py checks that the two agree.
    """
    return _compute.call_function(function, columns, getattr(_compute, options_class)(**options) if options else None)


def as_bytes(buffer: Any) -> Bytes:
    return np.frombuffer(buffer, np.uint8)


def number_column(values: NDArray[Any]) -> pa.Array:
    """Wrap numbers as an Arrow array. pa.array is avoided because it imports pandas wherever that is installed."""
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def column_values(column: pa.Array, dtype: Any) -> NDArray[Any]:
    """Return the numbers in an Arrow array that has no nulls, without copying them."""
    return np.frombuffer(column.buffers()[1], dtype, column.offset + len(column))[column.offset :]


def offsets_of(lengths: Ints) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=offsets[1:], dtype=np.int32)
    return offsets


class Strings(NamedTuple):
    """Strings stored end to end. String i is data[offsets[i]:offsets[i + 1]], and offsets[0] is 0."""

    data: Bytes
    offsets: Ints  # int32

    @classmethod
    def from_arrow(cls, column: pa.Array) -> Strings:
        """Wrap an Arrow array without copying it. It must not be a slice of another array."""
        _, offset_buffer, data = column.buffers()
        offsets = np.frombuffer(offset_buffer, np.int32, len(column) + 1)
        return cls(as_bytes(data)[: offsets[-1]], offsets)

    @classmethod
    def of(cls, strings: Sequence[bytes]) -> Strings:
        lengths = np.fromiter(map(len, strings), np.int32, len(strings))
        return cls(as_bytes(b"".join(strings)), offsets_of(lengths))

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
        """Copy the given rows into a new buffer. They must be in range, which is not checked."""
        return Strings.from_arrow(
            compute("take", [self.to_arrow(), number_column(rows)], "TakeOptions", boundscheck=False)
        )

    def against_previous(self, comparison: str) -> Flags:
        """Compare each string but the first with the one before it, by "less", "not_equal" and so on."""
        column = self.to_arrow()
        return _compare(comparison, column[1:], column[:-1])

    def replace(self, old: bytes, new: bytes) -> Strings:
        return Strings.from_arrow(
            compute("replace_substring", [self.to_arrow()], "ReplaceSubstringOptions", pattern=old, replacement=new)
        )

    def strip_left(self, characters: str) -> Strings:
        return Strings.from_arrow(
            compute("ascii_ltrim", [self.to_arrow(pa.string())], "TrimOptions", characters=characters)
        )

    def strip_right(self, characters: str) -> Strings:
        return Strings.from_arrow(
            compute("ascii_rtrim", [self.to_arrow(pa.string())], "TrimOptions", characters=characters)
        )


class Spans(NamedTuple):
    """Strings that lie anywhere in one buffer, in any order. They may overlap."""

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


def _compare(comparison: str, one: pa.Array, other: pa.Array) -> Flags:
    result = compute(comparison, [one, other])
    bits = np.unpackbits(as_bytes(result.buffers()[1]), count=result.offset + len(result), bitorder="little")
    return bits[result.offset :].view(np.bool_)


def join(first: Spans, *others: Spans | bytes) -> Strings:
    """Concatenate the columns row by row. A bytes object is repeated in every row."""
    rows = first.size
    columns = [first, *(Spans.repeated(c, rows) if isinstance(c, bytes) else c for c in others)]
    buffers = {id(column.data): column.data for column in columns}
    bases = dict(zip(buffers, np.cumsum([0, *map(len, buffers.values())]).tolist(), strict=False))
    data = first.data if len(buffers) == 1 else np.concatenate(list(buffers.values()))

    # Arrow's `take` copies rows, not byte ranges. So each range becomes an odd row of an array whose even rows are
    # the gaps. That array is not valid Arrow, since a gap may have a negative length, but `take` never reads the
    # gaps. The last offset only tells it how much memory to reserve. A valid binary-view array makes a sort by
    # fields over a tenth slower. tests/columns/test_strings.py checks that `take` still allows this.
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


def stack(columns: Sequence[Spans]) -> Strings:
    """Return the rows of the first column, then those of the second, and so on."""
    return Strings.from_arrow(pa.concat_arrays([column.pack().to_arrow() for column in columns]))


def follow(following: Ints) -> Ints:
    """Return the chain 0, following[0], following[following[0]]... until it passes the end. Steps must go forwards.

    Each pass doubles the length of the jumps, so a chain of n records takes about log n passes.
    """
    end = len(following)
    jumps = np.append(np.minimum(following, end), end)
    path = np.zeros(1, np.intp)
    while path[-1] < end:
        path = np.concatenate([path, jumps.take(path)])
        jumps = jumps.take(jumps)
    return path[: path.searchsorted(end)]
