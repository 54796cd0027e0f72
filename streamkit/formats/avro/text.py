"""Avro data as the text that Java's GenericData.toString gives, which is nearly JSON.

A schema is translated into a function that prints its values, and into a stand-in schema under which fastavro reads
them. The stand-in has the same encoding, but no logical types, since Hadoop prints dates and decimals as they are
stored. In it, the branches of a union can be told apart by their names or by their Python types.
"""

import math
import re
from collections.abc import Callable, Collection
from functools import lru_cache, partial
from typing import Any

import fastavro
import numpy as np

from streamkit.columns.java_text import java_decode

# A place is the chain of fields, branches and array indexes that leads from a datum to one of its values.
Place = object
Print = Callable[[Any, Place], str]

_ESCAPED = re.compile('[\0-\x1f"\\\\\x7f-\x9f\u2000-\u20ff]')
_SHORT_ESCAPES = dict(zip('"\\\b\f\n\r\t', '"\\bfnrt', strict=True))


def _quoted(text: str, place: Place = None) -> str:
    return f'"{_ESCAPED.sub(_escape, text)}"'


def _escape(match: re.Match[str]) -> str:
    return "\\" + (_SHORT_ESCAPES.get(match[0]) or f"u{ord(match[0]):04X}")


def _number(value: Any, place: Place = None) -> str:
    """Return Java's text for a Python float or a numpy float32. What is not finite goes in quotes."""
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(value) if type(value) is float else np.format_float_positional(value, trim="0")
    if math.isnan(value):
        return '"NaN"'
    if math.isinf(value):
        return '"Infinity"' if value > 0 else '"-Infinity"'
    digits, _, exponent = np.format_float_scientific(value, trim="0").partition("e")
    return f"{digits}E{int(exponent)}"


# For each primitive type: the Python type that fastavro reads it as, and how it is printed.
_PRIMITIVES: dict[str, tuple[type, Print]] = {
    "null": (type(None), lambda value, place: "null"),
    "boolean": (bool, lambda value, place: "true" if value else "false"),
    "int": (int, lambda value, place: str(value)),
    "long": (int, lambda value, place: str(value)),
    "float": (float, lambda value, place: _number(np.float32(value))),
    "double": (float, _number),
    "string": (str, _quoted),
    "bytes": (bytes, lambda value, place: _quoted(value.decode("latin-1"))),
}
_READ_AS = {kind: read_as for kind, (read_as, _) in _PRIMITIVES.items()} | {"array": list, "map": dict}


