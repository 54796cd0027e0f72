"""The work of one attempt: a map reads, maps, sorts and combines; a reduce merges, reduces and writes."""

import itertools
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import BinaryIO, NamedTuple, TypeVar

from streamkit.columns.records import Batch
from streamkit.columns.strings import Bytes
from streamkit.engine.combining import Combining
from streamkit.engine.plan import Plan, grouping_keys
from streamkit.engine.stages import COMBINER_OUTPUT, MAP_OUTPUT, OUTPUT, REDUCER_INPUT, MapStage, ReduceStage, counted
from streamkit.formats.text import text_lines
from streamkit.hadoop import classes
from streamkit.hadoop import counters as names
from streamkit.process.attempt import Attempt
from streamkit.process.launcher import Launcher
from streamkit.shuffle.budget import Budget
from streamkit.shuffle.collect import Partition, Shuffled, Spill, concatenate, spill
from streamkit.shuffle.merge import Merger
from streamkit.shuffle.pipeline import BlockMap
from streamkit.shuffle.runs import Pieces
from streamkit.shuffle.statistics import HotKeys, serialized_size

T = TypeVar("T")


class PartWriter(NamedTuple):
    plan: Plan
    create: Callable[[str, str], AbstractContextManager[BinaryIO]]  # given an attempt's id and a file's name
    block_map: BlockMap

    def write(self, attempt: Attempt, batches: Iterator[Batch]) -> None:
        job, output = self.plan.job, self.plan.output
        if tap := attempt.tap:
            batches = self._tapped(batches, tap)
        if job.output_format == classes.NULL_OUTPUT:
            deque(batches, maxlen=0)
            return
        first = list(itertools.islice(batches, 1))
        if first or not (job.lazy_output or job.output_format == classes.MULTIPLE_TEXT_OUTPUT):
            with self.create(attempt.id, f"{job.conf.part_stem}-{attempt.task.number:05d}{output.suffix}") as file:
                output.write(file, itertools.chain(first, batches), self.block_map)
                attempt.counters.add(names.BYTES_WRITTEN, file.tell())

    def _tapped(self, batches: Iterator[Batch], tap: Callable[[str, Bytes], None]) -> Iterator[Batch]:
        for batch in batches:
            tap(OUTPUT, text_lines(batch, self.plan.output.separator or b"\t").data)
            yield batch


_PART_END_BYTES = 6  # Hadoop closes each partition of a map's output with a marker and a checksum.


class MapOutput(NamedTuple):
    spills: list[Spill]
    combined: dict[int, Partition]  # in place of the spills, if there is a combiner


def partitions_of(outputs: list[MapOutput]) -> Callable[[int], Partition]:
    """Return a function that gives each reducer's input. Among equal keys, a later map's records come first."""
    shuffled = Shuffled([spill for output in outputs for spill in output.spills])
    combined: dict[int, list[Partition]] = {}
    for output in reversed(outputs):
        for number, partition in output.combined.items():
            combined.setdefault(number, []).append(partition)
    return lambda number: concatenate([shuffled[number], *combined.get(number, [])])


