"""What `per_key` does to a partition: it is cut between groups into portions, which are reduced side by side.

Each portion's output is held until all are done. Joined in order, they are what one reducer would have printed.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from streamkit.columns.delimiters import NEWLINE, KeyFields
from streamkit.columns.records import Batch
from streamkit.columns.strings import Ints, Strings, join
from streamkit.columns.writables import Types
from streamkit.engine.plan import grouping_keys
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.keyspec import parse_key_options
from streamkit.shuffle.collect import Partition, concatenate
from streamkit.shuffle.runs import Pieces, Segment, Store, Stored


def cut_between_groups(merged: Iterator[Pieces], conf: Conf, size: int, store: Store) -> list[Partition]:
    """Store a partition's merged lines as portions. Each ends at the first change of group after `size` bytes."""
    portions: list[list[Partition]] = [[]]
    room = size  # in the last portion
    for pieces in merged:
        stored, (data, offsets), row = store.put(pieces._replace(sort_keys=None)), pieces.lines, 0
        starts = _group_starts(conf, pieces) if len(data) > room else np.zeros(0, np.intp)
        while row < stored.count:
            later = starts[starts.searchsorted(max(int(offsets.searchsorted(offsets[row] + max(room, 0))), row + 1)) :]
            stop = int(later[0]) if len(later) else stored.count
            lines = data[offsets[row] : offsets[stop]]
            records = int(np.count_nonzero(lines == NEWLINE))
            portions[-1].append(Partition([[Segment(stored, row, stop)]], records, len(lines)))
            row, room = stop, room - len(lines)
            if len(later):
                portions.append([])
                room = size
    return [_as_one_run(concatenate(parts)) for parts in portions]


def first_lines(portion: Partition) -> bytes:
    """Return about two pages from the start of a portion."""
    stored, first, stop = portion.runs[0][0]
    page_starts = stored.page_rows[stored.page_rows > first]
    return stored.load(first, int(page_starts[1:2].min(initial=stop))).lines.data.tobytes()


def _group_starts(conf: Conf, pieces: Pieces) -> Ints:
    """Return the rows after the first at which a group starts, for the partitioner and for the task library alike."""
    is_new = grouping_keys(conf, pieces).pack().against_previous("not_equal")
    if specs := parse_key_options(_library_group(conf)).specs:
        fields = KeyFields(pieces.lines, pieces.key_lengths, conf.key_separator)
        is_new = is_new & join(*(fields.select(spec).spans for spec in specs)).against_previous("not_equal")
    return np.flatnonzero(is_new) + 1


def _library_group(conf: Conf) -> str:
    """Return the fields by which the task library groups, if they are not those that choose the reducer."""
    takes_first_field = conf.stream("map", "output").is_key_only and conf.partitioner != classes.KEY_FIELD_PARTITIONER
    return conf.group or ("-k1,1" if takes_first_field else "")


def _as_one_run(partition: Partition) -> Partition:
    """Its runs follow one another in order, so they need no merge."""
    segments = [segment for run in partition.runs for segment in run]
    return partition._replace(runs=[segments] if segments else [])


class HeldBatch(NamedTuple):
    """A batch that waits in the store."""

    stored: Stored
    separator: bytes
    ragged: bool
    types: Types

    @classmethod
    def of(cls, batch: Batch, store: Store) -> "HeldBatch":
        lines = Strings(batch.lines.data.copy(), batch.lines.offsets)  # The copy lets go of a larger buffer.
        return cls(store.put(Pieces(lines, batch.key_lengths, None)), batch.separator, batch.ragged, batch.types)

    def load(self) -> Batch:
        lines, key_lengths, _ = self.stored.load(0, self.stored.count)
        return Batch(lines, key_lengths, self.separator, self.ragged, self.types)
