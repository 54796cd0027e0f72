"""Choosing a table's columns, and writing its records as the lines that a mapper reads."""

from __future__ import annotations

import json
from typing import Sequence  # noqa: UP035

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from streamkit.tables.base import Settings, TableError

# The backslash comes first in each, since the other escapes add backslashes.
_FIELD_ESCAPES = {"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"}
_JSON_ESCAPES = {each: json.dumps(each)[1:-1] for each in ["\\", '"', *map(chr, range(32))]}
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
    if settings.columns or settings.format == "rcfile":
        fields = [_field(column) for column in batch.columns]
        fields[-1] = pc.binary_join_element_wise(fields[-1], b"", b"\n")
        return _bytes_of(pc.binary_join_element_wise(*fields, b"\t"))
    pieces = []
    for place, column in enumerate(batch.columns):
        key = json.dumps(batch.schema.names[place], ensure_ascii=False)
        pieces += [f"{',' if place else '{'}{key}:".encode(), _json_value(column)]
    return _bytes_of(pc.binary_join_element_wise(*pieces, b"}\n", b""))


def _field(column: pa.Array) -> pa.Array:
    return _escaped(_text(column), _FIELD_ESCAPES).fill_null(b"")


def _json_value(column: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(b'"', _escaped(_text(column), _JSON_ESCAPES), b'"', b"").fill_null(b"null")


def _text(column: pa.Array) -> pa.Array:
    """Return the values' text, as a binary array."""
    return column if column.type == pa.binary() else column.cast(pa.string()).cast(pa.binary())


def _escaped(texts: pa.Array, escapes: dict[str, str]) -> pa.Array:
    """Replace characters by their escapes. Most columns have none, which one look at their bytes shows."""
    data = np.frombuffer(_bytes_of(texts), np.uint8)
    present = np.bincount(data[(data < 32) | (data == ord("\\")) | (data == ord('"'))], minlength=128)
    for character, escape in escapes.items():
        if present[ord(character)]:
            texts = pc.replace_substring(texts, character, escape)
    return texts


def _bytes_of(texts: pa.Array) -> pa.Buffer:
    """Return a binary array's values, one after another."""
    _, offsets, data = texts.buffers()
    ends = np.frombuffer(offsets, np.int32, texts.offset + len(texts) + 1)
    return data[int(ends[texts.offset]) : int(ends[-1])] if data else pa.py_buffer(b"")
