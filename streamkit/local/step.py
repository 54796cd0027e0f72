"""One Hadoop Streaming job, from its input patterns to its output folder."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from streamkit.errors import DataError
from streamkit.formats.codecs import is_splittable
from streamkit.formats.listing import list_inputs
from streamkit.formats.splits import Split, in_map_order
from streamkit.formats.traps import input_traps
from streamkit.job import counters as names
from streamkit.job.events import Failure, JobFailed, Kind, Listener, Outcome, Phase, StepResult
from streamkit.job.streaming import StreamingJob
from streamkit.job.traps import traps_of
from streamkit.local.attempt import Attempt, Task
from streamkit.local.cache import Cache
from streamkit.local.commit import Staging
from streamkit.local.context import Context
from streamkit.local.environment import Environment
from streamkit.local.liberties import Liberties
from streamkit.local.map_task import MapOutput, MapTask
from streamkit.local.plan import Plan
from streamkit.local.reaper import remove_tree
from streamkit.local.reduce_task import ReduceTask
from streamkit.local.resources import Resources
from streamkit.local.scheduler import Policy, Scheduler
from streamkit.local.settings import refuse_report_over
from streamkit.local.stderr import CounterLimits
from streamkit.shuffle.collect import Partition, Shuffled, concatenate
from streamkit.shuffle.order import EXPONENT

T = TypeVar("T")

_IDLE_SECONDS = 10
_WORTH_RELEASING = 16 << 20
_USUAL = Liberties()


def run_step(
    name: str, job: StreamingJob, resources: Resources, listener: Listener, liberties: Liberties = _USUAL
) -> StepResult:
    started = time.monotonic()
    with prepared_step(job, resources, listener, liberties) as (context, job_id, splits):
        step = _Step(StepResult(name), job_id, context, resources)
        for link in context.cache.fill(os.getcwd()) if context.cache.in_place else ():
            resources.scratch.note("link", link)
        listener.step_started(step.result)
        step.run([Task("map", number, split.size, split) for number, split in enumerate(splits)])
        context.staging.publish(job.conf.get_bool("mapreduce.fileoutputcommitter.marksuccessfuljobs", True))
    step.result.seconds = time.monotonic() - started
    return step.result


@contextmanager
def prepared_step(
    job: StreamingJob, resources: Resources, listener: Listener, liberties: Liberties = _USUAL
) -> Iterator[tuple[Context, str, list[Split]]]:
    """Give all that a step's tasks need, its job id and its splits."""

    def warn_of_keys(text: str, topic: str) -> None:
        if topic == EXPONENT and job.folder:
            raise DataError(text)
        listener.warning(text, topic)

    plan = Plan.of(job, warn_of_keys)
    job_id = resources.next_job_id()
    with ExitStack() as cleanup:
        staging = Staging(job, resources.scratch)
        cleanup.callback(staging.close)
        files = list_inputs(job.inputs, job.conf)
        refuse_report_over(job.conf, [file.path for file in files] + [entry.path for entry in job.files])
        splits = liberties.splits(files) if liberties.splits else in_map_order(plan.input.splits(files, job.conf))
        for text, topic in traps_of(job):
            listener.warning(text, topic)
        for text, topic in input_traps(files, job.conf, resources.workers.count):
            listener.warning(text, topic)
        cache = Cache(job, resources.scratch.path / job_id, listener.warning)
        cleanup.callback(remove_tree, str(cache.folder))
        context = Context(
            job,
            plan,
            resources.settings,
            resources.scratch,
            resources.budget,
            cache,
            Environment(job, job_id, len(splits), liberties.environment or os.environ),
            staging,
            listener,
            CounterLimits.read(job.conf, bool(job.reducers)),
            resources.logs,
            liberties,
        )
        yield context, job_id, splits


