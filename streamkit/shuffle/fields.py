"""The parts of a key that `-k` specs select."""

from typing import NamedTuple

import numpy as np

from streamkit.job.keyspec import KeySpec
from streamkit.shuffle.marks import marks_at, occurrences
from streamkit.shuffle.strings import Flags, Ints, Spans, Strings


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
        self._marks = marks_at(positions, ~flags.take(positions))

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
