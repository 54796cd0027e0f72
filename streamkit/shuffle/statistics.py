"""Measurements of shuffled records, for the counters and the report."""

from collections import Counter

import numpy as np

from streamkit.columns.delimiters import NEWLINE
from streamkit.columns.records import KEY_ONLY, Batch
from streamkit.columns.strings import Ints, Spans, Strings
from streamkit.events import HotKey

_KEPT = 10


class HotKeys:
    def __init__(self) -> None:
        self._sizes: Counter[bytes] = Counter()
        self._records: Counter[bytes] = Counter()

    def add(self, lines: Strings, keys: Spans) -> None:
        """Take the next range of pieces, in which equal keys are adjacent."""
        changes = keys.pack().against_previous("not_equal")
        heads = np.concatenate([[0], np.flatnonzero(changes) + 1])
        bounds = np.append(lines.offsets.take(heads), lines.offsets[-1])
        # The first and the last key may go on in another range.
        for group in {0, len(heads) - 1, *np.diff(bounds).argsort()[-_KEPT:].tolist()}:
            key, data = keys.item(heads[group]), lines.data[bounds[group] : bounds[group + 1]]
            self._sizes[key] += len(data)
            self._records[key] += int(np.count_nonzero(data == NEWLINE))
        kept = {keys.item(-1), *dict(self._sizes.most_common(_KEPT))}
        self._sizes, self._records = (Counter({key: old[key] for key in kept}) for old in (self._sizes, self._records))

    def hottest(self) -> list[HotKey]:
        return [
            HotKey(key[:200].decode(errors="surrogateescape"), self._records[key], size)
            for key, size in self._sizes.most_common(_KEPT)
        ]


# A length takes one byte, and one more from each of these on.
_LONGER_FROM = (1 << 7, 1 << 8, 1 << 16, 1 << 24)


def serialized_size(batch: Batch) -> tuple[int, int]:
    """The bytes of the keys and values as Text, and those of the lengths that frame each record."""
    columns = [batch.key_lengths] if batch.separator == KEY_ONLY else [batch.key_lengths, batch.value_lengths]
    size, framing = 0, 2 * batch.size
    for lengths in columns:
        size += int(lengths.sum()) + batch.size
        if lengths.max() >= _LONGER_FROM[0] - 1:
            extra = _extra_bytes(lengths)
            size += int(extra.sum())
            framing += int(_extra_bytes(lengths + 1 + extra).sum())
    return size, framing


def _extra_bytes(lengths: Ints) -> Ints:
    return np.searchsorted(_LONGER_FROM, lengths, side="right")
