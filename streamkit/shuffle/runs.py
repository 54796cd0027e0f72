"""Sorted runs, held in memory while the budget allows and in scratch files after that.

A run's unit is the piece: adjacent records with one key, so that a merge moves all of them at once.
Stored pieces are three regions, one after another in a file:

    table       int32 rows of (start of the lines, key length[, start of the sort key]), then an end row
    lines       the records, as the reducer will read them
    sort keys   one for each piece; absent where keys are their own sort keys
"""

from __future__ import annotations

import itertools
import threading
import weakref
from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamkit.columns.records import Batch
from streamkit.columns.strings import Bytes, Ints, Spans, Strings
from streamkit.columns.writables import Types
from streamkit.errors import DataError, naming

PAGE = 16 << 10  # Runs are read in pages of about this size. A key's records start a new piece on each page.
PIECE_COST = 32  # Sorting a piece takes this many bytes of index arrays. Its weight is this plus its own bytes.


class Pieces(NamedTuple):
    lines: Strings
    key_lengths: Ints
    sort_keys: Strings | None

    @property
    def keys(self) -> Spans:
        return Spans(self.lines.data, self.lines.offsets[:-1], self.key_lengths)

    @property
    def ordered_by(self) -> Spans:
        return self.keys if self.sort_keys is None else self.sort_keys.spans

    @property
    def weight(self) -> int:
        sort_bytes = len(self.sort_keys.data) if self.sort_keys else 0
        return len(self.lines.data) + sort_bytes + PIECE_COST * self.lines.size

    def batch(self, separator: bytes, types: Types) -> Batch:
        """Return the pieces as a batch's rows. A row is one record only if the sort did not coalesce them."""
        return Batch(self.lines, self.key_lengths, separator, types=types)


class Store:
    """Keeps pieces, in memory or in a file, for as long as anything refers to them. It is thread-safe."""

    def __init__(self, folder: Path, memory: int) -> None:
        self._folder = folder
        self._free = memory
        self._lock = threading.RLock()  # A finalizer may run on a thread that already holds the lock.
        self._numbers = itertools.count()
        self.bytes_stored = 0

    def put(self, pieces: Pieces) -> Stored:
        stored = Stored(pieces)
        with self._lock:
            self.bytes_stored += stored.size
            if stored.size <= self._free:
                self._free -= stored.size
                weakref.finalize(stored, self._give_back, stored.size).atexit = False
                return stored
        stored.move_to(self._folder / f"run-{next(self._numbers)}")
        return stored

    def _give_back(self, size: int) -> None:
        with self._lock:
            self._free += size


class Stored:
    """Pieces in the layout shown above. `page_rows` holds the first piece of each page after the first."""

    def __init__(self, pieces: Pieces) -> None:
        columns = [pieces.lines] if pieces.sort_keys is None else [pieces.lines, pieces.sort_keys]
        self.count = pieces.lines.size
        self.has_sort_keys = pieces.sort_keys is not None
        table = np.zeros((self.count + 1, len(columns) + 1), np.int32)
        table[:-1, 1] = pieces.key_lengths
        weights = np.arange(0, PIECE_COST * len(table), PIECE_COST)
        for number, column in enumerate(columns):
            table[:, 2 * number] = column.offsets
            weights += column.offsets
        self._row_size = table.strides[0]
        self._regions: list[Bytes] = [table.view(np.uint8).ravel(), *(column.data for column in columns)]
        *self._bases, self.size = itertools.accumulate(map(len, self._regions), initial=0)
        self.path: str | None = None
        self.page_rows = weights.searchsorted(np.arange(PAGE, weights[-1], PAGE)).astype(np.int32)
        self.heaviest_piece = int((weights[1:] - weights[:-1]).max())

    def move_to(self, path: Path) -> None:
        self.path = str(path)
        weakref.finalize(self, path.unlink, missing_ok=True).atexit = False
        with naming(self.path), path.open("wb") as file:
            for region in self._regions:
                file.write(region.data)
        self._regions = []

    def load(self, first: int, stop: int) -> Pieces:
        rows = self._read(0, first * self._row_size, (stop + 1) * self._row_size)
        table = rows.view(np.int32).reshape(stop - first + 1, -1)
        sort_keys = self._read_strings(2, table[:, 2]) if self.has_sort_keys else None
        return Pieces(self._read_strings(1, table[:, 0]), table[:-1, 1].copy(), sort_keys)

    def _read_strings(self, region: int, offsets: Ints) -> Strings:
        return Strings(self._read(region, int(offsets[0]), int(offsets[-1])), offsets - offsets[0])

    def _read(self, region: int, start: int, end: int) -> Bytes:
        if not self.path:
            return self._regions[region][start:end]
        data = np.fromfile(self.path, np.uint8, count=end - start, offset=self._bases[region] + start)
        if len(data) != end - start:
            raise DataError(f"The scratch file {self.path} was cut short while the job ran.")
        return data


class Segment(NamedTuple):
    stored: Stored
    first: int
    stop: int


# A run is a list of segments whose pieces are in sorted order when they are read one after another.
Run = list[Segment]
