"""The order of a job's steps and the rounds of its loops, for any backend."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from streamkit.diagnose.observations import observer
from streamkit.errors import StreamkitError, did_you_mean
from streamkit.events import Listener, StepResult
from streamkit.hadoop.counters import Counters, Key
from streamkit.hadoop.paths import escape_glob
from streamkit.hadoop.streaming import StreamingJob
from streamkit.job.model import Bound, Job, Options, Step
from streamkit.job.output_by import in_folders
from streamkit.job.splitting import with_splits
from streamkit.job.steps import job_wide_conf, step_properties, streaming_job
from streamkit.job.total_order import cut_at_samples, sampling_job
from streamkit.storage.files import Files, InputFile
from streamkit.storage.layout import REJECTS
from streamkit.workflow.rejects import REJECTED, SKIPPED, Rejects, join_local_files, set_aside

_MOST_STEPS_AT_ONCE = 8


class Backend(ABC):
    """A place where steps run."""

    files: Files  # where they read and write

    @abstractmethod
    def run(self, name: str, job: StreamingJob, listener: Listener) -> StepResult:
        """Run one job to its end. Several threads may do so at once."""

    def list_inputs(self, patterns: Sequence[str]) -> list[InputFile] | None:
        """Return the files that match, or None if they are not there yet, as in a dry run."""
        return self.files.list_inputs(patterns)

    def may_cut(self, job: StreamingJob) -> bool:
        """Try the mapper, and say whether the job's splits leave what it prints the same."""
        return True

    def join_files(self, folder: str, target: str) -> None:
        """Write all the files of a folder, in the order of their names, as one new file."""
        join_local_files(folder, target)

    def laid_out(self, job: StreamingJob, step: Step, options: Options) -> StreamingJob:
        """Return the job as `run` should get it, with the step's `output_by` applied."""
        return in_folders(job, step, options)

    def cancel(self) -> None:  # noqa: B027
        """Make every running and later `run` end soon."""


@dataclass
class Progress:
    """How far a step has come."""

    rounds: int = 0
    output: str = ""  # of the last round
    counters: Counters = field(default_factory=Counters)  # of the last round
    until_reported: bool = False
    is_done: bool = False
    rejects: tuple[Rejects, ...] = ()  # of each round that had any


