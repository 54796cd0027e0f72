"""What the readers of Parquet, ORC and RCFile share. Each stores its rows in groups that can be read apart."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pyarrow as pa

from streamkit.tables.base import Settings, TableError
from streamkit.tables.lines import pick_columns

_BATCH_BYTES, _BATCH_ROWS = 2 << 20, 32768


@contextmanager
def reading(name: str, kind: str) -> Iterator[None]:
    """Turn a decoder's error into one that names the file."""
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, EOFError, zlib.error) as error:
        if isinstance(error, (TableError, MemoryError)) or getattr(error, "errno", None):
            raise
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise TableError(f"{name} cannot be read as {kind}. It may be damaged or cut short: {cause}.") from None


def places(count: int, size: int) -> list[int]:
    """Give each of a file's groups a place of its own, at even distances. The split with that place reads the group."""
    return [number * size // count for number in range(count)]


def groups_between(count: int, size: int, start: int, end: int) -> list[int]:
    """Return the numbers of the groups that belong to a split."""
    return [number for number, place in enumerate(places(count, size)) if start <= place < end]


def split_starts(group_places: Iterable[int], split_size: int) -> list[int]:
    """Start a split at each group that is at least `split_size` after the last start. No split is without a group."""
    starts = [0]
    for number, place in enumerate(group_places):
        if number and place - starts[-1] >= split_size:
            starts.append(place)
    return starts


def rows_at_once(rows: int, size: int) -> int:
    """Return how many rows make a batch, given that `rows` rows take `size` bytes."""
    return max(1, min(_BATCH_ROWS, _BATCH_BYTES * rows // max(size, 1)))


def in_pieces(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    step = rows_at_once(batch.num_rows, batch.nbytes)
    for first in range(0, batch.num_rows, step):
        yield batch.slice(first, step)


class Selection:
    """The columns that a job wants of a file. pyarrow decodes columns by name, each once, in an order of its own."""

    def __init__(self, names: list[str], settings: Settings, name: str) -> None:
        self._numbers = pick_columns(names, settings, name) if settings.columns else list(range(len(names)))
        self._wanted = [names[number] for number in self._numbers]
        by_name = settings.columns and len(set(names)) == len(names)
        self.to_decode = list(dict.fromkeys(self._wanted)) if by_name else None  # None stands for every column.

    def of(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = [batch.column(key) for key in self._wanted] if self.to_decode else batch.select(self._numbers).columns
        return pa.RecordBatch.from_arrays(columns, names=self._wanted)
