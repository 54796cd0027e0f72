"""The map side of the shuffle: each batch is sorted and becomes one run for each partition."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamkit.columns.records import Batch
from streamkit.columns.strings import Flags, Ints, Spans, Strings, offsets_of, stack
from streamkit.shuffle.order import Order
from streamkit.shuffle.partition import Partitioner
from streamkit.shuffle.runs import PAGE, Pieces, Run, Segment, Store, Stored
from streamkit.shuffle.sort import Sorted, sort_keys


class Sorting(NamedTuple):
    order: Order | None
    partitioner: Partitioner
    partitions: int
    coalesce: bool = True  # If False, each record is its own piece, for readers that need single records.


class Spill(NamedTuple):
    """One batch, sorted by partition and then by key. The arrays describe its non-empty partitions."""

    stored: Stored
    partitions: Ints
    bounds: Ints  # partitions[i] consists of the pieces from bounds[i] up to bounds[i + 1].
    records: Ints
    sizes: Ints


class Partition(NamedTuple):
    """The runs that one reducer reads. Among equal keys, earlier runs come first."""

    runs: list[Run]
    records: int
    size: int


def spill(batch: Batch, sorting: Sorting, store: Store) -> Spill:
    """Sort and store a batch. Records with equal keys come out in reverse order, as from Hadoop's small sorts.

    The rows are sorted by key first, so that each distinct key is hashed only once. A stable sort by partition
    follows. For the keys b, a, c, a in rows 0 to 3, and two partitions:

                            keys       order      is_new     targets
        sorted by key       a a b c    3 1 0 2    1 0 1 1    0 0 1 0
        then by partition   a a c b    3 1 2 0    1 0 1 1    0 0 0 1

    Partitions [0, 1] have the `edges` [0, 3, 4] in rows. The two a's form one piece, so `bounds` is [0, 2, 3].
    """
    encoded = sorting.order(batch) if sorting.order else None
    backwards = sort_keys((batch.keys if encoded is None else encoded.spans).pick(slice(None, None, -1)))
    order = batch.size - 1 - backwards.order
    is_new = backwards.is_new if encoded is None else new_keys(batch.keys, Sorted(order, backwards.is_new))

    partitions, edges = np.zeros(1, np.int32), np.array([0, batch.size])
    if sorting.partitions > 1:
        distinct_keys = batch.keys.pick(order.take(np.flatnonzero(is_new)))
        targets = sorting.partitioner(distinct_keys, sorting.partitions).take(np.cumsum(is_new) - 1)
        # numpy's stable sort is a radix sort if the integers are small.
        by_partition = targets.astype(np.min_scalar_type(sorting.partitions)).argsort(kind="stable")
        order, is_new = order.take(by_partition), is_new.take(by_partition)
        counts = np.bincount(targets)
        partitions = np.flatnonzero(counts).astype(np.int32)
        edges = offsets_of(counts.take(partitions))

    lines = batch.lines.take(order)
    heads = _piece_heads(lines, is_new, sorting.coalesce)
    rows = order.take(heads)
    coalesced = Strings(lines.data, np.append(lines.offsets.take(heads), lines.offsets[-1]))
    pieces = Pieces(coalesced, batch.key_lengths.take(rows), encoded.take(rows) if encoded else None)
    sizes = np.diff(lines.offsets.take(edges))
    return Spill(store.put(pieces), partitions, heads.searchsorted(edges), np.diff(edges), sizes)


def new_keys(keys: Spans, by_sort_key: Sorted) -> Flags:
    """Flag the sorted rows whose key differs from the previous one. Different keys may have equal sort keys."""
    order, is_new = by_sort_key
    ties = np.flatnonzero(~is_new)
    if len(ties):
        is_new = is_new.copy()
        is_new[ties] = ~keys.pick(order.take(ties)).equals(keys.pick(order.take(ties - 1)))
    return is_new


def _piece_heads(lines: Strings, is_new: Flags, coalesce: bool) -> Ints:
    """Return the rows at which pieces start: at each new key, and about once a page within a long key group."""
    if not coalesce:
        return np.arange(lines.size)
    is_head = is_new.copy()
    pages = np.arange(0, lines.offsets[-2] + 1, PAGE, dtype=np.int32)
    is_head[lines.offsets.searchsorted(pages)] = True
    return np.flatnonzero(is_head)


class RunAsPrinted:
    """Keeps a combiner's output in the order in which it was printed, since Hadoop neither sorts nor checks it.

    Each record's sort key is the greatest key so far. A stable merge by those sort keys gives exactly
    what a heap merge of the unsorted runs would.
    """

    def __init__(self, sorting: Sorting, store: Store) -> None:
        self._sorting = sorting
        self._store = store
        self._greatest = b""
        self._run: Run = []
        self._records = self._size = 0
        self.in_order = True

    def add(self, batch: Batch) -> None:
        own = self._sorting.order(batch) if self._sorting.order else None
        keys = stack([Spans.repeated(self._greatest, 1), own.spans if own else batch.keys])
        self._greatest = keys.spans.item(-1)
        if keys.against_previous("less").any():
            self.in_order = False
            order = sort_keys(keys.spans).order
            own = keys.take(order.take(np.maximum.accumulate(order.argsort()))[1:])
            self._greatest = own.spans.item(-1)
        lines = Strings(batch.lines.data.copy(), batch.lines.offsets)
        stored = self._store.put(Pieces(lines, batch.key_lengths, own))
        self._run.append(Segment(stored, 0, batch.size))
        self._records += batch.size
        self._size += len(lines.data)

    def finish(self) -> Partition:
        return Partition([self._run] if self._run else [], self._records, self._size)


class Shuffled:
    """Looks up partitions in spills, which are given in the order in which they were made."""

    def __init__(self, spills: Sequence[Spill]) -> None:
        self._spills = spills

    def __getitem__(self, partition: int) -> Partition:
        runs, records, size = [], 0, 0
        for each in reversed(self._spills):
            index = bisect_left(each.partitions.data, partition)
            if index < len(each.partitions) and each.partitions[index] == partition:
                runs.append([Segment(each.stored, int(each.bounds[index]), int(each.bounds[index + 1]))])
                records += int(each.records[index])
                size += int(each.sizes[index])
        return Partition(runs, records, size)

    def non_empty(self) -> list[int]:
        return sorted({partition for each in self._spills for partition in each.partitions.tolist()})


def concatenate(partitions: Sequence[Partition]) -> Partition:
    runs = [run for partition in partitions for run in partition.runs]
    return Partition(runs, sum(each.records for each in partitions), sum(each.size for each in partitions))
