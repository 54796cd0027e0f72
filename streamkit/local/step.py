"""One Hadoop Streaming job on this machine, from its input patterns to its output folder."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from streamkit.columns.strings import Ints
from streamkit.diagnose.failures import diagnose
from streamkit.diagnose.map_count import heeds_maps, inspect_map_count
from streamkit.diagnose.observations import observer
from streamkit.diagnose.pitfalls import (
    advice_on_aggregate,
    inspect_contents,
    inspect_sizes,
    mention_added_tab,
    warn_of_job,
)
from streamkit.engine.plan import make_plan
from streamkit.engine.tasks import MapTask, PartWriter
from streamkit.events import Failure, JobFailed, Kind, Listener, Outcome, Phase, StepResult
from streamkit.formats.codecs.table import is_splittable
from streamkit.formats.splits import Split
from streamkit.hadoop import classes
from streamkit.hadoop import counters as names
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.paths import is_remote
from streamkit.hadoop.streaming import StreamingJob
from streamkit.hadoop.wording import setting
from streamkit.job.splitting import has_chosen_splits
from streamkit.local.reduce_phase import ReducePhase
from streamkit.local.resources import Resources, refuse_report_over
from streamkit.local.scheduler import Policy, Scheduler
from streamkit.local.skipping import Allowance, run_skipping
from streamkit.local.tracing import Tracer, is_wanted
from streamkit.process.attempt import Attempt, Task
from streamkit.process.cache import Cache
from streamkit.process.environment import Environment
from streamkit.process.launcher import Launcher
from streamkit.process.pipes import pipe_size
from streamkit.process.stderr import refuse_too_many_counters
from streamkit.reaper import remove_tree
from streamkit.storage.destination import Staging, destination_at, needed_here
from streamkit.storage.files import InputFile
from streamkit.storage.listing import list_inputs

T = TypeVar("T")

_IDLE_SECONDS = 10


class Liberties(NamedTuple):
    """Choices that Hadoop may make in any way. `check` varies them, and they enter the runner in `LocalStep` alone."""

    splits: Callable[[list[InputFile]], list[Split]] | None = None  # in map order
    environment: Mapping[str, str] | None = None  # in place of the caller's
    emission_order: Callable[[int], Ints] | None = None  # of that many records or maps; the shuffle reverses it
    combiner_runs: int = 1
    spare_reducers: int = 0  # how many of the job's reducers get no key
    portions: int = 0  # about how many to cut a partition into, as `per_key` may


def run_step(
    name: str,
    job: StreamingJob,
    resources: Resources,
    listener: Listener,
    job_folder: Path | None = None,
    allowance: Allowance | None = None,
) -> StepResult:
    """Run a localized job, and find out all that can be told about a failure."""
    with LocalStep(name, job, resources, listener, job_folder) as step:
        if allowance and step.result.step:  # The sampling for a total order keeps no rejects, so it counts apart.
            step.allowance = allowance
        try:
            with step.traced():
                return step.run()
        except JobFailed as error:
            from streamkit.local.postmortem import examine

            examine(error.failure, step)
            raise


class LocalStep:
    """A localized job, ready to run while its `with` block lasts. `job_folder` is given if it is a step of one."""

    def __init__(
        self,
        name: str,
        job: StreamingJob,
        resources: Resources,
        listener: Listener,
        job_folder: Path | None,
        liberties: Liberties | None = None,
    ) -> None:
        self.job, self.resources, self.listener, self.job_folder = job, resources, listener, job_folder
        self.id = resources.next_job_id()
        self._counting = threading.Lock()
        self._tracer: Tracer | None = None
        self.allowance = Allowance()
        self.shortened: set[str] = set()  # the attempts whose input had bad records taken out
        self.result, self._started = StepResult(name), time.monotonic()
        self.liberties = liberties = liberties or Liberties()
        plan = make_plan(job, resources.settings.max_record, observer(listener, refuses_loss=bool(job_folder)))
        self.plan = plan._replace(
            sorting=plan.sorting._replace(partitions=job.reducers - liberties.spare_reducers),
            combiner_runs=liberties.combiner_runs,
            emission_order=liberties.emission_order,
        )

    def __enter__(self) -> Self:
        job, conf, scratch, settings = self.job, self.job.conf, self.resources.scratch, self.resources.settings
        files, shipped = list_inputs(job.inputs, conf), [entry.path for entry in job.files + job.archives]
        destination = destination_at(job.output, conf, conf.overwrite, needed_here(shipped), files)
        refuse_report_over(conf, [file.path for file in files] + shipped)
        reader = self.plan.input
        choose_splits = self.liberties.splits or (lambda files: reader.order(reader.splits(files, conf)))
        self.splits = choose_splits(files)
        warn_of_job(job, self.listener, is_step=bool(self.job_folder))
        warn = observer(self.listener, refuses_loss=False)
        # A job folder's own input has been judged already, and a second look at a store would be slow.
        inspect_contents([file for file in files if not (self.job_folder and is_remote(file.path))], conf, warn)
        if not self.liberties.splits and not (self.job_folder and has_chosen_splits(conf)):
            inspect_map_count(self.splits, conf, warn)
        if job.input_format != classes.FILES_INPUT:
            inspect_sizes(files, settings.workers, warn)
        with ExitStack() as cleanup:
            self.staging = cleanup.enter_context(closing(Staging(destination, scratch.remove_at_exit)))
            cleanup.callback(remove_tree, str(scratch.path / self.id))
            self.launcher = Launcher(
                conf,
                Cache(job, scratch.path / self.id, self.job_folder, warn),
                Environment(job, self.id, len(self.splits), self.liberties.environment or os.environ),
                self.resources.starter,
                self.staging.attempt_folder,
                pipe_size(settings.slots),
                settings.max_record,
                self.listener,
                self.resources.logs.write,
            )
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    @contextmanager
    def traced(self) -> Iterator[None]:
        """Watch the records of what runs in this block, if the job's settings ask for that."""
        if not is_wanted(self.job.conf) or not self.result.step:
            yield
            return
        self._tracer, has_failed = Tracer(self.plan, self.result), True
        try:
            yield
            has_failed = False
        finally:
            self._tracer.finish(has_failed)

    def watch(self, attempt: Attempt) -> None:
        if self._tracer:
            self._tracer.watch(attempt)

    def run(self) -> StepResult:
        job, budget, counters, cache = self.job, self.resources.budget, self.result.counters, self.launcher.cache
        parts = PartWriter(
            self.plan, self.staging.create, budget.block_map(job.reducers or self.resources.workers.count)
        )
        task_for = partial(MapTask, launcher=self.launcher, budget=budget, parts=parts, maps=len(self.splits))
        map_task = task_for(self.plan)
        run_map = partial(run_skipping, self, map_task, task_for) if job.conf.skip_bad > 0 else map_task.run
        reduce_phase = ReducePhase(self, parts) if job.reducers else None  # A wrong reducer is refused before any map.
        for link in cache.fill(os.getcwd()) if cache.in_place else ():
            self.resources.scratch.note("link", link)
        self.listener.step_started(self.result)
        of_maps = (*names.MAP_COUNTERS, names.BYTES_READ) if self.splits else ()
        for key in (*of_maps, names.BYTES_WRITTEN, *(names.SHUFFLE_COUNTERS if job.reducers else ())):
            counters.add(key, 0)  # Hadoop prints these even if they stay 0.

        outputs = self.run_phase(
            "map", [Task("map", n, split.size, split) for n, split in enumerate(self.splits)], run_map
        )
        self._mention_idle_cores()
        if reduce_phase:
            with self._mentioning_tab(map_task.prints_bare_keys and not self.job_folder):
                reduce_phase.run([outputs[number] for number in sorted(outputs)])
            counters.add(names.SHUFFLE_BYTES, counters[names.MATERIALIZED_BYTES])
        self.staging.publish(job.conf.marks_success)
        self.result.seconds = time.monotonic() - self._started
        return self.result

    def run_phase(self, kind: Kind, tasks: list[Task], work: Callable[[Attempt], T]) -> dict[int, T]:
        policy, name = Policy.read(self.job.conf, kind), self.result.name

        def watched(attempt: Attempt) -> T:
            self.watch(attempt)
            return work(attempt)

        scheduler = Scheduler(
            self.id, tasks, policy, self.resources.workers, watched, self._ended, self.listener.attempt_failed
        )
        phase = Phase(kind, len(tasks), sum(task.size for task in tasks), scheduler.bytes_done, scheduler.status)
        self.listener.phase_started(name, phase)
        try:
            results = scheduler.run()
        finally:
            self.listener.phase_finished(name, phase)
        if lost := scheduler.given_up:
            self.plan.observe("tolerated failures", failed=len(lost), tasks=len(tasks), phase=kind, task=lost[0])
        return results

    def run_own_work(self, tasks: list[Task], work: Callable[[Attempt], T]) -> dict[int, T]:
        """Run work that has no script on the workers. It is not shown as attempts, and not retried."""
        policy = Policy(attempts=1, tolerated_percent=0, timeout=0, speculate=False)
        return Scheduler(self.id, tasks, policy, self.resources.workers, work).run()

    def commit(self, attempt: Attempt) -> None:
        self.staging.accept(attempt.id)
        if self._tracer:
            self._tracer.ended(attempt, "won")
        with self._counting:
            self.result.counters.add_all(attempt.counters)
            refuse_too_many_counters(self.result.counters, self.job.conf)

    def _ended(self, attempt: Attempt, outcome: Outcome, failure: Failure | None) -> None:
        with self._counting:
            for what in ["Launched"] if outcome == "won" else ["Launched", outcome.capitalize()]:
                self.result.counters.add((names.JOB, f"{what} {attempt.task.kind} tasks"), 1)
        if outcome == "won":
            self.commit(attempt)
        else:
            self.staging.discard(attempt.id)
            if self._tracer:
                self._tracer.ended(attempt, outcome)
        self.resources.logs.finish(attempt)
        self.result.attempts.append(attempt.record(outcome, failure))
        if failure:
            failure.attempt, failure.source, failure.log = attempt.id, str(attempt.task), attempt.log
            failure.step = self.result.name if self.job_folder else ""
            failure.stderr = attempt.stderr_tail.decode(errors="replace")
            diagnose(failure, self.job, self.job_folder)
            failure.advice = advice_on_aggregate(failure) or failure.advice

    @contextmanager
    def _mentioning_tab(self, is_added: bool) -> Iterator[None]:
        """Name the tab that Hadoop adds, if the reducers in this block fail or print nothing."""
        try:
            yield
        except JobFailed as error:
            if is_added:
                mention_added_tab(self.job, error.failure, self.plan.observe)
            raise
        if is_added and not self.result.counters.records_written:
            mention_added_tab(self.job, None, self.plan.observe)

    def _mention_idle_cores(self) -> None:
        maps, cores = len(self.splits), self.resources.workers.count
        is_slow = maps < cores and heeds_maps(self.job.conf) and time.monotonic() - self._started > _IDLE_SECONDS
        if is_slow and Conf.maps not in self.job.conf and any(is_splittable(split.file.path) for split in self.splits):
            self.plan.observe("idle cores", maps=maps, cores=cores, fix=setting(Conf.maps, cores))
