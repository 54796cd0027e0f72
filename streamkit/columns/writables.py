"""Hadoop's key and value classes. A column of any class holds the text that a script would read."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamkit.columns import vints
from streamkit.columns.java_text import Hashes, text_hashes
from streamkit.columns.numbers import format_floats, format_longs, parse_doubles, parse_longs
from streamkit.columns.strings import Ints, Spans, Strings, as_bytes, join, windows
from streamkit.hadoop import classes

_HEX = as_bytes(b"".join(b"%02x " % byte for byte in range(256))).reshape(256, 3)


class Writable(NamedTuple):
    name: str
    decode: Callable[[Spans], Spans]  # Reads the serialised form, and raises ValueError if it is damaged.
    encode: Callable[[Spans], Spans]
    hashes: Callable[[Spans], Hashes]
    sort_keys: Callable[[Spans], Strings] | None = None  # None means that keys sort by their bytes.
    to_string: Callable[[Spans], Spans] | None = None  # Set where toString() differs from what a script reads.

    def __str__(self) -> str:
        return self.name.rpartition(".")[2]

    def as_text(self, column: Spans) -> Spans:
        return self.to_string(column) if self.to_string else column


class Types(NamedTuple):
    key: Writable
    value: Writable


def nulls(count: int) -> Spans:
    return Spans.repeated(b"(null)", count)


def fixed_width(values: NDArray[Any]) -> Strings:
    """Return each number as a string of its bytes, the most significant first."""
    data = values.astype(values.dtype.newbyteorder(">")).view(np.uint8)
    return Strings(data, np.arange(0, len(data) + 1, values.itemsize, dtype=np.int32))


def _numbers(column: Spans, dtype: str) -> NDArray[Any]:
    width = np.dtype(dtype).itemsize
    _expect(column, width)
    return windows(column.data, column.starts, width).view(f">{dtype}").ravel().astype(dtype)


def _expect(column: Spans, lengths: Ints | int) -> None:
    if (column.lengths != lengths).any():
        raise ValueError("a key or a value is not as long as its class requires")


def _after_prefix(column: Spans, prefixes: Ints | int, lengths: Ints) -> Spans:
    _expect(column, prefixes + lengths)
    if (lengths < 0).any():
        raise ValueError("a key or a value has a negative length")
    return Spans(column.data, column.starts + prefixes, column.lengths - prefixes)


def _decode_text(column: Spans) -> Spans:
    if not column.lengths.all():
        raise ValueError("a Text has no length")
    return _after_prefix(column, vints.sizes_at(column.data, column.starts), vints.decode(column.data, column.starts))


def _decode_bytes(column: Spans) -> Spans:
    return _after_prefix(column, 4, _numbers(column._replace(lengths=np.minimum(column.lengths, 4)), "i4"))


def _hex(column: Spans) -> Spans:
    packed = column.pack()
    return Spans(_HEX[packed.data].ravel(), 3 * packed.offsets[:-1], np.maximum(3 * packed.lengths - 1, 0))


def _low_bits(column: Spans) -> Hashes:
    return parse_longs(column).astype(np.uint32)


def _integer_order(column: Spans) -> Strings:
    return fixed_width(parse_longs(column) ^ np.int64(-(2**63)))


def _integer(name: str, dtype: str) -> Writable:
    def encode(column: Spans) -> Spans:
        return fixed_width(parse_longs(column).astype(dtype)).spans

    return Writable(name, lambda column: format_longs(_numbers(column, dtype)), encode, _low_bits, _integer_order)


def _variable_integer(name: str) -> Writable:
    def decode(column: Spans) -> Spans:
        _expect(column, vints.sizes_at(column.data, column.starts) if len(column.data) else 1)
        return format_longs(vints.decode(column.data, column.starts))

    return Writable(name, decode, lambda column: vints.encode(parse_longs(column)), _low_bits, _integer_order)


def _float(name: str, dtype: str) -> Writable:
    def bits(column: Spans) -> Ints:
        return parse_doubles(column).astype(dtype).view(dtype.replace("f", "i"))

    def order(column: Spans) -> Strings:
        signed = parse_doubles(column).view(np.int64)
        return fixed_width(signed ^ ((signed >> 63) | np.int64(-(2**63))))

    return Writable(
        name,
        lambda column: format_floats(_numbers(column, dtype)),
        lambda column: fixed_width(bits(column)).spans,
        lambda column: bits(column).astype(np.uint32),
        order,
    )


def _decode_null(column: Spans) -> Spans:
    _expect(column, 0)
    return nulls(column.size)


_IO = classes.HADOOP + "io."
TEXT = Writable(
    _IO + "Text", _decode_text, lambda column: join(vints.encode(column.lengths), column).spans, text_hashes
)
LONG = _integer(_IO + "LongWritable", "i8")
NULL = Writable(
    _IO + "NullWritable",
    _decode_null,
    lambda column: Spans.repeated(b"", column.size),
    lambda column: np.zeros(column.size, np.uint32),
)
_OTHERS = (
    _integer(_IO + "IntWritable", "i4"),
    _integer(_IO + "ShortWritable", "i2"),
    _integer(_IO + "ByteWritable", "i1"),
    _variable_integer(_IO + "VIntWritable"),
    _variable_integer(_IO + "VLongWritable"),
    _float(_IO + "FloatWritable", "f4"),
    _float(_IO + "DoubleWritable", "f8"),
    Writable(
        _IO + "BooleanWritable",
        lambda column: Strings.of([b"false", b"true"]).spans.pick((_numbers(column, "u1") != 0).astype(np.intp)),
        lambda column: fixed_width((column.lengths == len("true")).view(np.uint8)).spans,
        lambda column: (column.lengths != len("true")).astype(np.uint32),
    ),
    Writable(
        _IO + "BytesWritable",
        _decode_bytes,
        lambda column: join(fixed_width(column.lengths.astype(np.int32)).spans, column).spans,
        text_hashes,
        to_string=_hex,
    ),
)
WRITABLES = {writable.name: writable for writable in (TEXT, LONG, NULL, *_OTHERS)}
TEXTS = Types(TEXT, TEXT)
