"""A hash table that numbers keys a column at a time, so that the waits for memory overlap.

A key is held as a row of fixed width: its bytes, zeros, and its length in the last byte.
"""

from functools import reduce

import numpy as np

from streamkit.columns.strings import Flags, Ints, Spans, windows
from streamkit.shuffle.sort import Words

_WIDEST = 256
_MULTIPLIERS = np.cumprod(np.full(_WIDEST // 8, 0x9E3779B97F4A7C15, np.uint64))
_SLOTS_PER_KEY = 4
_MOST_PROBES = 16


class KeyTable:
    """Takes about `room` bytes, and is wide enough for nearly all keys like those of `sample`."""

    def __init__(self, sample: Spans, room: int) -> None:
        usual = int(np.sort(sample.lengths)[sample.size * 199 // 200])
        self._width = min(max(1 << (usual + 1).bit_length(), 16), _WIDEST)
        self.too_long = self._width - 1
        self.capacity = max(room // (self._width + 32), 16)
        self.size = 1  # number 0 marks a free slot, and its row equals no whole key's
        self._rows = np.empty((self.capacity, self._width // 8), np.uint64)
        self._rows[0] = ~np.uint64(0)
        self._slot_bits = (_SLOTS_PER_KEY * self.capacity - 1).bit_length()
        self._slots = np.zeros(1 << self._slot_bits, np.int32)
        self._masks = (np.tri(self._width, k=-1, dtype=np.uint8) * 255).view(np.uint64)

    def numbers(self, keys: Spans) -> Ints:
        """Each key's number. New keys get the next ones, for which there must be capacity.

        Keys are cut short at `too_long` bytes, so those may share a number. A key that collides with very
        many others gets 0.
        """
        rows = self._as_rows(keys)
        slots = self._hashes(rows)
        numbers = self._slots.take(slots).astype(np.intp)
        lost = np.flatnonzero(self._differ(numbers, rows))
        slots, rows = slots.take(lost), rows.take(lost, axis=0)
        for _ in range(_MOST_PROBES):
            if not len(lost):
                break
            self._fill_free(slots, rows)
            numbers[lost] = found = self._slots.take(slots)
            still = np.flatnonzero(self._differ(found, rows))
            lost, rows = lost.take(still), rows.take(still, axis=0)
            slots = (slots.take(still) + 1) % len(self._slots)
        numbers[lost] = 0
        return numbers

    def keys(self, numbers: Ints) -> Spans:
        data = self._rows[: self.size].view(np.uint8)
        return Spans(data.ravel(), numbers * self._width, data[numbers, -1].astype(np.int32))

    def _as_rows(self, keys: Spans) -> Words:
        lengths = np.minimum(keys.lengths, self.too_long)
        data = windows(keys.data, keys.starts, self._width)
        rows = data.view(np.uint64)
        rows &= self._masks.take(lengths, axis=0)
        data[:, -1] = lengths
        return rows

    def _hashes(self, rows: Words) -> Ints:
        hashes: Words = np.vecdot(rows, _MULTIPLIERS[: rows.shape[1]])
        hashes >>= np.uint64(64 - self._slot_bits)
        return hashes.view(np.int64)

    def _differ(self, numbers: Ints, rows: Words) -> Flags:
        # Reading a row's flags as integers is far quicker than `any` along it.
        flags = (self._rows.take(numbers, axis=0) != rows).view(f"u{min(rows.shape[1], 8)}")
        differ: Flags = reduce(np.bitwise_or, flags.T) != 0
        return differ

    def _fill_free(self, slots: Ints, rows: Words) -> None:
        """Give each free one of these slots to one of the rows that want it."""
        wanting = np.flatnonzero(self._slots.take(slots) == 0)
        wanted = slots.take(wanting)
        self._slots[wanted] = wanting
        winners = wanting[self._slots.take(wanted) == wanting]
        first, self.size = self.size, self.size + len(winners)
        self._slots[slots.take(winners)] = np.arange(first, self.size)
        self._rows[first : self.size] = rows.take(winners, axis=0)
