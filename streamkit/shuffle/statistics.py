"""Measurements of shuffled records, for the counters and the report."""

from collections import Counter

import numpy as np

from streamkit.columns.delimiters import NEWLINE
from streamkit.columns.records import KEY_ONLY, Batch
from streamkit.columns.strings import Spans, Strings
from streamkit.events import HotKey

_KEPT = 10
# Hadoop writes a length in one byte, plus one more for each of these limits that it reaches.
_LONGER_FROM = np.array([1 << 7, 1 << 8, 1 << 16, 1 << 24])


class HotKeys:
    def __init__(self) -> None:
        self._sizes: Counter[bytes] = Counter()
        self._records: Counter[bytes] = Counter()

    def add(self, lines: Strings, keys: Spans) -> None:
        """Count the next range of merged pieces, in which equal keys are adjacent."""
        changes = keys.pack().against_previous("not_equal")
        heads = np.concatenate([[0], np.flatnonzero(changes) + 1])
        bounds = np.append(lines.offsets.take(heads), lines.offsets[-1])
        # The first and the last key may continue in a neighbouring range, so they are always counted.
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


def serialized_size(batch: Batch) -> tuple[int, int]:
    """Return the size of the keys and values as Text, and the size of the lengths before each record in a spill."""
    columns = [batch.key_lengths] if batch.separator == KEY_ONLY else [batch.key_lengths, batch.value_lengths]
    size, framing = 0, 2 * batch.size
    for lengths in columns:
        size += int(lengths.sum()) + batch.size
        if lengths.max() >= _LONGER_FROM[0] - 1:
            extra = _LONGER_FROM.searchsorted(lengths, side="right")
            size += int(extra.sum())
            framing += int(_LONGER_FROM.searchsorted(lengths + 1 + extra, side="right").sum())
    return size, framing
