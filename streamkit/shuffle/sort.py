"""A stable sort of byte strings in unsigned order, which works in rounds on 64-bit words.

A round packs the next bytes of each key into one word, and sorts the words. Rows that are still tied form a
group, and only those rows go on to the next round.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamkit.columns.strings import Bytes, Flags, Ints, Spans, windows

Words = NDArray[np.uint64]

_MOST_BYTES = 24  # One round looks at no more bytes of a key than this.
_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)
# If tied keys have more bytes left than this on average, it pays to skip the prefix that each group shares.
_LONG_KEY = 24
_SKIP_BUFFER = 4 << 20


class Sorted(NamedTuple):
    order: Ints  # the rows, in sorted order
    is_new: Flags  # for each row in that order, whether its key differs from the previous one


def sort_keys(keys: Spans) -> Sorted:
    """Sort at most 2**24 keys. Equal keys keep their order."""
    order = np.arange(keys.size)
    is_new = np.ones(keys.size, np.bool_)
    starts, left = keys.starts.astype(np.intp), keys.lengths
    first = np.zeros(keys.size, np.bool_)  # This flags the first row of each group.
    first[:1] = True
    slots: Ints | None = None  # The tied rows are at these places in `order`. None means all of them.

    while len(starts) > 1:
        if slots is not None and left.sum() > _LONG_KEY * len(left):
            shared = _shared_lengths(keys.data, starts, left, first)
            starts, left = starts + shared, left - shared
        words, used, position_bits = _pack(keys.data, starts, left, first)
        words.sort()
        moves = (words & np.uint64((1 << position_bits) - 1)).view(np.int64)
        words >>= np.uint64(position_bits)
        np.not_equal(words[1:], words[:-1], out=first[1:])
        if slots is None:
            order, is_new = moves, first
        else:
            order[slots] = order.take(slots).take(moves)
            is_new[slots] = first

        tied = ~first
        tied[:-1] |= tied[1:].copy()
        tied &= (left > used).take(moves)
        rows = np.flatnonzero(tied)
        slots = rows if slots is None else slots.take(rows)
        moves = moves.take(rows)
        starts, left, first = starts.take(moves) + used, left.take(moves) - used, first.take(rows)
    return Sorted(order, is_new)


def _pack(data: Bytes, starts: Ints, left: Ints, first: Flags) -> tuple[Words, int, int]:
    """Return a word for each row, the number of key bytes that the words cover, and the width of the position.

    A word is [group | next key bytes | bytes left | position]. Each key byte is cut down to the low bits that vary
    within a group, and is zero beyond the key's end. "Bytes left" puts `a` before `a\\0`, and is counted from the
    shortest key. The position keeps the sort stable. For three keys in one group:

        key     "k"    "3", "1"    "a", end    bytes left    position
        k3a            11          1100001     1             00
        k1             01          0000000     0             01
        k1a            01          1100001     1             10

    The group, the shared "k" and the five zero bytes after the longest key take no bits. So the words cover 8 key
    bytes, and the position is 2 bits wide.
    """
    position_bits = (len(starts) - 1).bit_length()
    groups = int(np.count_nonzero(first))
    words = np.cumsum(first, dtype=np.uint64) - np.uint64(1) if groups > 1 else np.zeros(len(first), np.uint64)
    shortest, longest = int(left.min()), int(left.max())
    room = 64 - (groups - 1).bit_length() - position_bits
    room -= (min(longest, _MOST_BYTES + 1) - min(shortest, _MOST_BYTES + 1)).bit_length()
    used = 0
    while used < min(longest, _MOST_BYTES) and not used % 8 and room >= 8:
        key_bytes = windows(data, starts + used, 8)
        column = key_bytes.view("<u8").ravel()
        if shortest < used + 8:
            column &= _FIRST_BYTES.take(left - used, mode="clip")
        changes = column[1:] ^ column[:-1]
        if groups > 1:
            changes *= ~first[1:]
        for place, varying in enumerate(int(np.bitwise_or.reduce(changes)).to_bytes(8, "little")):
            width = varying.bit_length()
            if width > room:
                break
            if width:
                words <<= np.uint64(width)
                words |= key_bytes[:, place] & np.uint8((1 << width) - 1)
            room -= width
            used += 1
    if ending := min(longest, used + 1) - min(shortest, used + 1):
        words <<= np.uint64(ending.bit_length())
        words |= (np.minimum(left, used + 1) - shortest).astype(np.uint64)
    words <<= np.uint64(position_bits)
    words |= np.arange(len(words), dtype=np.uint64)
    return words, used, position_bits


def _shared_lengths(data: Bytes, starts: Ints, left: Ints, first: Flags) -> Ints:
    """Return, for each row, the length of a prefix that its whole group shares. It may not be the longest one."""
    width = int(min(left.max(), max(64, _SKIP_BUFFER // len(starts))))
    agreed = np.minimum(left, width)
    step = max(_SKIP_BUFFER // width, 1)
    for row in range(1, len(starts), step):
        rows = windows(data, starts[row - 1 : row + step], width)
        differs = rows[1:] != rows[:-1]
        differs[:, -1] = True
        with_previous = differs.argmax(axis=1)
        with_previous[first[row : row + step]] = width
        np.minimum(agreed[row : row + step], with_previous, out=agreed[row : row + step], casting="unsafe")
    heads = np.flatnonzero(first)
    return np.minimum.reduceat(agreed, heads).take(np.cumsum(first) - 1)