@dataclass
class Flow:
    job: Job
    options: Options
    inputs: Sequence[str]  # patterns
    work: str  # the folder in which every step writes
    backend: Backend
    listener: Listener
    progress: dict[str, Progress] = field(default_factory=dict)
    results: list[StepResult] = field(default_factory=list)  # of every round that ran, as they ended
    _first_seen: dict[str, object] = field(default_factory=dict)  # each input's identity, by path

    def run(self) -> str:
        """Run all that `progress` does not have yet, and return the last step's output."""
        waiting = list(self.job.steps)
        running: set[Future[None]] = set()
        with ThreadPoolExecutor(_MOST_STEPS_AT_ONCE) as threads:
            try:
                while waiting or running:
                    for step in [step for step in waiting if all(map(self.is_done, step.needs))]:
                        waiting.remove(step)
                        running.add(threads.submit(self._run_step, step))
                    finished, running = wait(running, return_when=FIRST_COMPLETED)
                    for future in finished:
                        future.result()
            except BaseException:
                self.backend.cancel()
                raise
        output = self.progress[self.job.steps[-1].name].output
        self._gather_rejects(f"{output}/{REJECTS}")
        return output

    @property
    def rejects(self) -> list[Rejects]:
        return [each for progress in list(self.progress.values()) for each in progress.rejects]

    def _gather_rejects(self, folder: str) -> None:
        if not self.rejects:
            return
        # The backend has counted this run's skipped records, but not those of the steps that --resume kept.
        skipped, most = sum(each.skipped for each in self.rejects), job_wide_conf(self.job, self.options).skip_bad
        if skipped > max(most, 0):
            raise StreamkitError(f"With its kept steps, the job skipped {skipped} records. --skip-bad allows {most}.")
        self.backend.files.remove(folder)  # A kept result may have them already.
        for each in self.rejects:
            self.backend.join_files(each.folder, f"{folder}/{each.file_name}")

    def _next_round(self, step: Step, progress: Progress, output: str) -> StreamingJob:
        inputs, side = step.sources(self.inputs, {name: self.progress[name].output for name in step.needs})
        if progress.rounds and step.feedback:
            side[step.feedback] = progress.output
        elif progress.rounds:
            inputs[0] = [escape_glob(progress.output)]
        patterns = [pattern for some in inputs for pattern in some]
        properties = step_properties(self.job, step, self.options, self._carried(step, progress))
        job = streaming_job(self.job, step, self.options, properties, patterns, side, output)
        files = self.backend.list_inputs(patterns)
        self._refuse_changed(files or [])

        def may_cut(cut: StreamingJob) -> bool:
            if not (is_safe := self.backend.may_cut(cut)):
                self._observe("failed trial", step=step.name)
            return is_safe

        if step.split is False and files and len(files) < job.conf.maps:
            self._observe("maps of whole files", asked=job.conf.maps, step=step.name)
        return with_splits(job, step, files, self.options.on_cluster, may_cut)

    def _refuse_changed(self, files: list[InputFile]) -> None:
        """All the steps and rounds that read a file must read the same one."""
        for file in files:
            if self._first_seen.setdefault(file.path, file.identity) != file.identity:
                raise StreamkitError(f"The input {file.path} changed while the job ran. Run it again, or on a copy.")

    def is_done(self, name: str) -> bool:
        return name in self.progress and self.progress[name].is_done

    def _run_step(self, step: Step) -> None:
        progress = self.progress.setdefault(step.name, Progress())
        while not progress.is_done:
            number = progress.rounds + 1
            name = f"{step.name}, round {number}" if step.is_loop else step.name
            output = f"{self.work}/{step.name}.{number}" if step.is_loop else f"{self.work}/{step.name}"
            result = self._run_round(step, name, self._next_round(step, progress, output))
            self.results.append(result)
            for bound in step.require:
                _require(bound, name, result.counters)
            if number == 1:
                self._mention_unreported(step, result.counters)
            reported = progress.until_reported or bool(step.until and step.until.counter in result.counters)
            is_done = self._has_converged(step, result, reported) or number >= step.rounds
            rejects = progress.rejects
            if result.counters[REJECTED] or result.counters[SKIPPED]:
                rejects += (set_aside(self.backend.files, output, result.counters),)
            previous, progress = progress, Progress(number, output, result.counters, reported, is_done, rejects)
            self.progress[step.name] = progress
            if previous.output.startswith(f"{self.work}/"):  # A round that was kept for --resume stays.
                self.backend.files.remove(previous.output)

    def _run_round(self, step: Step, name: str, job: StreamingJob) -> StepResult:
        if not step.total_order or job.reducers <= 1:
            return self.backend.run(name, self.backend.laid_out(job, step, self.options), self.listener)
        samples = f"{job.output}.cuts"
        sampled = self.backend.run(f"{name}, sampling", sampling_job(job, self.options, samples), self.listener)
        cut = cut_at_samples(job, samples, sampled.counters)
        result = self.backend.run(name, self.backend.laid_out(cut, step, self.options), self.listener)
        result.seconds += sampled.seconds
        return result

    def _observe(self, kind: str, **facts: object) -> None:
        observer(self.listener, refuses_loss=True)(kind, **facts)

    def _mention_unreported(self, step: Step, own: Counters) -> None:
        known = Counters()
        for counters in (own, *(self.progress[name].counters for name in step.needs)):
            known.add_all(counters)
        for variable, key in step.carry.items():
            if key not in known:
                facts = {"counter": ",".join(key), "variable": variable, "similar": _similar(key, known)}
                self._observe("unreported carry", step=step.name, **facts)

    def _has_converged(self, step: Step, result: StepResult, reported: bool) -> bool:
        if not step.until:
            return False
        counter, value = ",".join(step.until.counter), result.counters[step.until.counter]
        if not reported:
            raise StreamkitError(
                f"Step {step.name} loops on the counter {counter}, but its scripts did not report it. "
                f"Report it in the first round, as 0 if need be.{_similar(step.until.counter, result.counters)}"
            )
        if not step.until.holds(value) and self.progress[step.name].rounds + 1 >= step.rounds:
            facts = {"rounds": step.rounds, "counter": counter, "value": value, "bound": step.until}
            self._observe("not converged", step=step.name, **facts)
        return step.until.holds(value)

    def _carried(self, step: Step, progress: Progress) -> dict[str, str]:
        """Return the `carry` variables. A first round takes its inputs' counters, or else the given value, or 0."""
        if progress.rounds:
            return {variable: str(progress.counters[key]) for variable, key in step.carry.items()}
        given = step.properties | self.options.properties
        carried = {variable: "0" for variable in step.carry if variable not in given}
        for earlier in (other for other in self.job.steps if other.name in step.needs):
            counters = self.progress[earlier.name].counters
            carried |= {variable: str(counters[key]) for variable, key in step.carry.items() if key in counters}
        return carried


def _require(bound: Bound, step: str, counters: Counters) -> None:
    if not bound.holds(value := counters[bound.counter]):
        others = ", ".join(f"{','.join(key)} = {count}" for key, count in counters.of_scripts().items())
        raise StreamkitError(
            f"Step {step} requires the counter {','.join(bound.counter)} to be {bound}, but it is {value}. "
            + (f"Its counters: {others}." if others else "It reported no counters.")
        )


def _similar(key: Key, counters: Counters) -> str:
    return did_you_mean(",".join(key), map(",".join, counters.script_keys()))
