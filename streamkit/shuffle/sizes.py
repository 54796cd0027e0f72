"""How large Hadoop would find a batch, for the counters that say so."""

import numpy as np

from streamkit.shuffle.batch import KEY_ONLY, Batch
from streamkit.shuffle.strings import Ints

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
