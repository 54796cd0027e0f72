"""The keys that hold the most of a reducer's input."""

from collections import Counter

import numpy as np

from streamkit.job.events import HotKey
from streamkit.shuffle.marks import NEWLINE
from streamkit.shuffle.strings import Spans, Strings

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