class MapTask:
    def __init__(self, plan: Plan, launcher: Launcher, budget: Budget, parts: PartWriter, maps: int) -> None:
        self._plan, self._launcher, self._budget, self._parts = plan, launcher, budget, parts
        self._mapper = MapStage(plan, launcher, budget)
        self._combiner = Combining(plan, launcher, budget, maps) if plan.job.combiner else None
        self._separator = plan.combine_separator if plan.job.combiner else plan.reduce_separator
        self._has_bare_keys = self._has_values = False

    @property
    def prints_bare_keys(self) -> bool:
        """Whether the mapper's lines have had no separator so far."""
        return self._has_bare_keys and not self._has_values

    def run(self, attempt: Attempt) -> MapOutput:
        reducers, combiner = self._plan.job.reducers, self._combiner
        with self._launcher.launch(attempt) as launch:
            with self._mapper.run(launch, self._separator or b"\t") as printed:
                batches = counted(printed, attempt.counters, names.MAP_OUTPUT_RECORDS)
                if not reducers:
                    self._parts.write(attempt, batches)
                    return MapOutput([], {})
                spills = [self._spill(attempt, self._measured(attempt, batch)) for batch in batches]
            attempt.counters.add(names.MATERIALIZED_BYTES, _PART_END_BYTES * reducers)
            if not combiner:
                return MapOutput(spills, {})
            attempt.counters.add(names.COMBINE_INPUT_RECORDS, attempt.counters[names.MAP_OUTPUT_RECORDS])
            shuffled = Shuffled(spills)
            combined = combiner.run(launch, {number: shuffled[number] for number in shuffled.non_empty()})
        if attempt.tap:
            for partition in combined.values():
                for stored, first, stop in (segment for run in partition.runs for segment in run):
                    attempt.tap(COMBINER_OUTPUT, stored.load(first, stop).lines.data)
        return MapOutput([], combined)

    def _measured(self, attempt: Attempt, batch: Batch) -> Batch:
        self._plan.require_map_types(batch, "mapper")
        if not batch.ragged or self._has_values or batch.value_lengths.any():
            self._has_values = True
        else:
            self._has_bare_keys = True
        if attempt.tap:
            attempt.tap(MAP_OUTPUT, batch.lines.data)
        size, framing = serialized_size(batch)
        attempt.counters.add(names.MAP_OUTPUT_BYTES, size)
        attempt.counters.add(names.MATERIALIZED_BYTES, 0 if self._combiner else size + framing)
        return batch

    def _spill(self, attempt: Attempt, batch: Batch) -> Spill:
        if self._plan.emission_order:
            batch = batch.take(self._plan.emission_order(batch.size))
        spilled = spill(batch.laid_out(self._separator), self._plan.sorting, self._budget.store)
        attempt.counters.add(names.SPILLED_RECORDS, batch.size if spilled.stored.path else 0)
        return spilled


class ReduceTask:
    def __init__(self, plan: Plan, launcher: Launcher, budget: Budget) -> None:
        self._plan, self._launcher = plan, launcher
        self.skewed: int | None = None  # a partition whose hot keys are wanted even without a report
        self._reducer = ReduceStage("reducer", plan, launcher, budget) if plan.job.reducer else None

    def run(
        self, attempt: Attempt, partition: Partition, merger: Merger, write: Callable[[Attempt, Iterator[Batch]], T]
    ) -> T:
        plan, counters = self._plan, attempt.counters
        counters.add(names.REDUCE_INPUT_RECORDS, partition.records)
        merged = partial(self._merged, partition, merger)
        if not self._reducer:
            counters.add(names.REDUCE_OUTPUT_RECORDS, partition.records)
            return write(attempt, (pieces.batch(plan.reduce_separator, plan.map_types) for pieces in merged(attempt)))
        with self._launcher.launch(attempt) as launch, self._reducer.run(launch, merged) as printed:
            # Hadoop runs a script that has no input, but drops its output and its counters.
            kept = (batch for batch in printed if partition.records)
            written = write(attempt, counted(kept, counters, names.REDUCE_OUTPUT_RECORDS))
        if not partition.records:
            counters.drop_those_of_scripts()
        return written

    def _merged(self, partition: Partition, merger: Merger, attempt: Attempt) -> Iterator[Pieces]:
        last_key, hot_keys = None, HotKeys()
        for pieces, groups in merger.merge(partition.runs):
            attempt.raise_if_stopped()
            attempt.counters.add(names.REDUCE_INPUT_GROUPS, groups - (pieces.keys.item(0) == last_key))
            last_key = pieces.keys.item(-1)
            if attempt.tap:
                attempt.tap(REDUCER_INPUT, pieces.lines.data)
            if self._launcher.listener.wants_hot_keys or attempt.task.partition == self.skewed:
                hot_keys.add(pieces.lines, grouping_keys(self._plan.job.conf, pieces))
                attempt.hot_keys = hot_keys.hottest()
            yield pieces
            attempt.progress += len(pieces.lines.data)
