"""Hadoop's partitioners, to the bit."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamkit.job.keyspec import KeySpec
from streamkit.shuffle.fields import KeyFields
from streamkit.shuffle.java_text import as_java_strings, recode
from streamkit.shuffle.marks import NEWLINE
from streamkit.shuffle.strings import Ints, Spans, join

Hashes = NDArray[np.uint32]
# Gives each key's partition, given the number of partitions.
Partitioner = Callable[[Spans, int], Ints]

_SLAB_BITS = 18
_SLAB = 1 << _SLAB_BITS
_INVERSE = pow(31, -1, 2**32)


def hash_partitioner(keys: Spans, partitions: int) -> Ints:
    return assign(text_hashes(keys), partitions)


def text_hashes(keys: Spans, seeds: Hashes | None = None) -> Hashes:
    """Text.hashCode, which starts from 1, or the same steps from the given hashes."""
    packed = keys.pack()
    scale = _power_of_31(keys.lengths)
    return _polynomial(packed.data.view(np.int8), packed.offsets) + (scale if seeds is None else scale * seeds)


def key_field_partitioner(specs: Sequence[KeySpec], separator: bytes) -> Partitioner:
    """KeyFieldBasedPartitioner. It hashes keys as Java strings, so invalid UTF-8 counts as U+FFFD."""

    def partition(keys: Spans, partitions: int) -> Ints:
        lines = join(keys, b"\n")
        if not specs:
            units, offsets = recode(lines, "utf-16-le", np.dtype("<u2"))
            # Take each line's newline out of its hash again.
            return assign((_polynomial(units, offsets) - np.uint32(NEWLINE)) * np.uint32(_INVERSE), partitions)
        lines = as_java_strings(lines)
        fields = KeyFields(lines, lines.lengths - 1, separator)
        hashes = np.zeros(keys.size, np.uint32)
        for spec in specs:
            hashes = text_hashes(fields.select(spec).spans, hashes)
        return assign(hashes, partitions)

    return partition


def assign(hashes: Hashes, partitions: int) -> Ints:
    return ((hashes & np.uint32(0x7FFFFFFF)) % np.uint32(partitions)).view(np.int32)


def _polynomial(units: NDArray[Any], offsets: Ints) -> Hashes:
    """For each string, the sum of unit * 31**(units after it), modulo 2**32.

    31 is odd, so it has an inverse: weigh the unit at position i by 31**-i, add up each string,
    and scale the sum by 31**(its last position). A slab at a time keeps the weights in cache.
    """
    filled = np.flatnonzero(offsets[1:] != offsets[:-1])
    starts = offsets.take(filled).astype(np.intp)
    sums = np.zeros(len(filled), np.uint32)
    for base in range(0, len(units), _SLAB):
        weighed = units[base : base + _SLAB].astype(np.uint32)
        weighed *= _powers(_INVERSE)[: len(weighed)]
        low, high = starts.searchsorted([base + 1, base + _SLAB]).tolist()
        cuts = starts[low - 1 : high] - base
        cuts[0] = 0
        sums[low - 1 : high] += np.add.reduceat(weighed, cuts, dtype=np.uint32) * np.uint32(pow(_INVERSE, base, 2**32))
    hashes = np.zeros(len(offsets) - 1, np.uint32)
    hashes[filled] = sums * _power_of_31(offsets.take(filled + 1) - 1)
    return hashes


def _power_of_31(exponents: Ints) -> Hashes:
    high = _powers(pow(31, _SLAB, 2**32)).take(exponents >> _SLAB_BITS)
    return _powers(31).take(exponents & (_SLAB - 1)) * high


@cache
def _powers(base: int) -> Hashes:
    factors = np.full(_SLAB, base, np.uint32)
    factors[0] = 1
    return np.cumprod(factors, dtype=np.uint32)
