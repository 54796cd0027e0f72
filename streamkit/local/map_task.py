"""The work of a map attempt: map, sort and combine."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from streamkit.errors import DataError
from streamkit.formats.writables import NULL
from streamkit.formats.writing import Written
from streamkit.job import counters as names
from streamkit.job.traps import COMBINER_KEYS
from streamkit.local.attempt import Attempt
from streamkit.local.context import Context
from streamkit.local.parts import counted, write_part
from streamkit.local.script import Launch
from streamkit.local.stages import MapStage, ReduceStage
from streamkit.shuffle.batch import Batch
from streamkit.shuffle.collect import Partition, RunAsPrinted, Shuffled, Spill, spill
from streamkit.shuffle.partition import Hashes, text_hashes
from streamkit.shuffle.runs import Pieces
from streamkit.shuffle.sizes import serialized_size

_PART_END_BYTES = 6  # Hadoop closes each partition of a map's output with a marker and a checksum
_MAPS_CHECKED = 2  # enough to show a combiner that changes keys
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


class MapTask:
    def __init__(self, context: Context) -> None:
        job, plan = context.job, context.plan
        self._context = context
        self._sorting = plan.sorting._replace(partitions=job.reducers - context.liberties.spare_reducers)
        self._mapper = MapStage(context)
        self._combiner = (
            ReduceStage(context, "combiner", job.combiner, plan.combine_separator) if job.combiner else None
        )
        self._separator = plan.combine_separator if job.combiner else plan.reduce_separator

    def run(self, attempt: Attempt) -> MapOutput:
        context, combiner = self._context, self._combiner
        with context.launch(attempt) as launch:
            with self._mapper.run(launch, self._separator or b"\t") as printed:
                written = counted(printed, attempt.counters, names.MAP_OUTPUT_RECORDS)
                if not context.job.reducers:
                    write_part(context, attempt, written)
                    return MapOutput([], {})
                batches = (self._measured(attempt, self._as_declared(each, "mapper")) for each in written)
                spills = [
                    self._spill(attempt, batch) for batch in (combiner.condense(batches) if combiner else batches)
                ]
            attempt.counters.add(names.MATERIALIZED_BYTES, _PART_END_BYTES * context.job.reducers)
            if not combiner:
                return MapOutput(spills, {})
            attempt.counters.add(names.COMBINE_INPUT_RECORDS, attempt.counters[names.MAP_OUTPUT_RECORDS])
            shuffled = Shuffled(spills)
            return MapOutput([], {n: self._combined(launch, combiner, shuffled[n]) for n in shuffled.non_empty()})

    def _as_declared(self, written: Written, role: str) -> Batch:
        (key, value), declared = written.types, self._context.plan.map_types
        if written.types != declared:
            raise DataError(
                f"The {role} gives {key} and {value}, where Hadoop expects {declared.key} and {declared.value}: add "
                f"-D mapreduce.map.output.key.class={key.name} -D mapreduce.map.output.value.class={value.name}, "
                "or use -mapper cat."
            )
        return written.batch

    def _measured(self, attempt: Attempt, batch: Batch) -> Batch:
        size, framing = serialized_size(batch)
        attempt.counters.add(names.MAP_OUTPUT_BYTES, size)
        attempt.counters.add(names.MATERIALIZED_BYTES, 0 if self._combiner else size + framing)
        return batch

    def _spill(self, attempt: Attempt, batch: Batch) -> Spill:
        batch = self._context.liberties.arranged(batch).laid_out(self._separator)
        spilled = spill(batch, self._sorting, self._context.budget.store)
        attempt.counters.add(names.SPILLED_RECORDS, batch.size if spilled.stored.path else 0)
        return spilled

    def _combined(self, launch: Launch, combiner: ReduceStage, partition: Partition) -> Partition:
        for _ in range(1, self._context.liberties.combiner_runs):
            partition = self._combine(launch, combiner, partition, combiner.separator)
        final_separator = self._context.plan.reduce_separator
        return self._combine(launch, combiner, partition, final_separator) if partition.records else partition

    def _combine(self, launch: Launch, combiner: ReduceStage, partition: Partition, separator: bytes) -> Partition:
        context, counters = self._context, launch.attempt.counters
        # Keys that are whole lines change by nature.
        checks_keys = (
            combiner.is_script
            and launch.attempt.task.number < _MAPS_CHECKED
            and context.plan.map_types.value is not NULL
        )
        read_keys: list[Hashes] = []
        printed_keys: list[Hashes] = []

        def merged(_: Attempt) -> Iterator[Pieces]:
            for pieces, _groups in context.budget.merger(context.settings.slots).merge(partition.runs):
                if checks_keys:
                    read_keys.append(text_hashes(pieces.keys))
                yield pieces

        run = RunAsPrinted(self._sorting, context.budget.store)
        with combiner.run(launch, merged) as printed:
            for written in counted(printed, counters, names.COMBINE_OUTPUT_RECORDS):
                batch = self._as_declared(written, "combiner")
                counters.add(names.MATERIALIZED_BYTES, sum(serialized_size(batch)))
                run.add(batch.laid_out(separator))
                if checks_keys and not printed_keys:
                    printed_keys.append(text_hashes(batch.keys.pick(slice(10_000))))
        if printed_keys and not _all_among(printed_keys[0], np.concatenate(read_keys)):
            context.listener.warning(_CHANGED_KEYS, COMBINER_KEYS)
        if not run.in_order:
            context.listener.warning(_UNORDERED_KEYS, COMBINER_KEYS)
        return run.finish()


def _all_among(hashes: Hashes, others: Hashes) -> bool:
    others.sort()
    return bool((others.take(others.searchsorted(hashes), mode="clip") == hashes).all())
