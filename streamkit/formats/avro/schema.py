"""An Avro schema as a graph of shapes, and another schema with the same encoding under which fastavro reads it.

That one has no logical types, since Hadoop prints dates and decimals as they are stored, and no namespaces. Its
strings are bytes, which decode faster. A union's branches can be told apart by their names or Python types.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import fastavro

_READ_AS: dict[str, type] = {
    "null": type(None),
    "boolean": bool,
    "int": int,
    "long": int,
    "float": float,
    "double": float,
    "string": str,
    "bytes": bytes,
    "array": list,
    "map": dict,
}


@dataclass(eq=False)
class Shape:
    kind: str  # Avro's name of the type, or "union"; "raw string" and "raw float" are read as bytes
    # A record's are by field name, a union's by `branch_of` their data, and an array or a map has one under None.
    parts: dict[object, Shape] = field(default_factory=dict)


def branch_of(value: Any) -> tuple[object, Any]:
    """For a union's datum, read with `return_named_type`: the key of its branch, and the datum of that branch."""
    return value if type(value) is tuple else (type(value), value)


def shape_and_stand_in(schema: Any) -> tuple[Shape, Any]:
    return _Translator().translate(fastavro.parse_schema(schema))


class _Translator:
    def __init__(self) -> None:
        self._named: dict[object, tuple[Shape, str]] = {}

    def translate(self, schema: Any, other_branches: Collection[str] = ()) -> tuple[Shape, Any]:
        if isinstance(schema, list):
            return self._union(schema)
        kind = _kind(schema)
        if kind == "float" and "double" in other_branches:
            return self._definition(Shape("raw float"), {"type": "fixed", "name": object(), "size": 4})
        if kind == "string" and "bytes" not in other_branches:
            return Shape("raw string"), "bytes"
        if kind in ("array", "map"):
            key = "items" if kind == "array" else "values"
            part, stand_in = self.translate(schema[key])
            return Shape(kind, {None: part}), {"type": kind, key: stand_in}
        if kind in _READ_AS:
            return Shape(kind), kind
        if isinstance(schema, str):
            return self._named[schema]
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
            part, stand_in = self.translate(branch, list(map(_kind, branches)))
            kind = _kind(stand_in)
            shape.parts[_READ_AS.get(kind) or (kind if isinstance(stand_in, str) else stand_in["name"])] = part
            stand_ins.append(stand_in)
        return shape, stand_ins


def _kind(schema: Any) -> str:
    """A type's name, which may be that of an earlier definition."""
    return str(schema["type"] if isinstance(schema, dict) else schema)
