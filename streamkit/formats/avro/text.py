"""Avro data as Java's GenericData prints them, which is nearly JSON, a column at a time."""

import re
from collections.abc import Callable
from itertools import chain, compress
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamkit.columns.java_text import java_strings
from streamkit.columns.numbers import format_floats, format_longs
from streamkit.columns.strings import Bytes, Ints, Spans, Strings, as_bytes, join, offsets_of, overlay, stack
from streamkit.formats.avro.maps import Places
from streamkit.formats.avro.schema import Shape, branch_of

Column = list[Any]
Printer = Callable[[Shape, Column, Places], Spans]

_ESCAPED = re.compile('[\0-\x1f"\\\\\x7f-\x9f\u2000-\u20ff]')
_SHORT_ESCAPES = dict(zip('"\\\b\f\n\r\t', '"\\bfnrt', strict=True))


def datums_as_text(shape: Shape, data: Column, places: Places) -> Spans:
    """A whole datum that is bytes stays as it is."""
    if shape.kind == "union":
        return _union(shape, data, places, datums_as_text)
    return Strings.of(data).spans if shape.kind == "bytes" else _text(shape, data, places)


def _text(shape: Shape, values: Column, places: Places) -> Spans:
    if not values:
        return Strings.of([]).spans
    return _HOLDERS[shape.kind](shape, values, places) if shape.kind in _HOLDERS else _LEAVES[shape.kind](values)


def _record(shape: Shape, records: Column, places: Places) -> Spans:
    pieces: list[Spans | bytes] = []
    for number, (name, part) in enumerate(shape.parts.items()):
        label = f'{", " * bool(pieces)}"{_ESCAPED.sub(_escape, str(name))}": '
        pieces += [label.encode(), _text(part, list(map(itemgetter(name), records)), places.part(number))]
    return join(Spans.repeated(b"{", len(records)), *pieces, b"}").spans


def _union(shape: Shape, values: Column, places: Places, text: Printer = _text) -> Spans:
    branches: list[object] = list(map(type, values))
    if tuple in branches:
        branches, values = map(list, zip(*map(branch_of, values), strict=True))
    number_of = {branch: number for number, branch in enumerate(shape.parts)}
    numbers = np.fromiter(map(number_of.__getitem__, branches), np.int16, len(branches))
    columns = []
    for number, part in enumerate(shape.parts.values()):
        is_taken = numbers == number
        columns.append(text(part, list(compress(values, is_taken.data)), places.pick(is_taken).part(number)))
    rows = np.empty(len(values), np.intp)
    rows[numbers.argsort(kind="stable")] = np.arange(len(values))
    return stack(columns).spans.pick(rows)


def _array(shape: Shape, arrays: Column, places: Places) -> Spans:
    lengths = _lengths(arrays)
    items = _text(shape.parts[None], list(chain.from_iterable(arrays)), places.of_items(lengths))
    return _listed(b"[", [items], lengths, b"]")


def _map(shape: Shape, maps: Column, places: Places) -> Spans:
    lengths = _lengths(maps)
    keys = _encoded(list(chain.from_iterable(maps)))
    held = list(chain.from_iterable(map(dict.values, maps)))
    values = _text(shape.parts[None], held, places.of_map_values(len(held)))
    order = places.order.of_keys(keys.spans, lengths, places)
    return _listed(b"{", [_quoted(keys).pick(order), b": ", values.pick(order)], lengths, b"}")


def _fixed(values: Column) -> Spans:
    return _listed(b"[", [format_longs(as_bytes(b"".join(values)).view(np.int8))], _lengths(values), b"]")


def _lengths(holders: Column) -> Ints:
    return np.fromiter(map(len, holders), np.int32, len(holders))


def _listed(opening: bytes, pieces: list[Any], lengths: Ints, closing: bytes) -> Spans:
    """The pieces of each row make an item, and each list has as many items as its length."""
    data, offsets = join(*pieces, b", ")
    bounds = offsets.take(offsets_of(lengths))
    inner = Spans(data, bounds[:-1], np.maximum(np.diff(bounds) - 2, 0))
    return join(Spans.repeated(opening, inner.size), inner, closing).spans


def _numbers(values: NDArray[np.floating[Any]]) -> Spans:
    texts = format_floats(values)
    odd = np.flatnonzero(~np.isfinite(values))
    return overlay(texts, odd, _in_quotes(texts.pick(odd)))


def _encoded(strings: Column) -> Strings:
    return Strings.of(list(map(str.encode, strings)))


def _quoted(utf8: Strings) -> Spans:
    texts = java_strings(utf8.spans).pack()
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


def _integers(values: Column) -> Spans:
    return format_longs(np.fromiter(values, np.int64, len(values)))


_LEAVES: dict[str, Callable[[Column], Spans]] = {
    "null": lambda values: Spans.repeated(b"null", len(values)),
    "boolean": lambda values: Strings.of([b"false", b"true"]).spans.pick(np.array(values, np.intp)),
    "int": _integers,
    "long": _integers,
    "float": lambda values: _numbers(np.fromiter(values, np.float32, len(values))),
    "raw float": lambda values: _numbers(as_bytes(b"".join(values)).view("<f4")),
    "double": lambda values: _numbers(np.fromiter(values, np.float64, len(values))),
    "raw string": lambda values: _quoted(Strings.of(values)),
    "string": lambda values: _quoted(_encoded(values)),
    "enum": lambda values: _quoted(_encoded(values)),
    "bytes": lambda values: _quoted(_encoded([value.decode("latin-1") for value in values])),
    "fixed": _fixed,
}
_HOLDERS: dict[str, Printer] = {"array": _array, "map": _map, "record": _record, "union": _union}
