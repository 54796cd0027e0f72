"""The one sort: byte strings in unsigned order, stable, in rounds of 64-bit words.

A round packs [group | next key bytes | bytes left | position] into one word for each row, sorts the
words, and goes on with only the rows that are still tied. "Bytes left" puts `a` before `a\\0`. Bits that vary
within no group are left out, so a digit takes four bits and a shared byte takes none.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamkit.columns.strings import Bytes, Flags, Ints, Spans, windows

Words = NDArray[np.uint64]

_MOST_BYTES = 24  # of a key in one round
_FIRST_BYTES = np.array([2**64 - 2 ** (64 - 8 * count) for count in range(9)], np.uint64)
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
        tied &= (left > used).take(moves)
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
    groups = int(np.count_nonzero(first))
    words = np.cumsum(first, dtype=np.uint64) - np.uint64(1) if groups > 1 else np.zeros(len(first), np.uint64)
    shortest, longest = int(left.min()), int(left.max())
    room = 64 - (groups - 1).bit_length() - position_bits
    room -= (min(longest, _MOST_BYTES + 1) - min(shortest, _MOST_BYTES + 1)).bit_length()
    used = 0
    while used < min(longest, _MOST_BYTES) and not used % 8 and room >= 8:
        column = windows(data, starts + used if used else starts, 8).view(">u8").ravel().astype(np.uint64)
        if shortest < used + 8:
            column &= _FIRST_BYTES.take(left - used, mode="clip")
        changes = column[1:] ^ column[:-1]
        if groups > 1:
            changes *= ~first[1:]
        fields, count = _fields(int(np.bitwise_or.reduce(changes)), room)
        for shift, width in fields:
            bits = column >> np.uint64(shift)
            bits &= np.uint64((1 << width) - 1)
            words <<= np.uint64(width)
            words |= bits
            room -= width
        used += count
    if ending := min(longest, used + 1) - min(shortest, used + 1):
        words <<= np.uint64(ending.bit_length())
        words |= (np.minimum(left, used + 1) - shortest).astype(np.uint64)
    words <<= np.uint64(position_bits)
    words |= np.arange(len(words), dtype=np.uint64)
    return words, used, position_bits


def _fields(varying: int, room: int) -> tuple[list[tuple[int, int]], int]:
    """The shifts and widths that cover the varying bits of a word's first bytes, and how many bytes fit the room."""
    fields: list[tuple[int, int]] = []
    for count, byte in enumerate(varying.to_bytes(8)):
        shift, width = 56 - 8 * count, byte.bit_length()
        # A bit or two are not worth a field of their own.
        adjoins = width >= 6 and bool(fields) and fields[-1][0] == shift + 8
        if (room := room - (8 if adjoins else width)) < 0:
            return fields, count
        if adjoins:
            fields[-1] = shift, fields[-1][1] + 8
        elif width:
            fields.append((shift, width))
    return fields, 8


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
