"""The work of a map attempt and of a reduce attempt."""

import itertools
import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from streamkit.errors import naming
from streamkit.formats.text import read_lines
from streamkit.job import counters as names
from streamkit.job.counters import Counters, Key
from streamkit.job.traps import COMBINER_KEYS
from streamkit.local.attempt import Attempt
from streamkit.local.cache import Program
from streamkit.local.context import Context
from streamkit.local.script import Launch
from streamkit.shuffle.batch import WHOLE_LINE, Batch
from streamkit.shuffle.collect import Partition, RunAsPrinted, Shuffled, Spill, spill
from streamkit.shuffle.hot_keys import HotKeys
from streamkit.shuffle.lines import Chunk
from streamkit.shuffle.merge import Merger
from streamkit.shuffle.partition import Hashes, text_hashes
from streamkit.shuffle.runs import Pieces
from streamkit.shuffle.sizes import serialized_size

_PART_END_BYTES = 6  # Hadoop closes each partition of a map's output with a marker and a checksum
_MAPS_CHECKED = 2
_CHANGED_KEYS = (
    "The combiner prints keys that it did not read, and Hadoop neither sorts nor partitions them again: "
    "keep the keys as they are, and change them in the reducer."
)
_UNORDERED_KEYS = (
    "The combiner prints keys out of order, and Hadoop does not sort them again, so the reducer may meet "
    "a key more than once: print keys in the order they were read."
)


class MapOutput(NamedTuple):
    spills: list[Spill]
    combined: dict[int, Partition]  # in place of the spills, if there is a combiner