class DatumPrinter:
    """Prints the datums of one split, which must be given in order."""

    def __init__(self, schema: Any) -> None:
        self._definitions: dict[object, tuple[Print, str]] = {}  # each named type's printer and stand-in name
        # These hold the size of each map's hash table, in the previous datum and in the current one.
        self._buckets_before: dict[Place, int] = {}
        self._buckets_now: dict[Place, int] = {}
        self._print, self.stand_in = self._translate(fastavro.parse_schema(schema))

    def text(self, datum: Any) -> bytes:
        self._buckets_before, self._buckets_now = self._buckets_now, {}
        if type(datum) is bytes and not isinstance(self.stand_in, dict):
            return datum  # Hadoop passes on a whole datum of type `bytes` as it is, but prints a `fixed` one.
        text = self._print(datum, None)
        return text.encode() if text.isascii() else java_decode(text.encode(errors="surrogateescape")).encode()

    def _translate(self, schema: Any, other_branches: Collection[str] = ()) -> tuple[Print, Any]:
        """Return a schema's printer and its stand-in."""
        if isinstance(schema, list):
            return self._union(schema)
        kind = _kind(schema)
        if kind == "float" and "double" in other_branches:
            # fastavro reads both as Python floats, so the float stands in as its four bytes.
            four_bytes = {"type": "fixed", "name": object(), "size": 4}
            return self._define(four_bytes, lambda value, place: _number(np.frombuffer(value, "<f4")[0]))
        if kind in _PRIMITIVES:
            return _PRIMITIVES[kind][1], kind
        if kind == "array":
            return self._array(schema)
        if kind == "map":
            return self._map(schema)
        if isinstance(schema, str):
            return self._definitions[schema]
        if kind == "enum":
            return self._define(schema, _quoted)
        if kind == "fixed":
            return self._define(schema, lambda value, place: str(np.frombuffer(value, np.int8).tolist()))
        return self._record(schema)

    def _define(self, schema: dict[str, Any], print_value: Print) -> tuple[Print, Any]:
        name = f"T{len(self._definitions)}"
        self._definitions[schema["name"]] = print_value, name
        return print_value, {key: schema[key] for key in ("type", "symbols", "size") if key in schema} | {"name": name}

    def _record(self, schema: dict[str, Any]) -> tuple[Print, Any]:
        fields: list[tuple[str, str, Print]] = []

        def print_record(record: dict[str, Any], place: Place) -> str:
            items = [label + print_field(record[name], (place, name)) for name, label, print_field in fields]
            return "{" + ", ".join(items) + "}"

        _, stand_in = self._define(schema, print_record)  # This comes first, since a field may refer to the record.
        stand_in |= {"type": "record", "fields": []}
        for field in schema["fields"]:
            print_field, field_type = self._translate(field["type"])
            fields.append((field["name"], _label(field["name"]), print_field))
            stand_in["fields"].append({"name": field["name"], "type": field_type})
        return print_record, stand_in

    def _union(self, branches: list[Any]) -> tuple[Print, Any]:
        printers: dict[object, Print] = {}
        stand_ins = []
        for branch in branches:
            print_branch, stand_in = self._translate(branch, list(map(_kind, branches)))
            kind = _kind(stand_in)
            printers[_READ_AS.get(kind) or (kind if isinstance(stand_in, str) else stand_in["name"])] = print_branch
            stand_ins.append(stand_in)

        def print_union(value: Any, place: Place) -> str:
            # fastavro gives a value of a named type as a tuple of that name and the value.
            branch, value = value if type(value) is tuple else (type(value), value)
            return printers[branch](value, (place, branch))

        return print_union, stand_ins

    def _array(self, schema: dict[str, Any]) -> tuple[Print, Any]:
        print_item, items = self._translate(schema["items"])

        def print_array(array: list[Any], place: Place) -> str:
            return "[" + ", ".join([print_item(item, (place, index)) for index, item in enumerate(array)]) + "]"

        return print_array, {"type": "array", "items": items}

    def _map(self, schema: dict[str, Any]) -> tuple[Print, Any]:
        """Java prints a map in the order of its HashMap's buckets.

        It reads each datum into the objects of the one before, and a HashMap never shrinks. So the number of buckets
        carries over for as long as successive datums have a map in the same place. A map's values are never reused.
        """
        print_value, values = self._translate(schema["values"])

        def print_map(entries: dict[str, Any], place: Place) -> str:
            buckets = self._buckets_before.get(place, 1)
            while len(entries) > 0.75 * buckets:
                buckets *= 2
            self._buckets_now[place] = buckets
            keys = sorted(entries, key=partial(_bucket, buckets))
            return "{" + ", ".join([_label(key) + print_value(entries[key], object()) for key in keys]) + "}"

        return print_map, {"type": "map", "values": values}


@lru_cache(4096)
def _label(name: str) -> str:
    return _quoted(name) + ": "


@lru_cache(4096)
def _bucket(buckets: int, key: str) -> int:
    """Return a key's bucket in a HashMap, from the hash code of Avro's Utf8 class."""
    code = 0
    for byte in memoryview(key.encode(errors="surrogateescape")).cast("b"):
        code = (31 * code + byte) & 0xFFFFFFFF
    return (code ^ code >> 16) % buckets


def _kind(schema: Any) -> str:
    """Return the name of a schema's type, which may be that of an earlier definition."""
    return str(schema["type"] if isinstance(schema, dict) else schema)
