"""Choosing a table's columns, and writing its records as the lines that a mapper reads."""

from __future__ import annotations

import json
from typing import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from streamkit.tables.base import Settings, TableError
from streamkit.tables.scalars import bytes_of, scalar_text

# The backslash comes first in each, since the other escapes add backslashes.
_FIELD_ESCAPES = {"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"}
_JSON_ESCAPES = {each: json.dumps(each)[1:-1] for each in ["\\", '"', *map(chr, range(32))]}
_UNQUOTED = (pa.types.is_integer, pa.types.is_decimal, pa.types.is_boolean, pa.types.is_nested)
_MOST_LISTED = 60


def pick_columns(names: Sequence[str], settings: Settings, name: str) -> list[int]:
    """Return the places, from 0, of the wanted columns among the names. With none wanted, that is all of them."""
    return [_place_of(wanted, names, name) for wanted in settings.columns] or list(range(len(names)))


def folded(column: str) -> str:
    """Return a column's name without what does not matter: its letter case, and the spaces around it."""
    return " ".join(column.split()).casefold()


def _place_of(wanted: str | int, names: Sequence[str], name: str) -> int:
    if isinstance(wanted, int):
        places = [wanted - 1] if wanted <= len(names) else []
    else:
        places = [place for place, each in enumerate(names) if each == wanted]
        places = places or [place for place, each in enumerate(names) if folded(each) == folded(wanted)]
    if len(places) > 1:
        numbers = " and ".join(str(place + 1) for place in places)
        raise TableError(f"{name} has {wanted!r} as columns {numbers}. Give the number of one in `columns`.")
    if not places:
        listed = ", ".join(repr(each[:80]) for each in names[:_MOST_LISTED])
        more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
        raise TableError(f"{name} has no column {wanted!r}. Its columns are {listed}{more}.")
    return places[0]


def lines_of(batch: pa.RecordBatch, settings: Settings) -> pa.Buffer:
    """Return a line for each record: its values between tabs if the job names columns, and else a JSON object."""
    if not batch.num_rows:
        return pa.py_buffer(b"")
    columns = batch.columns
    if settings.format == "csv":  # A CSV's bytes are text, where those of a typed table are not.
        columns = [column.view(pa.string()) if column.type == pa.binary() else column for column in columns]
    if settings.columns or settings.format == "rcfile":
        null = b"\\N" if settings.format == "rcfile" else b""  # An RCFile holds this very text.
        fields = [_escaped(_text(column), _FIELD_ESCAPES).fill_null(null) for column in columns]
        fields[-1] = pc.binary_join_element_wise(fields[-1], b"", b"\n")
        return bytes_of(pc.binary_join_element_wise(*fields, b"\t"))
    return bytes_of(_json_objects(batch.schema.names, columns, b"}\n"))


def _text(column: pa.Array) -> pa.Array:
    """Return the values' text, as a binary array. A nested value's text is JSON."""
    column = _decoded(column)
    return _nested_json(column) if pa.types.is_nested(column.type) else scalar_text(column).cast(pa.binary())


def _decoded(column: pa.Array) -> pa.Array:
    if isinstance(column, pa.ExtensionArray):
        return _decoded(column.storage)
    return _decoded(column.dictionary_decode()) if isinstance(column, pa.DictionaryArray) else column


def _json_value(column: pa.Array) -> pa.Array:
    column = _decoded(column)
    texts, kind = _text(column), column.type
    if pa.types.is_floating(kind):  # JSON has no numbers for NaN and Infinity, so they become strings.
        texts = pc.if_else(pc.is_finite(column.cast(pa.float64())), texts, _quoted(texts))
    elif not any(test(kind) for test in _UNQUOTED):
        texts = _quoted(texts)
    return texts.fill_null(b"null")


def _quoted(texts: pa.Array) -> pa.Array:
    return _joined(b'"', _escaped(texts, _JSON_ESCAPES), b'"')


def _json_objects(names: Sequence[str], columns: Sequence[pa.Array], ending: bytes) -> pa.Array:
    pieces = []
    for place, column in enumerate(columns):
        key = json.dumps(names[place], ensure_ascii=False)
        pieces += [f"{',' if place else '{'}{key}:".encode(), _json_value(column)]
    return _joined(*pieces, ending)


def _nested_json(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_union(kind):  # Only ORC has unions. Each of their members is as long as the column.
        members = [_json_value(column.field(number)) for number in range(kind.num_fields)]
        return pc.choose(np.frombuffer(column.buffers()[1], np.int8, len(column), column.offset), *members)
    if pa.types.is_struct(kind):
        texts = _json_objects([field.name for field in kind], column.flatten(), b"}") if kind.num_fields else b"{}"
    elif isinstance(column, (pa.ListArray, pa.LargeListArray)):
        texts = _json_collections(column)
    else:
        lengths = column.value_lengths().fill_null(0).to_numpy()
        texts = _json_collections(pa.LargeListArray.from_arrays(np.append(0, lengths.cumsum()), column.flatten()))
    return pc.if_else(column.is_valid(), texts, None)


def _json_collections(column: pa.Array) -> pa.Array:
    """Return each list as a JSON array, or each map as a JSON object."""
    offsets = column.offsets.to_numpy()
    items = column.values[int(offsets[0]) : int(offsets[-1])]
    if pa.types.is_map(column.type):
        keys, values = items.flatten()
        opening, texts, closing = b"{", _joined(_quoted(_text(keys)), b":", _json_value(values)), b"}"
    else:
        opening, texts, closing = b"[", _json_value(items), b"]"
    lists = pa.ListArray.from_arrays((offsets - offsets[0]).astype(np.int32), texts)
    return _joined(opening, pc.binary_join(lists, b","), closing)


def _joined(*pieces: pa.Array | bytes) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, b"")


def _escaped(texts: pa.Array, escapes: dict[str, str]) -> pa.Array:
    """Replace characters by their escapes. Most columns have none, which one look at their bytes shows."""
    data = np.frombuffer(bytes_of(texts), np.uint8)
    present = np.bincount(data[(data < 32) | (data == ord("\\")) | (data == ord('"'))], minlength=128)
    for character, escape in escapes.items():
        if present[ord(character)]:
            texts = pc.replace_substring(texts, character, escape)
    return texts
