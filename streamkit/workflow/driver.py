"""Running a job folder from start to end. `run`, `submit`, `check` and `--dry-run` all do it here."""

import shlex
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from streamkit.diagnose.preflight import advice_on
from streamkit.events import Listener, StepResult
from streamkit.hadoop import counters as names
from streamkit.hadoop.counters import Counters
from streamkit.hadoop.streaming import StreamingJob
from streamkit.job.edges import refuse_unreadable_edges
from streamkit.job.model import Job, Options, Step
from streamkit.job.shipping import library_for
from streamkit.job.total_order import CUT_POINTS_COUNTER
from streamkit.storage.destination import Destination
from streamkit.storage.files import InputFile
from streamkit.storage.layout import REJECTS
from streamkit.workflow.flow import Backend, Flow
from streamkit.workflow.resume import KeptSteps


@dataclass
class StepSummary:
    name: str
    rounds: int
    seconds: float
    counters: Counters  # of the last round
    converged: bool | None  # None unless the step has `until`
    runs: list[StepResult] = field(repr=False)  # empty if an earlier run had finished the step

    @property
    def shuffled_without_combiner(self) -> int | None:
        """The bytes that the shuffle would have moved, at two bytes of framing for each record."""
        if not self.counters[names.COMBINE_INPUT_RECORDS]:
            return None
        return self.counters[names.MAP_OUTPUT_BYTES] + 2 * self.counters[names.MAP_OUTPUT_RECORDS]


@dataclass
class Summary:
    job: str
    output: str | None
    seconds: float
    steps: list[StepSummary]  # empty if nothing had changed, and so nothing ran
    rejected: int = field(default=0, kw_only=True)  # records, by `reject` in all the steps and rounds
    skipped: int = field(default=0, kw_only=True)  # records, by --skip-bad
    rejects: str | None = field(default=None, kw_only=True)  # the folder that has both, if there are any

    @property
    def counters(self) -> dict[str, dict[str, int]]:
        """The scripts' own counters by group and name, added up over each step's last round."""
        total = Counters()
        for step in self.steps:
            total.add_all(step.counters)
        return _nested(total.of_scripts())

    def as_json(self) -> dict[str, Any]:
        steps = [
            {
                "name": step.name,
                "rounds": step.rounds,
                "converged": step.converged,
                "seconds": round(step.seconds, 3),
                "counters": _nested(dict(step.counters.items())),
            }
            for step in self.steps
        ]
        seconds = round(self.seconds, 3)
        told = {"job": self.job, "output": self.output, "seconds": seconds, "counters": self.counters, "steps": steps}
        aside = {"folder": self.rejects, "rejected": self.rejected, "skipped": self.skipped}
        return {**told, "rejects": aside} if self.rejects else told


def _nested(counters: dict[names.Key, int]) -> dict[str, dict[str, int]]:
    groups: dict[str, dict[str, int]] = {}
    for (group, name), value in counters.items():
        groups.setdefault(group, {})[name] = value
    return groups


class Route(NamedTuple):
    """Where a job's data comes from and where it goes, on the backend's file system."""

    patterns: Sequence[str]  # of the job's input
    work: str  # the folder in which the steps write
    publish: Callable[[str], None] = lambda result: None  # is given the last step's output
    output: str | None = None  # where the result then lies, for the summary
    kept: str | None = None  # the folder for the finished steps of a run that fails
    inputs: Sequence[InputFile] = ()  # as the user has them, which kept steps are verified against

    @classmethod
    def to(cls, destination: Destination, patterns: Sequence[str], inputs: list[InputFile], work: str) -> "Route":
        return cls(patterns, work, destination.publish, destination.path, destination.beside("steps"), inputs)


