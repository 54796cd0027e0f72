"""Putting the keys of Avro maps in the order of Java's HashMap, a column at a time.

Java reads each datum into the objects of the one before, and a map's order depends on the largest size that it has
had. So a map remembers that size for as long as one datum after another has a map in the same place.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamkit.columns.java_text import text_hashes
from streamkit.columns.strings import Flags, Ints, Spans, offsets_of

_MOST_KEYS = 0.75 * 2.0 ** np.arange(32)  # in a table of 2**n buckets
_NO_DATUM = -2  # follows none, and none follows it
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Places(NamedTuple):
    """Where each value of a column lies."""

    datums: Ints  # the number of its datum in the block
    paths: NDArray[np.uint64]  # a hash of the fields, branches and array indexes that lead to it
    order: MapOrder

    def part(self, number: int | Ints) -> Places:
        return self._replace(paths=(self.paths + np.asarray(number + 1, np.uint64)) * _MIXER)

    def pick(self, rows: Ints | Flags) -> Places:
        return self._replace(datums=self.datums[rows], paths=self.paths[rows])

    def of_items(self, lengths: Ints) -> Places:
        arrays = np.repeat(np.arange(len(lengths)), lengths)
        return self.pick(arrays).part(np.arange(len(arrays)) - offsets_of(lengths).take(arrays))

    def of_map_values(self, count: int) -> Places:
        """Java always makes these anew."""
        return self._replace(datums=np.full(count, _NO_DATUM), paths=np.zeros(count, np.uint64))


class MapOrder:
    """For the blocks of one split, taken in order."""

    def __init__(self) -> None:
        self._last_datum = 0
        # By path, the bits of each table in the last datum of the block before, and of this one.
        self._before: dict[int, int] = {}
        self._after: dict[int, int] = {}

    def start_block(self, datums: int) -> Places:
        if datums:
            self._last_datum, self._before, self._after = datums - 1, self._after, {}
        return Places(np.arange(datums), np.zeros(datums, np.uint64), self)

    def of_keys(self, keys: Spans, lengths: Ints, places: Places) -> Ints:
        """The rows of `keys` in Java's order. Each map has as many of them as its length."""
        hashes = text_hashes(keys, np.zeros(keys.size, np.uint32))  # of a Utf8
        maps = np.repeat(np.arange(len(lengths)), lengths)
        masks = (1 << self._table_bits(lengths, places)) - 1
        buckets = (hashes ^ hashes >> 16) & masks.take(maps)
        order: Ints = (maps << 32 | buckets).argsort(kind="stable")
        return order

    def _table_bits(self, lengths: Ints, places: Places) -> Ints:
        datums, paths, _ = places
        bits = _MOST_KEYS.searchsorted(lengths)
        first, last = datums == 0, datums == self._last_datum
        bits[first] = np.maximum(bits[first], [self._before.get(path, 0) for path in paths[first].tolist()])

        by_place = paths.argsort(kind="stable")
        is_new = (np.diff(paths.take(by_place)) != 0) | (np.diff(datums.take(by_place)) != 1)
        # Each of Java's objects is lifted above those before it, so that one running maximum serves them all.
        lift = len(_MOST_KEYS) * offsets_of(is_new.view(np.int8)).astype(np.int64)
        bits[by_place] = np.maximum.accumulate(bits.take(by_place) + lift) - lift

        self._after.update(zip(paths[last].tolist(), bits[last].tolist(), strict=True))
        return bits
