"""Finding the separators and line ends in a buffer."""

from typing import NamedTuple

import numpy as np

from streamkit.shuffle.strings import Bytes, Flags, Ints

NEWLINE = 10
SLAB = 1 << 19  # scanned at once, so that it stays in cache


class Marks(NamedTuple):
    """Where the separators and the line ends are. Line i owns positions[first[i]:last[i] + 1]."""

    positions: Ints
    first: Ints
    last: Ints

    def nth(self, number: int) -> Ints:
        """The position of each line's separator of that number, from 1, or else of its end."""
        return self.positions.take(np.minimum(self.first + (number - 1), self.last))

    def nth_apart(self, number: int, width: int) -> Ints:
        """Like `nth`, for separators of `width` bytes whose matches may not overlap."""
        if width == 1 or number == 1:
            return self.nth(number)
        following = np.searchsorted(self.positions, self.positions + width)
        index = self.first
        for _ in range(min(number - 1, int((self.last - self.first).max()))):
            index = np.minimum(following.take(index), self.last)
        return self.positions.take(index)


def occurrences(data: Bytes, pattern: bytes) -> Flags:
    """Flag each byte at which the pattern starts, overlaps included."""
    found: Flags = data == pattern[0]
    for shift, byte in enumerate(pattern[1:], 1):
        found[:-shift] &= data[shift:] == byte
        found[-shift:] = False
    return found


def mark_lines(data: Bytes, separator: bytes, most_lines: int) -> Marks:
    """Index the first lines of `data`, which ends with a newline: about that many, or fewer if they are wide."""
    slabs: list[Ints] = []
    found: list[Bytes] = []
    start = marks = lines = 0
    step = min(SLAB, 2 * most_lines)
    while start < len(data) and not (lines > most_lines or (marks > 4 * most_lines and lines)):
        slab = data[start : start + step]
        flags = slab <= NEWLINE  # one comparison finds both tabs and newlines, and rarely anything else
        if separator and separator[0] > NEWLINE:
            flags |= slab == separator[0]
        positions = flags.nonzero()[0]
        found.append(slab.take(positions))
        positions += start
        slabs.append(positions)
        start, marks = start + len(slab), marks + len(positions)
        lines += int(np.count_nonzero(found[-1] == NEWLINE))
        # Each call needs the GIL, so take larger steps through lines that are long.
        step = max(step, min(start * most_lines // (4 * marks + 1), 8 * most_lines, 2 * SLAB))
    return marks_at(*_sifted(data, np.concatenate(slabs), np.concatenate(found), separator))


def _sifted(data: Bytes, positions: Ints, found: Bytes, separator: bytes) -> tuple[Ints, Flags]:
    """The positions at which newlines and separators start, and which are newlines. An empty separator has none."""
    wanted = is_end = found == NEWLINE
    if separator and NEWLINE not in separator:
        is_separator = found == separator[0]
        for shift, byte in enumerate(separator[1:], 1):
            is_separator &= data.take(positions + shift, mode="clip") == byte
        wanted = is_end | is_separator
    if wanted.all():
        return positions, is_end
    kept = np.flatnonzero(wanted)
    return positions.take(kept), is_end.take(kept)


def marks_at(positions: Ints, is_end: Flags) -> Marks:
    last = np.flatnonzero(is_end)
    first = np.zeros_like(last)
    np.add(last[:-1], 1, out=first[1:])
    return Marks(positions, first, last)