def drive(
    job: Job, options: Options, route: Route, backend: Backend, listener: Listener, scratch: Path | None
) -> Summary:
    """Run the steps and publish the result. `scratch` is a local folder for the run; a dry run has none."""
    started = time.monotonic()
    refuse_unreadable_edges(job, options)
    options = replace(options, library=library_for(job, scratch))
    for advice in advice_on(job, options):
        listener.warning(advice)
    if options.if_changed and route.output:
        from streamkit.workflow.fingerprint import fingerprints
        from streamkit.workflow.stamp import Stamp

        stamp = Stamp(fingerprints(job, options, list(route.inputs))[job.steps[-1].name], route.output)
        if stamp.is_in_output():
            return Summary(job.name, route.output, time.monotonic() - started, [])
        route = route._replace(publish=partial(_in_turn, stamp.add_to, route.publish))
    listener.job_started([step.shape for step in job.steps])
    flow = Flow(job, options, route.patterns, route.work, backend, listener)
    if scratch and route.kept:
        KeptSteps(flow, route.kept, list(route.inputs), scratch).run_then(route.publish)
    else:
        route.publish(flow.run())
    steps = [_summary_of(step, flow) for step in job.steps]
    summary = Summary(job.name, route.output, time.monotonic() - started, steps)
    summary.rejected = sum(each.rejected for each in flow.rejects)
    summary.skipped = sum(each.skipped for each in flow.rejects)
    summary.rejects = f"{route.output}/{REJECTS}" if route.output and flow.rejects else None
    return summary


def _in_turn(first: Callable[[str], None], second: Callable[[str], None], result: str) -> None:
    first(result)
    second(result)


def _summary_of(step: Step, flow: Flow) -> StepSummary:
    progress = flow.progress[step.name]
    runs = [result for result in flow.results if result.step == step.name]
    converged = step.until.holds(progress.counters[step.until.counter]) if step.until else None
    return StepSummary(step.name, progress.rounds, sum(run.seconds for run in runs), progress.counters, converged, runs)


class _Recorder(Backend):
    def __init__(self, patterns: Sequence[str], inputs: list[InputFile] | None) -> None:
        self._patterns, self._inputs = list(patterns), inputs
        self.jobs: dict[str, StreamingJob] = {}

    def list_inputs(self, patterns: Sequence[str]) -> list[InputFile] | None:
        return self._inputs if patterns == self._patterns else None

    def may_cut(self, job: StreamingJob) -> bool:
        return False  # A dry run starts no script.

    def run(self, name: str, job: StreamingJob, listener: Listener) -> StepResult:
        self.jobs[name], result = job, StepResult(name)
        if name.endswith(", sampling") and job.reducer:  # The sampler's last word is the number of parts that it wants.
            result.counters.add(CUT_POINTS_COUNTER, int(job.reducer.split()[-1]) - 1)
        return result


def planned_commands(
    job: Job,
    options: Options,
    patterns: Sequence[str],
    inputs: list[InputFile] | None,
    output: str,
    command: Callable[[StreamingJob], list[str]],
    around: Callable[[StreamingJob, str], list[str]] = lambda step, line: [line],
) -> Iterator[str]:
    """Yield each step's first round under a comment. `inputs` is None if they cannot be listed.

    `around` may put other lines before and after a step's own.
    """
    recorder = _Recorder(patterns, inputs)
    drive(job.first_rounds(), options, Route(patterns, f"{output}-steps"), recorder, Listener(), None)
    for step in job.steps:
        if sampling := recorder.jobs.get(f"{step.name}, sampling"):
            yield f"# {step.name}, sampling; the next command needs one more reducer than the cut points counted here"
            yield from around(sampling, shlex.join(command(sampling)))
        rounds = f" (round 1 of {'at most ' if step.until else ''}{step.rounds})" if step.is_loop else ""
        carried = f"; in a real run, counters set {', '.join(step.carry)}" if step.carry else ""
        yield f"# {step.name}{rounds}{carried}"
        planned = recorder.jobs[step.name]
        planned = replace(planned, output=output) if step is job.steps[-1] else planned
        yield from around(planned, shlex.join(command(planned)))
