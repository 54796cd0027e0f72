"""Adding up a map's counts by hashing, which costs less than sorting them would."""

from collections.abc import Callable, Iterator

import numpy as np

from streamkit.columns.numbers import format_longs, parse_longs
from streamkit.columns.records import Batch
from streamkit.columns.strings import Flags, Spans, Strings
from streamkit.engine.builtin.key_table import KeyTable
from streamkit.shuffle.runs import PIECE_COST

AreSummed = Callable[[Spans], Flags]

_AT_ONCE = 1 << 16  # records, whose rows stay in the cache


def all_keys(keys: Spans) -> Flags:
    return np.ones(keys.size, np.bool_)


def presummed(batches: Iterator[Batch], room: int, are_summed: AreSummed = all_keys) -> Iterator[Batch]:
    """Fewer records with the same sums. About `room` bytes are held at a time.

    Records of keys that are not to be summed, or are unusually long, pass as they are and keep their order.
    """
    sums = None
    others: list[Batch] = []
    weight = 0
    for batch in batches:
        keys, values = batch.keys, batch.values
        is_added = np.empty(batch.size, np.bool_)
        done = 0
        while done < batch.size:
            sums = sums or _Sums(keys, room, are_summed)
            rows = slice(done, done := done + sums.step)
            is_added[rows] = sums.add(keys.pick(rows), values.pick(rows))
            if sums.is_full:
                totals, sums = sums.totals(), None
                yield from totals
        if not is_added.all():
            others.append(batch.take(np.flatnonzero(~is_added)))
            weight += len(others[-1].lines.data) + PIECE_COST * others[-1].size
        if weight > room // 4:
            yield _as_one(others)
            others, weight = [], 0
    if others:
        yield _as_one(others)
    totals, sums = sums.totals() if sums else [], None  # frees the table before the totals are sorted
    yield from totals


class _Sums:
    def __init__(self, sample: Spans, room: int, are_summed: AreSummed) -> None:
        self._table = KeyTable(sample, room)
        self._are_summed = are_summed
        self._is_summed = np.zeros(self._table.capacity, np.bool_)
        self._totals = np.zeros(self._table.capacity, np.int64)
        self.step = min(_AT_ONCE, self._table.capacity // 4)

    @property
    def is_full(self) -> bool:
        return self._table.size + self.step > self._table.capacity

    def add(self, keys: Spans, values: Spans) -> Flags:
        """Takes at most `step` records, and flags those that it added."""
        table = self._table
        known = table.size
        numbers = table.numbers(keys)
        new = table.keys(np.arange(known, table.size))
        self._is_summed[known : table.size] = self._are_summed(new) & (new.lengths < table.too_long)
        is_added = self._is_summed.take(numbers)
        rows = slice(None) if is_added.all() else np.flatnonzero(is_added)
        np.add.at(self._totals, numbers[rows], parse_longs(values.pick(rows)))
        return is_added

    def totals(self) -> list[Batch]:
        numbers = np.flatnonzero(self._is_summed)
        return [Batch.of(self._table.keys(numbers), format_longs(self._totals.take(numbers)))] if len(numbers) else []


def _as_one(batches: list[Batch]) -> Batch:
    lines, key_lengths, separators, ragged, types = zip(*batches, strict=True)
    return Batch(Strings.end_to_end(lines), np.concatenate(key_lengths), separators[0], any(ragged), types[0])
