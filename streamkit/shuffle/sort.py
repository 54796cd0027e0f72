"""The one sort: byte strings in unsigned order, stable, in rounds of 64-bit words.

A round packs [group | next key bytes | bytes left | position] into one word for each row, sorts the
words, and goes on with only the rows that are still tied. "Bytes left" puts `a` before `a\\0`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamkit.shuffle.strings import Bytes, Flags, Ints, Spans, windows

Words = NDArray[np.uint64]

_LEFT_BITS = 4
_FIRST_BYTES = np.array([2**64 - 2 ** (64 - 8 * count) for count in range(9)] + [2**64 - 1], np.uint64)
# Tied keys with more than this left, on average, are worth a search for what each group shares.
_LONG_KEY = 24
_SKIP_BUFFER = 4 << 20


class Sorted(NamedTuple):
    order: Ints  # the rows, in sorted order
    is_new: Flags  # in sorted order: whether the key differs from the one before


def sort_keys(keys: Spans) -> Sorted:
    """Sort at most 2**24 keys. Equal keys keep their order."""
    order = np.arange(keys.size)
    is_new = np.ones(keys.size, np.bool_)
    starts, left = keys.starts.astype(np.intp), keys.lengths
    first = np.zeros(keys.size, np.bool_)  # whether a row opens a group of rows tied so far
    first[:1] = True
    slots: Ints | None = None  # where in `order` the tied rows are; None is everywhere

    while len(starts) > 1:
        if left.sum() > _LONG_KEY * len(left) and (slots is not None or _ends_agree(keys)):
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
        tied &= words.astype(np.uint8) & ((1 << _LEFT_BITS) - 1) > used
        rows = np.flatnonzero(tied)
        slots = rows if slots is None else slots.take(rows)
        moves = moves.take(rows)
        starts, left, first = starts.take(moves) + used, left.take(moves) - used, first.take(rows)
    return Sorted(order, is_new)


def _ends_agree(keys: Spans) -> bool:
    """A cheap hint that all the keys share a long prefix."""
    heads = windows(keys.data, keys.starts[[0, keys.size // 2, -1]], 8)
    return bool((heads == heads[0]).all())


def _pack(data: Bytes, starts: Ints, left: Ints, first: Flags) -> tuple[Words, int, int]:
    """Return a round's words, the number of key bytes that they settle, and their position bits."""
    position_bits = (len(starts) - 1).bit_length()
    group_bits = (int(np.count_nonzero(first)) - 1).bit_length()
    room = (64 - group_bits - _LEFT_BITS - position_bits) // 8

    words = windows(data, starts, 8).view(">u8").ravel().astype(np.uint64)
    capped = np.minimum(left, 9).astype(np.intp)
    if capped.min() < 8:
        words &= _FIRST_BYTES.take(capped)
    changes = words[1:] ^ words[:-1]
    if group_bits:
        changes *= ~first[1:]
    # Leading bytes that vary within no group cannot change the order, so they take no room.
    constant = (64 - int(np.bitwise_or.reduce(changes)).bit_length()) // 8
    used = min(constant + room, 8)

    words >>= np.uint64(64 - 8 * used)
    words &= np.uint64((1 << 8 * room) - 1)
    words <<= np.uint64(_LEFT_BITS)
    words |= np.minimum(capped, used + 1, out=capped).view(np.uint64)
    words <<= np.uint64(position_bits)
    words |= np.arange(len(words), dtype=np.uint64)
    if group_bits:
        groups = np.cumsum(first, dtype=np.uint64)
        groups -= np.uint64(1)
        groups <<= np.uint64(64 - group_bits)
        words |= groups
    return words, used, position_bits


def _shared_lengths(data: Bytes, starts: Ints, left: Ints, first: Flags) -> Ints:
    """For each row, a number of bytes that its whole group has in common."""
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
