"""Reading ORC. A stripe belongs to one split, and its wanted columns are decoded whole."""

from __future__ import annotations

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.orc

from streamkit.tables.base import Settings
from streamkit.tables.columnar import Selection, groups_between, in_pieces, places, reading, split_starts


def cuts(file: BinaryIO, name: str, size: int, settings: Settings, split_size: int) -> list[int]:
    if not size:  # Hive writes a file of no bytes for a bucket without rows.
        return [0]
    with reading(name, "ORC"):
        table = pyarrow.orc.ORCFile(file)
        if table.nstripes:
            Selection(table.schema.names, settings, name)  # This reports a missing column before any task starts.
        return split_starts(places(table.nstripes, size), split_size)


def batches(file: BinaryIO, name: str, size: int, start: int, end: int, settings: Settings) -> Iterator[pa.RecordBatch]:
    if not size:
        return
    with reading(name, "ORC"):
        table = pyarrow.orc.ORCFile(file)
        for number in groups_between(table.nstripes, size, start, end):
            selection = Selection(table.schema.names, settings, name)
            yield from in_pieces(selection.of(table.read_stripe(number, selection.to_decode)))
