"""The reduce phase of a local step: a task for each partition, or with `per_key` for each portion of one."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from streamkit.columns.records import Batch
from streamkit.engine.portions import HeldBatch, cut_between_groups, first_lines
from streamkit.engine.tasks import MapOutput, PartWriter, ReduceTask, partitions_of
from streamkit.errors import StreamkitError
from streamkit.events import JobFailed
from streamkit.hadoop.classes import is_script
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.streaming import StreamingJob
from streamkit.local.scheduler import Policy
from streamkit.local.trial_runs import joined, run_on_samples
from streamkit.process.attempt import Attempt, Task
from streamkit.report.summary import skewed_reducer
from streamkit.shuffle.collect import Partition
from streamkit.shuffle.runs import Pieces
from streamkit.storage.layout import REJECTS
from streamkit.units import KIB, MIB

if TYPE_CHECKING:
    from streamkit.local.step import LocalStep

_SMALLEST_PORTION = 256 * KIB
_PORTIONS_PER_WORKER = 4  # With several each, the workers end at about the same time.
_PORTIONS_TRIED = 4
_IDLE_SECONDS = 3
_WORTH_RELEASING = 16 * MIB


class WritesOwnFiles(StreamkitError):
    def __init__(self) -> None:
        super().__init__(
            "The reducer writes files of its own to the output, and under `per_key` its copies would "
            "overwrite one another's. Take `per_key` out."
        )


def can_be_cut(job: StreamingJob) -> bool:
    """A tolerated failure must lose a whole partition, as on Hadoop. In local mode, tasks share a folder."""
    is_strict = not Policy.read(job.conf, "reduce").tolerated_percent
    return is_strict and is_script(job.mapper) and is_script(job.reducer) and not job.conf.is_local_mode


class ReducePhase:
    def __init__(self, step: "LocalStep", parts: PartWriter) -> None:
        self._step, self._parts = step, parts
        self._budget, self._workers = step.resources.budget, step.resources.workers
        self._task = ReduceTask(step.plan, step.launcher, self._budget)
        self._merger = self._budget.merger(self._workers.at_once(step.job.reducers))

    def run(self, outputs: list[MapOutput]) -> None:
        if self._budget.store.bytes_stored > _WORTH_RELEASING:
            self._budget.release_unused()
        if emission_order := self._step.plan.emission_order:
            outputs = [outputs[number] for number in emission_order(len(outputs))]
        self._partition = partitions_of(outputs)
        self._tasks = [Task("reduce", n, self._partition(n).size) for n in range(self._step.job.reducers)]
        self._task.skewed = skewed_reducer([task.size for task in self._tasks])
        if (size := self._portion_size()) and self._passes_trial(portions := self._cut(size)):
            return self._run_in_portions(portions)

        def reduce(attempt: Attempt) -> None:
            self._task.run(attempt, self._partition(attempt.task.number), self._merger, self._parts.write)

        self._step.run_phase("reduce", self._tasks, reduce)
        self._mention_idle_cores()

    def _portion_size(self) -> int:
        """Return 0 unless the step allows portions, and a partition would keep the other workers waiting."""
        total, largest = sum(task.size for task in self._tasks), max(task.size for task in self._tasks)
        if not can_be_cut(self._step.job) or self._step.job.conf.keep_phases:
            return 0
        if forced := self._step.liberties.portions:
            return largest // forced + 1
        share = total // self._workers.count
        size = max(share // _PORTIONS_PER_WORKER, _SMALLEST_PORTION)
        return size if self._step.job.conf.per_key and largest > share + size else 0

    def _cut(self, size: int) -> dict[int, list[Partition]]:
        """Return each partition's portions."""
        step, store = self._step, self._budget.store

        def cut(attempt: Attempt) -> list[Partition]:
            def merged() -> Iterator[Pieces]:
                for pieces, _ in self._merger.merge(whole.runs):
                    attempt.raise_if_stopped()
                    yield pieces

            whole = self._partition(attempt.task.number)
            return cut_between_groups(merged(), step.job.conf, size, store) if whole.size > size else [whole]

        return step.run_own_work(self._tasks, cut)

    def _passes_trial(self, by_partition: dict[int, list[Partition]]) -> bool:
        """Reduce the starts of some portions together and apart. A difference shows that `per_key` is not true."""
        number, portions = max(sorted(by_partition.items()), key=lambda item: len(item[1]))
        if self._step.liberties.portions or len(portions) < 2:
            return True
        starts = [first_lines(portion) for portion in portions[-_PORTIONS_TRIED:]]
        samples = [b"".join(starts), *starts]
        tasks = [Task("reduce", n, len(sample), portion_of=number) for n, sample in enumerate(samples)]
        try:
            together, *apart = run_on_samples(self._step, tasks, samples)
        except JobFailed:  # A sample may end within a group, so a failure shows nothing.
            return True
        agree = together == joined(apart)
        if not agree:
            self._step.plan.observe("not per key", step=self._step.result.name)
        return agree

    def _run_in_portions(self, by_partition: dict[int, list[Partition]]) -> None:
        step, store = self._step, self._budget.store
        step.result.is_in_portions = True
        portions = [(n, each) for n, some in sorted(by_partition.items()) for each in some]
        tasks = [Task("reduce", n, each.size, portion_of=whole) for n, (whole, each) in enumerate(portions)]
        merger = self._budget.merger(self._workers.at_once(len(tasks)))

        def hold(attempt: Attempt, batches: Iterator[Batch]) -> list[HeldBatch]:
            held = [HeldBatch.of(batch, store) for batch in batches]
            if set(os.listdir(step.staging.attempt_folder(attempt.id))) - {REJECTS}:
                raise WritesOwnFiles
            return held

        def reduce(attempt: Attempt) -> list[HeldBatch]:
            return self._task.run(attempt, portions[attempt.task.number][1], merger, hold)

        # The largest go first, so that a hot key does not run alone at the end.
        printed = step.run_phase("reduce", sorted(tasks, key=lambda task: -task.size), reduce)
        outputs: list[list[HeldBatch]] = [[] for _ in self._tasks]
        for task in tasks:
            outputs[task.partition] += printed[task.number]

        def join(attempt: Attempt) -> None:
            step.watch(attempt)
            self._parts.write(attempt, map(HeldBatch.load, outputs[attempt.task.number]))
            step.commit(attempt)

        step.run_own_work(self._tasks, join)

    def _mention_idle_cores(self) -> None:
        step = self._step
        attempts = [attempt for attempt in step.result.attempts if attempt.kind == "reduce"]
        *others, last = sorted(attempts, key=lambda attempt: attempt.ended)
        seconds = last.ended - max(last.started, *(attempt.ended for attempt in others), 0)
        could_gain = can_be_cut(self._step.job) and self._workers.count > 1 and last.size > 2 * _SMALLEST_PORTION
        if seconds > _IDLE_SECONDS and could_gain and step.job_folder and Conf.per_key not in step.job.conf:
            step.plan.observe("lone reducer", seconds=round(seconds), step=step.result.name)
