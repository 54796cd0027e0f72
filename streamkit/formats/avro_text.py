"""Avro data as Java's GenericData prints them, which is nearly JSON. A helper process imports this, so it is light."""

import io
import re
import struct
from collections.abc import Callable
from functools import cached_property, partial
from json.encoder import encode_basestring
from operator import call
from typing import Any

import fastavro

# Java reads each datum into the objects of the one before, and a map's order depends on the size that it once
# had. So a printer serves one place in the datum, and is made anew whenever Java would make the object anew.
Printer = Callable[[Any], str]
Maker = Callable[[], Printer]

_UNLIKE_JSON = re.compile("\\\\(?:u(....)|.)|([\x7f-\x9f\u2000-\u20ff])")


class BlockPrinter:
    """Turns a file's blocks, taken in order, into the text of each datum. `header` is the start of that file."""

    def __init__(self, header: bytes, schema: Any) -> None:
        self._header = header
        self._schema = schema

    @cached_property
    def _print(self) -> Printer:
        return _Makers().of(fastavro.parse_schema(self._schema))()

    def __call__(self, blocks: bytes) -> list[bytes]:
        file, to_text = io.BytesIO(self._header + blocks), self._print
        data = fastavro.reader(file, return_record_name=True, handle_unicode_errors="replace")
        return [datum if type(datum) is bytes else _with_javas_escapes(to_text(datum)) for datum in data]


def _with_javas_escapes(json: str) -> bytes:
    may_differ = "\\" in json or "\x7f" in json or not json.isascii()
    return (_UNLIKE_JSON.sub(_escape, json) if may_differ else json).encode()


def _escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[2]):04X}" if match[2] else f"\\u{match[1].upper()}" if match[1] else match[0]


def _number(value: float, dtype: str = "f8") -> str:
    if not value or (dtype == "f8" and 1e-3 <= abs(value) < 1e7):
        return repr(value)
    from streamkit.shuffle.numbers import java_float

    text = java_float(value, dtype)
    return text if text[-1].isdigit() else f'"{text}"'


_PRIMITIVES: dict[str, tuple[type, Printer]] = {
    "null": (type(None), {None: "null"}.__getitem__),
    "boolean": (bool, ("false", "true").__getitem__),
    "int": (int, repr),
    "long": (int, repr),
    "float": (float, lambda value: _number(value, "f4")),
    "double": (float, _number),
    "string": (str, encode_basestring),
    "enum": (str, encode_basestring),
    "bytes": (bytes, lambda value: encode_basestring(value.decode("latin-1"))),
    "fixed": (bytes, lambda value: str(list(struct.unpack(f"{len(value)}b", value)))),
}


class _Makers:
    """For a schema that fastavro has parsed, read with the names of records in unions."""

    def __init__(self) -> None:
        self._named: dict[str, tuple[type, Maker]] = {}

    def of(self, schema: Any) -> Maker:
        return self._typed(schema)[1]

    def _typed(self, schema: Any) -> tuple[type, Maker]:
        """The Python type of the schema's data, by which a union tells them apart, and the maker of their printers."""
        if isinstance(schema, str) and schema in _PRIMITIVES:
            python_type, printer = _PRIMITIVES[schema]
            return python_type, lambda: printer
        if isinstance(schema, str):
            return self._named[schema]
        if isinstance(schema, list):
            return object, partial(self._union, dict(map(self._typed, schema)))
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

    def _record(self, schema: dict[str, Any]) -> tuple[type, Maker]:
        labels = (encode_basestring(field["name"]).replace("%", "%%") for field in schema["fields"])
        template = "{" + ", ".join(f"{label}: %s" for label in labels) + "}"

        def make() -> Printer:
            printers = [make_field() for make_field in makers]
            return lambda record: template % tuple(map(call, printers, record.values()))

        self._named[schema["name"]] = tuple, make  # before its fields, which may refer to it
        makers = [self.of(field["type"]) for field in schema["fields"]]
        return tuple, make

    def _union(self, by_type: dict[type, Maker]) -> Printer:
        last_branch: object = None
        printer: Printer = repr

        def print_branch(value: Any) -> str:
            nonlocal last_branch, printer
            branch, value = value if type(value) is tuple else (type(value), value)
            if branch != last_branch:
                last_branch, printer = branch, (by_type.get(branch) or self._named[branch][1])()
            return printer(value)

        return print_branch


def _array(make_item: Maker) -> Printer:
    printers: list[Printer] = []

    def print_array(items: list[Any]) -> str:
        while len(printers) < len(items):
            printers.append(make_item())
        return "[" + ", ".join(map(call, printers, items)) + "]"

    return print_array


def _map(make_value: Maker) -> Printer:
    """In the order of a HashMap with Utf8 keys."""
    buckets = 0

    def print_map(items: dict[str, Any]) -> str:
        nonlocal buckets
        buckets = buckets or 1 << max(len(items) - 1, 0).bit_length()
        while len(items) > 0.75 * buckets:
            buckets *= 2
        keys = sorted(items, key=lambda key: _spread_hash(key) % buckets)
        return "{" + ", ".join([f"{encode_basestring(key)}: {make_value()(items[key])}" for key in keys]) + "}"

    return print_map


def _spread_hash(key: str) -> int:
    code = 0
    for byte in memoryview(key.encode()).cast("b"):
        code = (31 * code + byte) & 0xFFFFFFFF
    return code ^ code >> 16
