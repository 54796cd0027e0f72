"""The map side of the shuffle: batches become runs, one for each partition."""

from collections.abc import Iterable, Iterator, Sequence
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
    coalesce: bool = True  # False keeps a piece for each record, for readers that need single records


class Spill(NamedTuple):
    """One batch, ordered by partition and key. The arrays describe its non-empty partitions."""

    stored: Stored
    partitions: Ints
    bounds: Ints  # partition i is pieces bounds[i]:bounds[i + 1]
    records: Ints
    sizes: Ints


class Partition(NamedTuple):
    """All that one reducer reads. Among equal keys, earlier runs come first."""

    runs: list[Run]
    records: int
    size: int


def spill(batch: Batch, sorting: Sorting, store: Store) -> Spill:
    """Sort a batch. Equal keys come out last first, as they do from Hadoop's small sorts."""
    encoded = sorting.order(batch) if sorting.order else None
    backwards = sort_keys((batch.keys if encoded is None else encoded.spans).pick(slice(None, None, -1)))
    order = batch.size - 1 - backwards.order
    is_new = backwards.is_new if encoded is None else new_keys(batch.keys, Sorted(order, backwards.is_new))

    partitions, edges = np.zeros(1, np.int32), np.array([0, batch.size])
    if sorting.partitions > 1:
        heads = np.flatnonzero(is_new)
        targets = sorting.partitioner(batch.keys.pick(order.take(heads)), sorting.partitions)
        # A stable sort of small integers is a radix sort.
        key_order = targets.astype(np.min_scalar_type(sorting.partitions)).argsort(kind="stable")
        counts = np.diff(heads, append=batch.size).take(key_order)
        new_heads = offsets_of(counts)
        is_new = np.zeros(batch.size, np.bool_)
        is_new[new_heads[:-1]] = True
        shifts = (heads.take(key_order) - new_heads[:-1]).take(np.cumsum(is_new) - 1)  # np.repeat would hold the GIL
        order = order.take(shifts + np.arange(batch.size))
        keys_in = np.bincount(targets)
        partitions = np.flatnonzero(keys_in).astype(np.int32)
        edges = new_heads.take(offsets_of(keys_in.take(partitions)))

    lines = batch.lines.take(order)
    heads = _piece_heads(lines, is_new, sorting.coalesce)
    rows = order.take(heads)
    pieces = Pieces(_coalesced(lines, heads), batch.key_lengths.take(rows), encoded.take(rows) if encoded else None)
    sizes = np.diff(lines.offsets.take(edges))
    return Spill(store.put(pieces), partitions, heads.searchsorted(edges), np.diff(edges), sizes)


def new_keys(keys: Spans, by_sort_key: Sorted) -> Flags:
    """Flag the rows whose key differs from the one before, which it may where sort keys are equal."""
    order, is_new = by_sort_key
    ties = np.flatnonzero(~is_new)
    if len(ties):
        is_new = is_new.copy()
        is_new[ties] = ~keys.pick(order.take(ties)).equals(keys.pick(order.take(ties - 1)))
    return is_new


def _piece_heads(lines: Strings, is_new: Flags, coalesce: bool) -> Ints:
    if not coalesce:
        return np.arange(lines.size)
    is_head = is_new.copy()
    pages = np.arange(0, lines.offsets[-2] + 1, PAGE, dtype=np.int32)
    is_head[lines.offsets.searchsorted(pages)] = True
    return np.flatnonzero(is_head)


def _coalesced(lines: Strings, heads: Ints) -> Strings:
    return Strings(lines.data, np.append(lines.offsets.take(heads), lines.offsets[-1]))


class RunAsPrinted:
    """Keeps a combiner's output in the order it came, which Hadoop neither sorts nor checks.

    Each record's sort key is the greatest key so far. A stable merge by those gives exactly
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
    """Spills, in the order of emission, regrouped by partition without an object for each pair."""

    def __init__(self, spills: Sequence[Spill]) -> None:
        self._stored = [spill.stored for spill in spills]
        tables = [
            np.stack(
                [s.partitions, np.full_like(s.partitions, number), s.bounds[:-1], s.bounds[1:], s.records, s.sizes],
                dtype=np.int32,
            )
            for number, s in enumerate(spills)
        ]
        table = np.concatenate([np.zeros((6, 0), np.int32), *reversed(tables)], axis=1)
        self._table = table.take(table[0].argsort(kind="stable"), axis=1)

    def __getitem__(self, partition: int) -> Partition:
        low, high = self._table[0].searchsorted(np.array([partition, partition + 1], np.int32))
        _, numbers, firsts, stops, records, sizes = self._table[:, low:high].tolist()
        runs = [[Segment(self._stored[n], *rows)] for n, *rows in zip(numbers, firsts, stops, strict=True)]
        return Partition(runs, sum(records), sum(sizes))

    def non_empty(self) -> Iterator[int]:
        return iter(dict.fromkeys(self._table[0].tolist()))


def concatenate(partitions: Iterable[Partition]) -> Partition:
    runs, records, size = [], 0, 0
    for partition in partitions:
        runs += partition.runs
        records += partition.records
        size += partition.size
    return Partition(runs, records, size)
