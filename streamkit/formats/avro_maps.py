"""Putting the keys of Avro maps in the order of Java's HashMap.

Java reads each datum into the objects of the one before, and a map's order depends on the size that it once had.
So each place in the datum has a memory, which is wiped whenever Java would make its object anew.
"""

from functools import lru_cache
from typing import Any

from streamkit.formats.avro_schema import Shape, branch_of

Place = dict[object, Any]  # the places within it by field name, and these:
_BRANCH, _BUCKETS, _ITEMS = range(3)


class MapOrder:
    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self._top: Place = {}
        self._with_maps = {each for each in _within(shape) if any(part.kind == "map" for part in _within(each))}

    def arrange(self, data: list[Any]) -> None:
        """Reorder the maps of a split's next datums, in place."""
        for datum in data if self._with_maps else ():
            self._visit(self._shape, datum, self._top)

    def _visit(self, shape: Shape, value: Any, place: Place) -> None:
        if shape.kind == "union":
            branch, value = branch_of(value)
            if place.get(_BRANCH) != branch:
                place.clear()
                place[_BRANCH] = branch
            shape = shape.parts[branch]
        if shape.kind == "map":
            _arrange_map(value, place)
        places: list[Place]
        for name, part in shape.parts.items():
            if part not in self._with_maps:
                continue
            if shape.kind == "map":
                items, places = value.values(), [{} for _ in value]
            elif shape.kind == "array":
                items = value
                place[_ITEMS] = places = [*place.get(_ITEMS, ()), *({} for _ in value)][: len(value)]
            else:
                items, places = [value[name]], [place.setdefault(name, {})]
            for item, its_place in zip(items, places, strict=True):
                self._visit(part, item, its_place)


def _within(shape: Shape) -> set[Shape]:
    """The shape, and all that it holds at any depth."""
    found, waiting = {shape}, [shape]
    while waiting:
        new = set(waiting.pop().parts.values()) - found
        found |= new
        waiting += new
    return found


def _arrange_map(items: dict[str, Any], place: Place) -> None:
    buckets = place.get(_BUCKETS) or 1 << max(len(items) - 1, 0).bit_length()
    while len(items) > 0.75 * buckets:
        buckets *= 2
    place[_BUCKETS] = buckets
    for key in sorted(items, key=lambda key: _spread_hash(key) % buckets):
        items[key] = items.pop(key)


@lru_cache(1 << 12)
def _spread_hash(key: str) -> int:
    """Of a Utf8."""
    code = 0
    for byte in memoryview(key.encode()).cast("b"):
        code = (31 * code + byte) & 0xFFFFFFFF
    return code ^ code >> 16
