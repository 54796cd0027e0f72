"""A batch of records, and how a script's output is cut into one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from streamkit.shuffle.marks import mark_lines
from streamkit.shuffle.strings import Bytes, Ints, Spans, Strings, join

# Index arrays for more lines than this, and the lines that they point to, fall out of the cache.
MOST_LINES = 1 << 17


KEY_ONLY = b""  # as a separator: the line is the key, and there is no value


class Cut(NamedTuple):
    """How a line is read as a record: the key ends at separator number `key_fields`."""

    separator: bytes = b"\t"
    key_fields: int = 1


WHOLE_LINE = Cut(KEY_ONLY)


class Batch(NamedTuple):
    """Records as lines of key, separator, value and newline. Keys and values may hold any byte."""

    lines: Strings
    key_lengths: Ints  # int32
    separator: bytes
    ragged: bool = False  # some lines end right after the key, without the separator

    @classmethod
    def of(cls, keys: Spans, values: Spans | None, separator: bytes = b"\t") -> Batch:
        lines = join(keys, separator + b"\n") if values is None else join(keys, separator, values, b"\n")
        return cls(lines, keys.lengths.astype(np.int32, copy=False), separator)

    @property
    def size(self) -> int:
        return len(self.key_lengths)

    @property
    def keys(self) -> Spans:
        return Spans(self.lines.data, self.lines.offsets[:-1], self.key_lengths)

    @property
    def value_lengths(self) -> Ints:
        return np.maximum(self.lines.lengths - self.key_lengths - (len(self.separator) + 1), 0)

    @property
    def values(self) -> Spans:
        lengths = self.value_lengths
        return Spans(self.lines.data, self.lines.offsets[1:] - 1 - lengths, lengths)

    def take(self, rows: Ints) -> Batch:
        return self._replace(lines=self.lines.take(rows), key_lengths=self.key_lengths.take(rows))

    def laid_out(self, separator: bytes) -> Batch:
        """The same records with that separator in every line, without a copy if they have it already."""
        if self.separator == separator and not self.ragged:
            return self
        values = self.values
        return Batch.of(self.keys, values if separator != KEY_ONLY and values.lengths.any() else None, separator)


def cut_lines(data: Bytes, cut: Cut, most_lines: int = MOST_LINES) -> Iterator[Batch]:
    """Cut whole lines, each ended by a newline alone, into batches that share their buffer."""
    while len(data):
        marks = mark_lines(data, cut.separator, most_lines)
        offsets = np.zeros(len(marks.last) + 1, np.int32)
        line_ends = marks.positions.take(marks.last)
        np.add(line_ends, 1, out=offsets[1:], casting="unsafe")
        key_ends = marks.nth_apart(cut.key_fields, len(cut.separator)) if cut.separator else line_ends
        ragged = bool(cut.separator) and bool((key_ends == line_ends).any())
        key_lengths = key_ends.astype(np.int32) - offsets[:-1]
        del marks, line_ends, key_ends
        yield Batch(Strings(data[: offsets[-1]], offsets), key_lengths, cut.separator, ragged)
        data = data[offsets[-1] :]
