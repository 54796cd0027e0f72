"""Finding the line ends and separators in a buffer, and the fields of keys that `-k` specs select."""

from typing import NamedTuple

import numpy as np

from streamkit.columns.strings import Bytes, Flags, Ints, Spans, Strings
from streamkit.hadoop.keyspec import KeySpec

NEWLINE = 10
SLAB = 1 << 19  # scanned at once, so that it stays in cache


class DelimiterIndex(NamedTuple):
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


def index_lines(data: Bytes, separator: bytes, most_lines: int) -> DelimiterIndex:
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
    return index_at(*_sifted(data, np.concatenate(slabs), np.concatenate(found), separator))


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


def index_at(positions: Ints, is_end: Flags) -> DelimiterIndex:
    last = np.flatnonzero(is_end)
    first = np.zeros_like(last)
    np.add(last[:-1], 1, out=first[1:])
    return DelimiterIndex(positions, first, last)


class Selection(NamedTuple):
    spans: Spans  # a byte follows each in its buffer
    missing: Flags  # the spec starts beyond the key; the span is then empty


class KeyFields:
    """The fields of some keys, measured as Hadoop's KeyFieldHelper measures them."""

    def __init__(self, lines: Strings, key_lengths: Ints, separator: bytes) -> None:
        """Each line holds its key, then at least one more byte."""
        self._data = lines.data
        self._starts = lines.offsets[:-1]
        self._ends = self._starts + key_lengths
        self._width = len(separator)
        flags = occurrences(lines.data, separator)
        line_ends = lines.offsets[1:] - 1
        flags[line_ends] = True
        positions = np.flatnonzero(flags)
        flags[line_ends] = False
        self._marks = index_at(positions, ~flags.take(positions))

    def select(self, spec: KeySpec) -> Selection:
        starts = self._field_start(spec.first_field) + (spec.first_char - 1)
        missing = (starts >= self._ends) | (starts < self._starts)
        ends = self._ends
        if spec.last_char and spec.last_field:
            ends = np.minimum(ends, self._field_start(spec.last_field) + spec.last_char)
        elif spec.last_field:
            ends = np.minimum(ends, self._field_start(spec.last_field + 1) - self._width)
        starts = np.where(missing, self._ends, starts)
        return Selection(Spans(self._data, starts, np.maximum(ends - starts, 0)), missing)

    def _field_start(self, field: int) -> Ints:
        """A field that the key lacks starts beyond the key's end."""
        if field <= 1:
            return self._starts.astype(np.intp)
        separators = self._marks.nth(field - 1)
        if self._width == 1:
            return separators + 1
        # Hadoop resumes its search one byte into a separator, so it finds every later field too long.
        starts = separators + 1 + (field - 1) * (self._width - 1)
        return np.where(separators + self._width <= self._ends, starts, self._ends + self._width)
