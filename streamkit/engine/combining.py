"""Running the combiner on one map's sorted output.

Hadoop starts it once for each partition. Where that would be many starts, one process takes all of a map's
partitions in turn, once a map has been combined both ways with the same result. Each later map must still print
exactly the keys that it read, since a combiner that keeps only its best keys may have kept all of a small map's.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from streamkit.columns.java_text import Hashes, text_hashes
from streamkit.columns.records import Batch
from streamkit.columns.writables import NULL
from streamkit.engine.plan import Plan
from streamkit.engine.stages import ReduceStage, counted
from streamkit.hadoop import counters as names
from streamkit.hadoop.classes import is_script
from streamkit.hadoop.counters import Counters
from streamkit.process.attempt import Attempt, AttemptFailed
from streamkit.process.launcher import Launcher
from streamkit.process.starter import Launch
from streamkit.shuffle.budget import Budget
from streamkit.shuffle.collect import Partition, RunAsPrinted, Sorting
from streamkit.shuffle.runs import Pieces
from streamkit.shuffle.statistics import serialized_size

Partitions = dict[int, Partition]  # those that have records, by number

_MAPS_CHECKED = 2  # Two maps are enough to show a combiner that changes keys.
_MANY_STARTS = 64
_FEW_PARTITIONS = 3


class Combining:
    def __init__(self, plan: Plan, launcher: Launcher, budget: Budget, maps: int) -> None:
        self._plan, self._budget, self._output_folder = plan, budget, launcher.output_folder
        self._stage = ReduceStage("combiner", plan, launcher, budget)
        # Keys that are whole lines change by nature.
        self._has_stable_keys = is_script(plan.job.combiner) and plan.map_types.value is not NULL
        is_worth_trying = maps > _MAPS_CHECKED and maps * plan.job.reducers > _MANY_STARTS and plan.combiner_runs == 1
        is_worth_trying &= not launcher.starter.debugger  # The trial would stop at each breakpoint twice.
        # Whether one process may take all of a map's partitions. It is None until a map has shown that.
        self._may_share: bool | None = None if is_worth_trying and self._has_stable_keys else False

    def run(self, launch: Launch, partitions: Partitions) -> Partitions:
        attempt, before, shared = launch.attempt, Counters(), None
        if self._may_share is not False and len(partitions) > _FEW_PARTITIONS:
            before.add_all(attempt.counters)
            files_before = self._added_files(attempt)
            shared = self._in_one_process(launch, partitions)
            if shared is not None and self._may_share:
                return shared
            of_shared, attempt.counters = attempt.counters, before
            for path in self._added_files(attempt) - files_before:
                path.unlink()  # The run does not count, so neither do its rejects.
            if shared is None:
                self._may_share = False
        separate = {number: self._in_own_processes(launch, partition) for number, partition in partitions.items()}
        if shared is not None:
            agree = _digests(shared) == _digests(separate) and of_shared.of_scripts() == attempt.counters.of_scripts()
            self._may_share = agree and self._may_share is not False
        return separate

    def _added_files(self, attempt: Attempt) -> set[Path]:
        return {path for path in Path(self._output_folder(attempt.id)).rglob("*") if path.is_file()}

    def _in_own_processes(self, launch: Launch, partition: Partition) -> Partition:
        plan = self._plan
        for _ in range(1, plan.combiner_runs):
            partition = self._combine(launch, partition, plan.combine_separator)
        return self._combine(launch, partition, plan.reduce_separator) if partition.records else partition

    def _combine(self, launch: Launch, partition: Partition, separator: bytes) -> Partition:
        keys = _Keys(is_kept=self._has_stable_keys and launch.attempt.task.number < _MAPS_CHECKED)
        run = RunAsPrinted(self._plan.sorting, self._budget.store)
        with self._printed(launch, [partition], keys) as printed:
            for batch in printed:
                run.add(batch.laid_out(separator))
        if not keys.are_unchanged():
            self._plan.observe("combiner changes keys")
        if not run.in_order:
            self._plan.observe("combiner reorders keys")
        return run.finish()

    def _in_one_process(self, launch: Launch, partitions: Partitions) -> Partitions | None:
        """Give each printed record to its key's partition. Return None unless every key came back, in order."""
        sorting, keys = self._plan.sorting, _Keys(is_kept=True)
        runs: dict[int, RunAsPrinted] = defaultdict(lambda: RunAsPrinted(sorting, self._budget.store))
        try:
            with self._printed(launch, list(partitions.values()), keys) as printed:
                for batch in printed:
                    for number, records in _by_partition(batch, sorting):
                        runs[number].add(records.laid_out(self._plan.reduce_separator))
        except AttemptFailed:
            launch.attempt.raise_if_stopped()
            return None
        is_sound = keys.are_the_same() and all(run.in_order for run in runs.values())
        return {number: run.finish() for number, run in runs.items()} if is_sound else None

    @contextmanager
    def _printed(self, launch: Launch, partitions: list[Partition], keys: "_Keys") -> Iterator[Iterator[Batch]]:
        def merged(_: Attempt) -> Iterator[Pieces]:
            for partition in partitions:
                for pieces, _groups in self._budget.merger(self._budget.slots).merge(partition.runs):
                    if keys.is_kept:
                        keys.read.append(text_hashes(pieces.keys))
                    yield pieces

        def measured(batch: Batch) -> Batch:
            self._plan.require_map_types(batch, "combiner")
            launch.attempt.counters.add(names.MATERIALIZED_BYTES, sum(serialized_size(batch)))
            if keys.is_kept:
                keys.printed.append(text_hashes(batch.keys))
            return batch

        with self._stage.run(launch, merged) as printed:
            yield map(measured, counted(printed, launch.attempt.counters, names.COMBINE_OUTPUT_RECORDS))


def _by_partition(batch: Batch, sorting: Sorting) -> Iterator[tuple[int, Batch]]:
    targets = sorting.partitioner(batch.keys, sorting.partitions)
    rows = targets.argsort(kind="stable")
    for some in np.split(rows, np.flatnonzero(np.diff(targets.take(rows))) + 1):
        yield int(targets[some[0]]), batch.take(some)


class _Keys:
    """The hashes of the keys that a combiner read and printed."""

    def __init__(self, is_kept: bool) -> None:
        self.is_kept = is_kept
        self.read: list[Hashes] = []
        self.printed: list[Hashes] = []

    def are_unchanged(self) -> bool:
        return _are_among(self.printed, self.read)

    def are_the_same(self) -> bool:
        return self.are_unchanged() and _are_among(self.read, self.printed)


def _are_among(some: list[Hashes], others: list[Hashes]) -> bool:
    if not some or not others:
        return not some
    wanted, known = np.concatenate(some), np.sort(np.concatenate(others))
    return bool((known.take(known.searchsorted(wanted), mode="clip") == wanted).all())


def _digests(partitions: Partitions) -> dict[int, int]:
    digests: dict[int, int] = defaultdict(int)
    for number, partition in partitions.items():
        for stored, first, stop in (segment for run in partition.runs for segment in run):
            digests[number] = zlib.crc32(stored.load(first, stop).lines.data.data, digests[number])
    return digests
