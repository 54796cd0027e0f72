"""Many records at once: as lines in a `Batch`, which scripts read and print, or as the two columns of `Pairs`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from streamkit.columns.delimiters import index_lines
from streamkit.columns.java_text import java_strings
from streamkit.columns.strings import Bytes, Ints, Spans, Strings, join
from streamkit.columns.writables import NULL, TEXT, TEXTS, Types, Writable, nulls
from streamkit.errors import DataError

# A batch of more lines than this no longer fits in the CPU's cache with its index arrays.
MOST_LINES = 1 << 17

KEY_ONLY = b""  # This separator means that the whole line is the key, and there is no value.


class KeySplit(NamedTuple):
    """How a line is read as a record: the key ends at separator number `key_fields`."""

    separator: bytes = b"\t"
    key_fields: int = 1

    @property
    def types(self) -> Types:
        return Types(TEXT, NULL) if self.separator == KEY_ONLY else TEXTS


WHOLE_LINE = KeySplit(KEY_ONLY)


class Batch(NamedTuple):
    """Records as lines of key, separator, value and newline. Keys and values may hold any byte."""

    lines: Strings
    key_lengths: Ints  # int32
    separator: bytes
    ragged: bool = False  # True if some lines end right after the key, without the separator.
    types: Types = TEXTS

    @classmethod
    def of(cls, keys: Spans, values: Spans | None, separator: bytes = b"\t", types: Types = TEXTS) -> Batch:
        lines = join(keys, separator + b"\n") if values is None else join(keys, separator, values, b"\n")
        return cls(lines, keys.lengths.astype(np.int32, copy=False), separator, types=types)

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
        """Return the records with this separator in every line. They are not copied if they have it already."""
        if self.separator == separator and not self.ragged:
            return self
        has_values = separator != KEY_ONLY and self.value_lengths.any()
        return Batch.of(self.keys, self.values if has_values else None, separator, self.types)


def cut_lines(data: Bytes, key_split: KeySplit, most_lines: int = MOST_LINES) -> Iterator[Batch]:
    """Split lines into keys and values, and yield batches that share `data`. Each line must end with LF alone."""
    separator, key_fields = key_split
    while len(data):
        delimiters = index_lines(data, separator, most_lines)
        line_ends = delimiters.positions.take(delimiters.last)
        offsets = np.concatenate([[0], line_ends + 1], dtype=np.int32)
        key_ends = delimiters.nth_without_overlap(key_fields, len(separator)) if separator else line_ends
        ragged = separator != KEY_ONLY and bool((key_ends == line_ends).any())
        key_lengths = key_ends.astype(np.int32) - offsets[:-1]
        del delimiters, line_ends, key_ends  # These would stay in memory while the caller works on the batch.
        yield Batch(Strings(data[: offsets[-1]], offsets), key_lengths, separator, ragged, key_split.types)
        data = data[offsets[-1] :]


class Pairs(NamedTuple):
    keys: Spans
    values: Spans
    types: Types

    def batch(self, separator: bytes = b"\t") -> Batch:
        if self.types.value is NULL:
            return Batch.of(self.keys, None, KEY_ONLY, self.types)
        return Batch.of(self.keys, None if separator == KEY_ONLY else self.values, separator, self.types)

    def pick(self, rows: slice) -> Pairs:
        return Pairs(self.keys.pick(rows), self.values.pick(rows), self.types)

    def as_java_strings(self) -> Pairs:
        return Pairs(java_strings(self.keys), java_strings(self.values), self.types)

    def require(self, reader: str, key: Writable | None = None, value: Writable | None = None) -> None:
        for role, wanted, given in (("keys", key, self.types.key), ("values", value, self.types.value)):
            if wanted and wanted is not given:
                raise DataError(f"{reader} needs {wanted} {role}, but these are {given}.")

    @classmethod
    def of(cls, batch: Batch) -> Pairs:
        return cls(batch.keys, nulls(batch.size) if batch.types.value is NULL else batch.values, batch.types)
