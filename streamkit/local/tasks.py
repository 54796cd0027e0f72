"""The work of a map attempt and of a reduce attempt."""

import itertools
import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from streamkit.formats.splits import Split
from streamkit.formats.text import read_lines
from streamkit.job import counters as names
from streamkit.job.counters import Counters, Key
from streamkit.local.attempt import Attempt
from streamkit.local.cache import Program
from streamkit.local.context import Context
from streamkit.local.script import Launch
from streamkit.shuffle.batch import Batch
from streamkit.shuffle.collect import Partition, RunAsPrinted, Shuffled, Spill, spill
from streamkit.shuffle.lines import Chunk
from streamkit.shuffle.merge import Merger
from streamkit.shuffle.runs import Pieces
from streamkit.shuffle.sizes import serialized_size
from streamkit.units import MIB

_PART_END_BYTES = 6  # Hadoop closes each partition of a map's output with a marker and a checksum


class MapOutput(NamedTuple):
    spills: list[Spill]
    combined: dict[int, Partition]  # in place of the spills, if there is a combiner


class Tasks:
    def __init__(self, context: Context) -> None:
        job = context.job
        self._context = context
        self._plan = context.plan
        self._mapper = context.cache.program("mapper", job.mapper or "")
        self._combiner = context.cache.program("combiner", job.combiner) if job.combiner else None
        self._reducer = context.cache.program("reducer", job.reducer) if job.reducer else None
        # Records are held as their next reader wants them, so the reduce side only has to copy.
        self._final_separator = self._plan.reduce_separator if self._reducer else self._plan.output.separator
        self._map_separator = self._plan.reduce_separator if self._combiner else self._final_separator

    def map(self, attempt: Attempt) -> MapOutput:
        context, plan = self._context, self._plan
        assert attempt.task.split
        stdin = self._read(attempt, attempt.task.split)
        block_size = context.budget.batch_size if context.job.reducers else self._output_block_size
        with context.launch(attempt) as launch:
            with context.pipe(launch, self._mapper, stdin, plan.map_cut, block_size) as printed:
                batches = _counted(printed, attempt.counters, names.MAP_OUTPUT_RECORDS)
                if not context.job.reducers:
                    self._write_part(attempt, batches)
                    return MapOutput([], {})
                spills = [self._spill(attempt, batch) for batch in batches]
            attempt.counters.add(names.MATERIALIZED_BYTES, _PART_END_BYTES * context.job.reducers)
            if not self._combiner:
                return MapOutput(spills, {})
            shuffled = Shuffled(spills)
            return MapOutput([], {n: self._combine(launch, self._combiner, shuffled[n]) for n in shuffled.non_empty()})

    def reduce(self, attempt: Attempt, partition: Partition, merger: Merger) -> None:
        counters = attempt.counters
        counters.add(names.REDUCE_INPUT_RECORDS, partition.records)
        merged = self._merged(attempt, partition, merger)
        if not self._reducer:
            counters.add(names.REDUCE_OUTPUT_RECORDS, partition.records)
            self._write_part(attempt, (Batch(p.lines, p.key_lengths, self._final_separator) for p in merged))
            return
        stdin = (Chunk(pieces.lines.data) for pieces in merged)
        with (
            self._context.launch(attempt) as launch,
            self._context.pipe(launch, self._reducer, stdin, self._plan.reduce_cut, self._output_block_size) as printed,
        ):
            # Hadoop runs a reducer that has no input, but drops its output and its counters.
            batches = (batch for batch in printed if partition.records)
            self._write_part(attempt, _counted(batches, counters, names.REDUCE_OUTPUT_RECORDS))
        if not partition.records:
            counters.drop_those_of_scripts()

    def _read(self, attempt: Attempt, split: Split) -> Iterator[Chunk]:
        for lines in read_lines(split, self._context.settings.max_record):
            attempt.counters.add(names.MAP_INPUT_RECORDS, lines.records)
            yield lines.chunk
            attempt.progress = lines.progress
        attempt.counters.add(names.BYTES_READ, split.length)

    def _output_block_size(self) -> int:
        return min(2 * MIB, self._context.budget.batch_size())

    def _spill(self, attempt: Attempt, batch: Batch) -> Spill:
        size, framing = serialized_size(batch)
        attempt.counters.add(names.MAP_OUTPUT_BYTES, size)
        attempt.counters.add(names.MATERIALIZED_BYTES, 0 if self._combiner else size + framing)
        spilled = spill(batch.laid_out(self._map_separator), self._plan.sorting, self._context.budget.store)
        attempt.counters.add(names.SPILLED_RECORDS, batch.size if spilled.stored.path else 0)
        return spilled

    def _combine(self, launch: Launch, combiner: Program, partition: Partition) -> Partition:
        context, counters = self._context, launch.attempt.counters
        counters.add(names.COMBINE_INPUT_RECORDS, partition.records)
        merged = context.budget.merger(context.settings.slots).merge(partition.runs)
        stdin = (Chunk(each.pieces.lines.data) for each in merged)
        run = RunAsPrinted(self._plan.sorting, context.budget.store)
        with context.pipe(launch, combiner, stdin, self._plan.reduce_cut, self._output_block_size) as printed:
            for batch in _counted(printed, counters, names.COMBINE_OUTPUT_RECORDS):
                counters.add(names.MATERIALIZED_BYTES, sum(serialized_size(batch)))
                run.add(batch.laid_out(self._final_separator))
        if not run.in_order:
            context.listener.warning(
                "The combiner prints keys out of order, and Hadoop does not sort them again, so the reducer "
                "may meet a key more than once: print keys in the order they were read."
            )
        return run.finish()

    def _merged(self, attempt: Attempt, partition: Partition, merger: Merger) -> Iterator[Pieces]:
        last_key = None
        for pieces, groups in merger.merge(partition.runs):
            attempt.raise_if_stopped()
            attempt.counters.add(names.REDUCE_INPUT_GROUPS, groups - (pieces.keys.item(0) == last_key))
            last_key = pieces.keys.item(-1)
            yield pieces
            attempt.progress += len(pieces.lines.data)

    def _write_part(self, attempt: Attempt, batches: Iterator[Batch]) -> None:
        first = next(batches, None)
        if first is None and self._context.job.flags["lazyOutput"]:
            return
        folder = self._context.staging.attempt_folder(attempt.id)
        os.makedirs(folder, exist_ok=True)
        path = f"{folder}/part-{attempt.task.number:05d}{self._plan.output.suffix}"
        self._plan.output.write(path, itertools.chain([first] if first else [], batches))
        attempt.counters.add(names.BYTES_WRITTEN, os.path.getsize(path))


def _counted(batches: Iterable[Batch], counters: Counters, key: Key) -> Iterator[Batch]:
    for batch in batches:
        counters.add(key, batch.size)
        yield batch
