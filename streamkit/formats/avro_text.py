"""An Avro datum as Java's GenericData prints it, which is nearly JSON."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from streamkit.shuffle.numbers import java_float

# Java reads each datum into the objects of the one before, and a map's order depends on the size that it once
# had. So each place in a datum has a memo, which keeps those sizes and the memos of the places within it.
Memo = dict[object, Any]
Printer = Callable[[Any, Memo], str]

_SPECIAL = re.compile('["\\\\\x00-\x1f\x7f-\x9f\u2000-\u20ff]')
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\b": "\\b", "\f": "\\f", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def _string(text: str) -> str:
    return '"' + _SPECIAL.sub(_escape, text) + '"'


def _escape(match: re.Match[str]) -> str:
    return _ESCAPES.get(match[0]) or f"\\u{ord(match[0]):04X}"


def _number(value: float, kind: type[np.floating[Any]] = np.float64) -> str:
    if kind is np.float64 and 1e-3 <= abs(value) < 1e7:
        return repr(value)
    text = java_float(kind(value))
    return text if text[-1].isdigit() else f'"{text}"'


_PRIMITIVES: dict[str, tuple[type, Callable[[Any], str]]] = {
    "null": (type(None), lambda _: "null"),
    "boolean": (bool, lambda value: "true" if value else "false"),
    "int": (int, str),
    "long": (int, str),
    "float": (float, lambda value: _number(value, np.float32)),
    "double": (float, _number),
    "string": (str, _string),
    "enum": (str, _string),
    "bytes": (bytes, lambda value: _string(value.decode("latin-1"))),
    "fixed": (bytes, lambda value: str(np.frombuffer(value, np.int8).tolist())),
}


class Printers:
    """For a schema that fastavro has parsed, read with the names of records in unions."""

    def __init__(self) -> None:
        self._named: dict[str, tuple[type, Printer]] = {}

    def of(self, schema: Any) -> Printer:
        return self._typed(schema)[1]

    def _typed(self, schema: Any) -> tuple[type, Printer]:
        """The Python type of the schema's data, by which a union tells them apart, and their printer."""
        if isinstance(schema, str) and schema in _PRIMITIVES:
            python_type, to_text = _PRIMITIVES[schema]
            return python_type, lambda value, _: to_text(value)
        if isinstance(schema, str):
            return self._named[schema]
        if isinstance(schema, list):
            return object, self._union(schema)
        kind = schema["type"]
        if kind in ("record", "error"):
            return self._record(schema)
        if kind == "array":
            return list, partial(_array, self.of(schema["items"]))
        if kind == "map":
            return dict, partial(_map, self.of(schema["values"]))
        if "name" in schema:
            self._named[schema["name"]] = self._typed(kind)
        return self._typed(kind)

    def _record(self, schema: dict[str, Any]) -> tuple[type, Printer]:
        fields: list[tuple[str, str, Printer]] = []

        def print_record(record: dict[str, Any], memo: Memo) -> str:
            texts = [label + printer(record[name], memo.setdefault(name, {})) for label, name, printer in fields]
            return "{" + ", ".join(texts) + "}"

        self._named[schema["name"]] = tuple, print_record  # before its fields, which may refer to it
        fields += [(f"{_string(field['name'])}: ", field["name"], self.of(field["type"])) for field in schema["fields"]]
        return tuple, print_record

    def _union(self, branches: list[Any]) -> Printer:
        by_type = dict(map(self._typed, branches))

        def print_branch(value: Any, memo: Memo) -> str:
            branch = value[0] if type(value) is tuple else type(value)
            if branch not in memo:
                memo.clear()
            own = memo.setdefault(branch, {})
            return self._named[value[0]][1](value[1], own) if type(value) is tuple else by_type[branch](value, own)

        return print_branch


def _array(printer: Printer, items: list[Any], memo: Memo) -> str:
    return "[" + ", ".join([printer(item, memo.setdefault(place, {})) for place, item in enumerate(items)]) + "]"


def _map(printer: Printer, items: dict[str, Any], memo: Memo) -> str:
    """In the order of a HashMap with Utf8 keys."""
    buckets: int = memo.get("buckets") or 1 << max(len(items) - 1, 0).bit_length()
    while len(items) > 0.75 * buckets:
        buckets *= 2
    memo["buckets"] = buckets

    def bucket(key: str) -> int:
        code = 0
        for byte in memoryview(key.encode()).cast("b"):
            code = (31 * code + byte) & 0xFFFFFFFF
        return (code ^ code >> 16) % buckets

    return "{" + ", ".join(f"{_string(key)}: {printer(items[key], {})}" for key in sorted(items, key=bucket)) + "}"