class _Step:
    def __init__(self, result: StepResult, job_id: str, context: Context, resources: Resources) -> None:
        self.result = result
        self.counters = result.counters
        self._name = result.name
        self._job_id = job_id
        self._context = context
        self._resources = resources
        self._map, self._reduce = MapTask(context), ReduceTask(context)

    def run(self, maps: list[Task]) -> None:
        reducers = self._context.job.reducers
        for key in _always_counted(bool(maps), bool(reducers)):
            self.counters.add(key, 0)
        started = time.monotonic()
        outputs = self._run_phase("map", maps, self._map.run)
        self._mention_idle_cores(maps, time.monotonic() - started)
        if not reducers:
            return
        if self._context.budget.store.bytes_stored > _WORTH_RELEASING:
            self._context.budget.release_unused()
        by_number = [outputs[number] for number in sorted(outputs)]
        partition = _partitions([by_number[n] for n in self._context.liberties.emission_order(len(by_number))])
        merger = self._context.budget.merger(self._resources.workers.at_once(reducers))
        reduces = [Task("reduce", number, partition(number).size) for number in range(reducers)]
        self._run_phase("reduce", reduces, lambda a: self._reduce.run(a, partition(a.task.number), merger))
        self.counters.add(names.SHUFFLE_BYTES, self.counters[names.MATERIALIZED_BYTES])

    def _run_phase(self, kind: Kind, tasks: list[Task], work: Callable[[Attempt], T]) -> dict[int, T]:
        context = self._context
        policy = Policy.read(context.job.conf, kind)
        scheduler = Scheduler(
            self._job_id, tasks, policy, self._resources.workers, work, self._ended, context.listener.attempt_failed
        )
        phase = Phase(kind, len(tasks), sum(task.size for task in tasks), scheduler.bytes_done, lambda: context.status)
        context.listener.phase_started(self._name, phase)
        try:
            results = scheduler.run()
        except JobFailed as error:
            if (evidence := context.evidence.get(error.failure.attempt)) and not context.liberties.is_trial:
                from streamkit.local.postmortem import examine

                examine(error.failure, evidence, context, lambda: self._resources.workers.is_cancelled)
            raise
        finally:
            context.listener.phase_finished(self._name, phase)
        if lost := scheduler.given_up:
            context.listener.warning(
                f"{len(lost)} of {len(tasks)} {kind} tasks failed and were tolerated, so the result lacks their "
                f"records, such as those of {lost[0]}."
            )
        return results

    def _ended(self, attempt: Attempt, outcome: Outcome, failure: Failure | None) -> None:
        kind, staging = attempt.task.kind, self._context.staging
        self.counters.add((names.JOB, f"Launched {kind} tasks"), 1)
        if outcome == "won":
            staging.accept(attempt.id)
            self.counters.add_all(attempt.counters)
            self._context.counter_limits.check(self.counters)
        else:
            staging.discard(attempt.id)
            self.counters.add((names.JOB, f"{outcome.capitalize()} {kind} tasks"), 1)
        self._context.logs.finish(attempt)
        self.result.attempts.append(attempt.record(outcome, failure))
        if failure:
            from streamkit.job.diagnosis import diagnose

            failure.attempt, failure.source, failure.log = attempt.id, str(attempt.task), attempt.log
            failure.step = self._name if self._context.job.folder else ""
            failure.stderr = attempt.stderr_tail.decode(errors="replace")
            failure.advice = diagnose(failure, self._context.job.files, self._context.job.folder)

    def _mention_idle_cores(self, maps: list[Task], seconds: float) -> None:
        workers = self._resources.workers.count
        can_split = any(task.split and is_splittable(task.split.file.path) for task in maps)
        if (
            len(maps) < workers
            and seconds > _IDLE_SECONDS
            and can_split
            and "mapreduce.job.maps" not in self._context.job.conf
        ):
            self._context.listener.warning(
                f"Only {len(maps)} of {workers} cores had a map to run: -D mapreduce.job.maps={workers} would use all."
            )


def _always_counted(has_maps: bool, has_reduces: bool) -> list[names.Key]:
    of_maps = [*names.MAP_COUNTERS, names.BYTES_READ] * has_maps
    return [*of_maps, names.BYTES_WRITTEN, *names.SHUFFLE_COUNTERS * has_reduces]


def _partitions(outputs: list[MapOutput]) -> Callable[[int], Partition]:
    """Among equal keys, a later map's records come first."""
    shuffled = Shuffled([spill for output in outputs for spill in output.spills])
    combined: dict[int, list[Partition]] = {}
    for output in reversed(outputs):
        for number, partition in output.combined.items():
            combined.setdefault(number, []).append(partition)
    return lambda number: concatenate([shuffled[number], *combined.get(number, [])])
