"""Reading Parquet. A row group belongs to one split."""

from __future__ import annotations

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from streamkit.tables.base import Settings
from streamkit.tables.columnar import Selection, groups_between, in_pieces, places, reading, rows_at_once, split_starts


def cuts(file: BinaryIO, name: str, size: int, settings: Settings, split_size: int) -> list[int]:
    with reading(name, "Parquet"):
        table = _opened(file)
        Selection(table.schema_arrow.names, settings, name)  # This reports a missing column before any task starts.
        return split_starts(places(table.num_row_groups, size), split_size)


def batches(file: BinaryIO, name: str, size: int, start: int, end: int, settings: Settings) -> Iterator[pa.RecordBatch]:
    with reading(name, "Parquet"):
        table = _opened(file)
        selection = Selection(table.schema_arrow.names, settings, name)
        for number in groups_between(table.num_row_groups, size, start, end):
            group = table.metadata.row_group(number)
            step, rows = rows_at_once(group.num_rows, group.total_byte_size), 0
            for batch in table.iter_batches(step, [number], selection.to_decode, use_threads=False):
                rows += batch.num_rows
                yield from in_pieces(selection.of(batch))
            if rows != group.num_rows:
                raise ValueError(f"a row group has {rows:,} of its {group.num_rows:,} rows")


def _opened(file: BinaryIO) -> pq.ParquetFile:
    # Hive's and Spark's timestamps are read as microseconds, because nanoseconds would wrap around after the year 2262.
    return pq.ParquetFile(
        file, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit="us", page_checksum_verification=True
    )
