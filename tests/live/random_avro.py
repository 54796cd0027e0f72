"""Avro schemas of every shape, with data for them."""

import itertools

_TEXT = ["", "a", "key", "é", "\u00a0", '"', "\\", "/", "\t", "\n", "\x01", "\x7f", "\x85", "\u2014", "\u2100", "😀"]
_REALS = [0.0, -0.0, 0.1, 2.0, -1234.5678, 1e-4, 1e7, 1.5e30, float("nan"), float("inf"), float("-inf")]
_PRIMITIVES = {
    "null": lambda chance: None,
    "boolean": lambda chance: chance.random() < 0.5,
    "int": lambda chance: chance.choice([0, -1, 2**31 - 1]),
    "long": lambda chance: chance.choice([7, -(2**63), 2**63 - 1]),
    "float": lambda chance: chance.choice(_REALS),
    "double": lambda chance: chance.choice(_REALS),
    "string": lambda chance: "".join(chance.choices(_TEXT, k=2)),
    "bytes": lambda chance: chance.randbytes(chance.randrange(4)),
}
_KINDS = [*_PRIMITIVES, "enum", "fixed"]
_HOLDERS = ["record", "array", "map", "union"]


def schema_and_rows(chance):
    kind = chance.choice([*_KINDS[1:], *_HOLDERS * 6])
    schema, make = _typed(chance, kind, 3, (f"space.T{n}" for n in itertools.count()))
    return schema, [make(chance) for _ in range(12)]


def _typed(chance, kind, depth, names):
    """A schema, and a function that makes a datum of it."""

    def inner(kind=None):
        return _typed(chance, kind or chance.choice(_KINDS + _HOLDERS * 2 * (depth - 1)), depth - 1, names)

    if kind in _PRIMITIVES:
        return kind, _PRIMITIVES[kind]
    if kind == "enum":
        return {"type": kind, "name": next(names), "symbols": ["A", "B"]}, lambda chance: chance.choice("AB")
    if kind == "fixed":
        return {"type": kind, "name": next(names), "size": 2}, lambda chance: chance.randbytes(2)
    if kind == "array":
        items, make = inner()
        return {"type": kind, "items": items}, lambda chance: [make(chance) for _ in range(chance.randrange(4))]
    if kind == "map":
        values, make = inner()
        return {"type": kind, "values": values}, lambda chance: {
            key: make(chance) for key in chance.sample(_TEXT, chance.choice([0, 2, 3, 7]))
        }
    if kind == "record":
        fields = {f"f{number}": inner() for number in range(chance.choice([0, 1, 3, 4, 5]))}
        schema = {"type": kind, "name": next(names), "fields": [{"name": n, "type": t} for n, (t, _) in fields.items()]}
        return schema, lambda chance: {name: make(chance) for name, (_, make) in fields.items()}
    branches = {kind: inner(kind) for kind in chance.sample(_KINDS + _HOLDERS[:3] * (depth > 1), chance.choice([2, 7]))}

    def make_tagged(chance):
        kind, (schema, make) = chance.choice(list(branches.items()))
        return schema["name"] if kind in ("record", "enum", "fixed") else kind, make(chance)

    return [schema for schema, _ in branches.values()], make_tagged
