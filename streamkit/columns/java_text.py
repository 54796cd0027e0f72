"""Bytes as Java sees them: as Strings, in which invalid UTF-8 has become U+FFFD, and as hash codes."""

import re
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamkit.columns.delimiters import NEWLINE
from streamkit.columns.strings import Ints, Spans, Strings, as_bytes, join

Hashes = NDArray[np.uint32]
_SLAB_BITS = 18
_SLAB = 1 << _SLAB_BITS
_INVERSE = pow(31, -1, 2**32)


def as_java_strings(lines: Strings) -> Strings:
    """Replace invalid UTF-8 with U+FFFD, as java.lang.String does. Each string must end with a newline."""
    if not lines.size or lines.data.max() < 128:
        return lines
    return Strings(*_recode(lines, "utf-8", np.dtype(np.uint8)))


def java_strings(column: Spans) -> Spans:
    """Do as `as_java_strings` does, for strings that do not end with a newline."""
    if not len(column.data) or column.data.max() < 128:
        return column
    lines = as_java_strings(join(column, b"\n")).spans
    return lines._replace(lengths=lines.lengths - 1)


def java_decode(data: bytes) -> str:
    """Decode as Java does, which replaces an encoded surrogate by one character where Python gives three."""
    return re.sub(rb"\xed[\xa0-\xbf][\x80-\xbf]?", b"\xff", data).decode(errors="replace")


def _recode(lines: Strings, encoding: str, unit: np.dtype[Any]) -> tuple[NDArray[Any], Ints]:
    """Decode newline-ended strings as Java does and encode them again. Return the code units and the offsets."""
    units = as_bytes(java_decode(lines.data.tobytes()).encode(encoding)).view(unit)
    newlines = np.flatnonzero(units == NEWLINE)
    if len(newlines) > lines.size:  # Some strings contain newlines of their own.
        newlines = newlines[np.searchsorted(np.flatnonzero(lines.data == NEWLINE), lines.offsets[1:] - 1)]
    return units, np.concatenate([[0], newlines + 1]).astype(np.int32)


def text_hashes(keys: Spans, seeds: Hashes | None = None) -> Hashes:
    """Return Text.hashCode of each key. The hash starts from 1, or continues from `seeds` if they are given."""
    packed = keys.pack()
    scale = _power_of_31(keys.lengths)
    return _polynomial(packed.data.view(np.int8), packed.offsets) + (scale if seeds is None else scale * seeds)


def _polynomial(units: NDArray[Any], offsets: Ints) -> Hashes:
    """Return, for each string, the sum of unit * 31**(units after it), modulo 2**32.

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


def string_hashes(lines: Strings) -> Hashes:
    """Return String.hashCode of each newline-ended string, without its newline."""
    units, offsets = _recode(lines, "utf-16-le", np.dtype("<u2"))
    return (_polynomial(units, offsets) - np.uint32(NEWLINE)) * np.uint32(_INVERSE)
