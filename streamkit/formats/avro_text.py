"""Avro data as Java's GenericData prints them, which is nearly JSON, a column at a time."""

import re
from collections.abc import Callable
from itertools import chain, compress
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamkit.formats.avro_schema import Shape, branch_of
from streamkit.shuffle.java_text import java_strings
from streamkit.shuffle.numbers import format_floats, format_longs
from streamkit.shuffle.strings import Bytes, Spans, Strings, as_bytes, join, offsets_of, overlay, stack

Column = list[Any]

_ESCAPED = re.compile('[\0-\x1f"\\\\\x7f-\x9f\u2000-\u20ff]')
_SHORT_ESCAPES = dict(zip('"\\\b\f\n\r\t', '"\\bfnrt', strict=True))


def datums_as_text(shape: Shape, data: Column) -> Spans:
    """A whole datum that is bytes stays as it is."""
    if shape.kind == "union":
        return _union(shape, data, datums_as_text)
    return Strings.of(data).spans if shape.kind == "bytes" else _text(shape, data)


def _text(shape: Shape, values: Column) -> Spans:
    return _PRINTERS[shape.kind](shape, values) if values else Strings.of([]).spans


def _record(shape: Shape, records: Column) -> Spans:
    pieces: list[Spans | bytes] = []
    for name, part in shape.parts.items():
        label = f'{", " * bool(pieces)}"{_ESCAPED.sub(_escape, str(name))}": '
        pieces += [label.encode(), _text(part, list(map(itemgetter(name), records)))]
    return join(Spans.repeated(b"{", len(records)), *pieces, b"}").spans


def _union(shape: Shape, values: Column, text: Callable[[Shape, Column], Spans] = _text) -> Spans:
    branches: list[object] = list(map(type, values))
    if tuple in branches:
        branches, values = map(list, zip(*map(branch_of, values), strict=True))
    number_of = {branch: number for number, branch in enumerate(shape.parts)}
    numbers = np.fromiter(map(number_of.__getitem__, branches), np.int16, len(branches))
    columns = [text(part, list(compress(values, (numbers == n).data))) for n, part in enumerate(shape.parts.values())]
    rows = np.empty(len(values), np.intp)
    rows[numbers.argsort(kind="stable")] = np.arange(len(values))
    return stack(columns).spans.pick(rows)


def _array(shape: Shape, arrays: Column) -> Spans:
    return _listed(b"[", _text(shape.parts[None], list(chain.from_iterable(arrays))), arrays, b"]")


def _map(shape: Shape, maps: Column) -> Spans:
    values = _text(shape.parts[None], list(chain.from_iterable(map(dict.values, maps))))
    keys = _string(shape, list(chain.from_iterable(maps)))
    return _listed(b"{", join(keys, b": ", values).spans, maps, b"}")


def _fixed(_: Shape, values: Column) -> Spans:
    return _listed(b"[", format_longs(as_bytes(b"".join(values)).view(np.int8)), values, b"]")


def _listed(opening: bytes, items: Spans, holders: Column, closing: bytes) -> Spans:
    """Each holder has as many of the items as its length."""
    data, offsets = join(items, b", ")
    bounds = offsets.take(offsets_of(np.fromiter(map(len, holders), np.int32, len(holders))))
    inner = Spans(data, bounds[:-1], np.maximum(np.diff(bounds) - 2, 0))
    return join(Spans.repeated(opening, inner.size), inner, closing).spans


def _numbers(values: NDArray[np.floating[Any]]) -> Spans:
    texts = format_floats(values)
    odd = np.flatnonzero(~np.isfinite(values))
    return overlay(texts, odd, _in_quotes(texts.pick(odd)))


def _string(shape: Shape, strings: Column) -> Spans:
    return _utf8(shape, list(map(str.encode, strings)))


def _utf8(_: Shape, strings: Column) -> Spans:
    texts = java_strings(Strings.of(strings).spans).pack()
    # The backslash goes first, since the other escapes bring their own.
    for character in sorted(_suspects(texts.data), key="\\".__ne__):
        if match := _ESCAPED.match(character):
            texts = texts.replace(character.encode(), _escape(match).encode())
    return _in_quotes(texts.spans)


def _suspects(text: Bytes) -> set[str]:
    """The characters in valid UTF-8 that start with the same byte as one that is escaped."""
    is_suspect = text < 0x20
    for byte in b'"\\\x7f\xc2\xe2':
        is_suspect |= text == byte
    starts = np.flatnonzero(is_suspect)
    first_bytes = text.take(starts)
    return set(Spans(text, starts, 1 + (first_bytes > 0x7F) + (first_bytes > 0xDF)).pack().data.tobytes().decode())


def _escape(match: re.Match[str]) -> str:
    return "\\" + (_SHORT_ESCAPES.get(match[0]) or f"u{ord(match[0]):04X}")


def _in_quotes(texts: Spans) -> Spans:
    return join(Spans.repeated(b'"', texts.size), texts, b'"').spans


def _integers(_: Shape, values: Column) -> Spans:
    return format_longs(np.fromiter(values, np.int64, len(values)))


_PRINTERS: dict[str, Callable[[Shape, Column], Spans]] = {
    "null": lambda _, values: Spans.repeated(b"null", len(values)),
    "boolean": lambda _, values: Strings.of([b"false", b"true"]).spans.pick(np.array(values, np.intp)),
    "int": _integers,
    "long": _integers,
    "float": lambda _, values: _numbers(np.fromiter(values, np.float32, len(values))),
    "raw float": lambda _, values: _numbers(as_bytes(b"".join(values)).view("<f4")),
    "double": lambda _, values: _numbers(np.fromiter(values, np.float64, len(values))),
    "raw string": _utf8,
    "string": _string,
    "enum": _string,
    "bytes": lambda shape, values: _string(shape, [value.decode("latin-1") for value in values]),
    "fixed": _fixed,
    "array": _array,
    "map": _map,
    "record": _record,
    "union": _union,
}
