"""Finding the line ends and separators in a buffer, and the fields of keys that `-k` specs select."""

from typing import NamedTuple

import numpy as np

from streamkit.columns.strings import Bytes, Flags, Ints, Spans, Strings
from streamkit.hadoop.keyspec import KeySpec

NEWLINE = 10
SLAB = 1 << 19  # This many bytes are scanned at a time, so that they stay in the CPU's cache.


class DelimiterIndex(NamedTuple):
    """The positions of separators and line ends. Line i has positions[first[i]:last[i] + 1], ending with its end."""

    positions: Ints
    first: Ints
    last: Ints

    def nth(self, number: int) -> Ints:
        """Return the position of each line's nth separator, counting from 1, or of its end if it has too few."""
        return self.positions.take(np.minimum(self.first + (number - 1), self.last))

    def nth_without_overlap(self, number: int, width: int) -> Ints:
        """Do as `nth` does for a separator of `width` bytes, skipping each match that overlaps the previous one."""
        if width == 1 or number == 1:
            return self.nth(number)
        following = np.searchsorted(self.positions, self.positions + width)
        index = self.first
        for _ in range(min(number - 1, int((self.last - self.first).max()))):
            index = np.minimum(following.take(index), self.last)
        return self.positions.take(index)


def occurrences(data: Bytes, pattern: bytes) -> Flags:
    """Flag each byte at which the pattern starts, even where matches overlap."""
    found: Flags = data == pattern[0]
    for shift, byte in enumerate(pattern[1:], 1):
        found[:-shift] &= data[shift:] == byte
        found[-shift:] = False
    return found


def index_lines(data: Bytes, separator: bytes, most_lines: int) -> DelimiterIndex:
    """Index about `most_lines` lines of `data`, or fewer if they have many fields. `data` ends with a newline."""
    positions: list[Ints] = []
    is_end: list[Flags] = []
    start = delimiters = lines = 0
    step = min(SLAB, 2 * most_lines)
    while start < len(data) and not (lines > most_lines or (delimiters > 4 * most_lines and lines)):
        slab = data[start : start + step + len(separator)]  # A separator may reach into the next slab.
        is_delimiter = slab == NEWLINE
        if separator and NEWLINE not in separator:
            is_delimiter |= occurrences(slab, separator)
        found = np.flatnonzero(is_delimiter[:step])
        positions.append(found + start)
        is_end.append(slab.take(found) == NEWLINE)
        start += step
        delimiters += len(found)
        lines += int(np.count_nonzero(is_end[-1]))
        # Each numpy call has to take the GIL again, so long lines are scanned in larger steps.
        step = max(step, min(start * most_lines // (4 * delimiters + 1), 8 * most_lines, 2 * SLAB))
    return index_at(np.concatenate(positions), np.concatenate(is_end))


def index_at(positions: Ints, is_end: Flags) -> DelimiterIndex:
    last = np.flatnonzero(is_end)
    first = np.zeros_like(last)
    np.add(last[:-1], 1, out=first[1:])
    return DelimiterIndex(positions, first, last)


class Selection(NamedTuple):
    spans: Spans  # In the buffer, at least one more byte follows each span.
    missing: Flags  # True where the spec starts beyond the key's end. The span is then empty.


class KeyFields:
    """Finds the part of each key that a `-k` spec selects, as Hadoop's KeyFieldHelper does."""

    def __init__(self, lines: Strings, key_lengths: Ints, separator: bytes) -> None:
        """Each line must start with its key and have at least one more byte after it."""
        self._data = lines.data
        self._starts = lines.offsets[:-1]
        self._ends = self._starts + key_lengths
        self._width = len(separator)
        flags = occurrences(lines.data, separator)
        line_ends = lines.offsets[1:] - 1
        flags[line_ends] = True
        positions = np.flatnonzero(flags)
        flags[line_ends] = False
        self._delimiters = index_at(positions, ~flags.take(positions))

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
        """Return where the field starts in each key, or a position beyond the key's end if it has no such field."""
        if field <= 1:
            return self._starts.astype(np.intp)
        separators = self._delimiters.nth(field - 1)
        if self._width == 1:
            return separators + 1
        # Hadoop resumes its search one byte into a separator, so it finds every later field too long.
        starts = separators + 1 + (field - 1) * (self._width - 1)
        return np.where(separators + self._width <= self._ends, starts, self._ends + self._width)
