"""An Avro schema as a graph of shapes, and another schema with the same encoding under which fastavro reads it.

That one has no logical types, since Hadoop prints dates and decimals as they are stored. Its strings are bytes,
which decode faster. Its floats are named, so that a union can tell them from doubles. Its names have no namespaces.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import fastavro

_READ_AS: dict[str, type] = {
    "null": type(None),
    "boolean": bool,
    "int": int,
    "long": int,
    "double": float,
    "string": str,
    "bytes": bytes,
    "array": list,
    "map": dict,
}


@dataclass(eq=False)
class Shape:
    kind: str  # Avro's name of the type, or "union", or "utf8" for a string that is read as bytes
    # A record's are by field name, a union's by `branch_of` their data, and an array or a map has one under None.
    parts: dict[object, Shape] = field(default_factory=dict)


def branch_of(value: Any) -> tuple[object, Any]:
    """For a union's datum, read with `return_named_type`: the key of its branch, and the datum of that branch."""
    return value if type(value) is tuple else (type(value), value)


def shape_and_stand_in(schema: Any) -> tuple[Shape, Any]:
    return _Translator().translate(fastavro.parse_schema(schema))


class _Translator:
    def __init__(self) -> None:
        self._named: dict[str, tuple[Shape, str]] = {}

    def translate(self, schema: Any, bytes_are_taken: bool = False) -> tuple[Shape, Any]:
        if isinstance(schema, list):
            return self._union(schema)
        kind = _kind(schema)
        if kind in self._named and (kind == "float" or isinstance(schema, str)):
            return self._named[kind]
        if kind == "float":
            return self._definition(Shape(kind), {"type": "fixed", "name": kind, "size": 4})
        if kind == "string" and not bytes_are_taken:
            return Shape("utf8"), "bytes"
        if kind in ("array", "map"):
            key = "items" if kind == "array" else "values"
            part, stand_in = self.translate(schema[key])
            return Shape(kind, {None: part}), {"type": kind, key: stand_in}
        if kind in _READ_AS:
            return Shape(kind), kind
        kind = kind.replace("error", "record")
        return self._definition(Shape(kind), schema | {"type": kind})

    def _definition(self, shape: Shape, schema: dict[str, Any]) -> tuple[Shape, Any]:
        name = f"T{len(self._named)}"
        self._named[schema["name"]] = shape, name  # before its fields, which may refer to it
        stand_in = {key: schema[key] for key in ("type", "symbols", "size") if key in schema}
        fields = []
        for each in schema.get("fields", ()):
            shape.parts[each["name"]], field_type = self.translate(each["type"])
            fields.append({"name": each["name"], "type": field_type})
        return shape, stand_in | {"name": name, "fields": fields}

    def _union(self, branches: list[Any]) -> tuple[Shape, Any]:
        shape, stand_ins = Shape("union"), []
        for branch in branches:
            part, stand_in = self.translate(branch, bytes_are_taken="bytes" in map(_kind, branches))
            kind = _kind(stand_in)
            shape.parts[_READ_AS.get(kind) or (kind if isinstance(stand_in, str) else stand_in["name"])] = part
            stand_ins.append(stand_in)
        return shape, stand_ins


def _kind(schema: Any) -> str:
    """A type's name, which may be that of an earlier definition."""
    return str(schema["type"] if isinstance(schema, dict) else schema)