class Tasks:
    def __init__(self, context: Context) -> None:
        job = context.job
        self._context = context
        self._plan = context.plan
        self._sorting = context.plan.sorting._replace(partitions=job.reducers - context.liberties.spare_reducers)
        self._mapper = context.cache.program("mapper", job.mapper or "")
        self._combiner = context.cache.program("combiner", job.combiner) if job.combiner else None
        self._reducer = context.cache.program("reducer", job.reducer) if job.reducer else None
        # Records are held as their next reader wants them, so the reduce side only has to copy.
        self._final_separator = self._plan.reduce_separator if self._reducer else self._plan.output.separator
        self._map_separator = self._plan.reduce_separator if self._combiner else self._final_separator

    def map(self, attempt: Attempt) -> MapOutput:
        context = self._context
        with context.launch(attempt) as launch:
            with context.pipe(launch, self._mapper, self._read, self._plan.map_cut) as printed:
                batches = _counted(printed, attempt.counters, names.MAP_OUTPUT_RECORDS)
                if not context.job.reducers:
                    self._write_part(attempt, batches)
                    return MapOutput([], {})
                spills = [self._spill(attempt, batch) for batch in batches]
            attempt.counters.add(names.MATERIALIZED_BYTES, _PART_END_BYTES * context.job.reducers)
            if not self._combiner:
                return MapOutput(spills, {})
            shuffled = Shuffled(spills)
            return MapOutput([], {n: self._combined(launch, self._combiner, shuffled[n]) for n in shuffled.non_empty()})

    def reduce(self, attempt: Attempt, partition: Partition, merger: Merger) -> None:
        counters = attempt.counters
        counters.add(names.REDUCE_INPUT_RECORDS, partition.records)
        if not self._reducer:
            counters.add(names.REDUCE_OUTPUT_RECORDS, partition.records)
            merged = self._merged(attempt, partition, merger)
            self._write_part(attempt, (Batch(p.lines, p.key_lengths, self._final_separator) for p in merged))
            return

        def stdin(reader: Attempt) -> Iterator[Chunk]:
            return (Chunk(pieces.lines.data) for pieces in self._merged(reader, partition, merger))

        with (
            self._context.launch(attempt) as launch,
            self._context.pipe(launch, self._reducer, stdin, self._plan.reduce_cut) as printed,
        ):
            # Hadoop runs a reducer that has no input, but drops its output and its counters.
            batches = (batch for batch in printed if partition.records)
            self._write_part(attempt, _counted(batches, counters, names.REDUCE_OUTPUT_RECORDS))
        if not partition.records:
            counters.drop_those_of_scripts()

    def _read(self, attempt: Attempt) -> Iterator[Chunk]:
        split = attempt.task.split
        assert split
        for lines in read_lines(split, self._context.settings.max_record):
            attempt.counters.add(names.MAP_INPUT_RECORDS, lines.records)
            yield lines.chunk
            attempt.progress = lines.progress
        attempt.counters.add(names.BYTES_READ, split.length)

    def _spill(self, attempt: Attempt, batch: Batch) -> Spill:
        size, framing = serialized_size(batch)
        attempt.counters.add(names.MAP_OUTPUT_BYTES, size)
        attempt.counters.add(names.MATERIALIZED_BYTES, 0 if self._combiner else size + framing)
        batch = self._context.liberties.arranged(batch)
        spilled = spill(batch.laid_out(self._map_separator), self._sorting, self._context.budget.store)
        attempt.counters.add(names.SPILLED_RECORDS, batch.size if spilled.stored.path else 0)
        return spilled

    def _combined(self, launch: Launch, combiner: Program, partition: Partition) -> Partition:
        for _ in range(1, self._context.liberties.combiner_runs):
            partition = self._combine(launch, combiner, partition, self._plan.reduce_separator)
        return self._combine(launch, combiner, partition, self._final_separator) if partition.records else partition

    def _combine(self, launch: Launch, combiner: Program, partition: Partition, separator: bytes) -> Partition:
        context, counters = self._context, launch.attempt.counters
        counters.add(names.COMBINE_INPUT_RECORDS, partition.records)
        # A few maps are enough to show a combiner that changes keys. Whole-line keys change by nature.
        checks_keys = launch.attempt.task.number < _MAPS_CHECKED and self._plan.map_cut != WHOLE_LINE
        read_keys: list[Hashes] = []
        printed_keys: list[Hashes] = []

        def stdin(_: Attempt) -> Iterator[Chunk]:
            for pieces, _groups in context.budget.merger(context.settings.slots).merge(partition.runs):
                if checks_keys:
                    read_keys.append(text_hashes(pieces.keys))
                yield Chunk(pieces.lines.data)

        run = RunAsPrinted(self._sorting, context.budget.store)
        with context.pipe(launch, combiner, stdin, self._plan.reduce_cut) as printed:
            for batch in _counted(printed, counters, names.COMBINE_OUTPUT_RECORDS):
                counters.add(names.MATERIALIZED_BYTES, sum(serialized_size(batch)))
                run.add(batch.laid_out(separator))
                if checks_keys and not printed_keys:
                    printed_keys.append(text_hashes(batch.keys))
        if printed_keys and not _all_among(printed_keys[0], np.concatenate(read_keys)):
            context.listener.warning(_CHANGED_KEYS, COMBINER_KEYS)
        if not run.in_order:
            context.listener.warning(_UNORDERED_KEYS, COMBINER_KEYS)
        return run.finish()

    def _merged(self, attempt: Attempt, partition: Partition, merger: Merger) -> Iterator[Pieces]:
        last_key, hot_keys = None, HotKeys()
        for pieces, groups in merger.merge(partition.runs):
            attempt.raise_if_stopped()
            attempt.counters.add(names.REDUCE_INPUT_GROUPS, groups - (pieces.keys.item(0) == last_key))
            last_key = pieces.keys.item(-1)
            if self._context.listener.wants_hot_keys:
                hot_keys.add(pieces.lines, self._plan.grouping_keys(pieces))
                attempt.hot_keys = hot_keys.hottest()
            yield pieces
            attempt.progress += len(pieces.lines.data)

    def _write_part(self, attempt: Attempt, batches: Iterator[Batch]) -> None:
        first = next(batches, None)
        if first is None and self._context.job.flags["lazyOutput"]:
            return
        folder = self._context.staging.attempt_folder(attempt.id)
        os.makedirs(folder, exist_ok=True)
        path = f"{folder}/part-{attempt.task.number:05d}{self._plan.output.suffix}"
        with naming(path):
            self._plan.output.write(path, itertools.chain([first] if first else [], batches))
        attempt.counters.add(names.BYTES_WRITTEN, os.path.getsize(path))


def _all_among(hashes: Hashes, others: Hashes) -> bool:
    others.sort()
    return bool((others.take(others.searchsorted(hashes), mode="clip") == hashes).all())


def _counted(batches: Iterable[Batch], counters: Counters, key: Key) -> Iterator[Batch]:
    for batch in batches:
        counters.add(key, batch.size)
        yield batch
