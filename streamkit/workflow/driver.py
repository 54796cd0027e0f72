"""Running a job folder from start to end. `run`, `submit`, `check` and `--dry-run` all do it here."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from streamkit.diagnose.preflight import advice_on
from streamkit.events import Listener, StepResult
from streamkit.hadoop import counters as names
from streamkit.hadoop.counters import Counters
from streamkit.job.edges import refuse_unreadable_edges
from streamkit.job.model import Job, Options, Step
from streamkit.job.shipping import library_for
from streamkit.storage.destination import Destination
from streamkit.storage.files import InputFile
from streamkit.workflow.flow import Backend, Flow
from streamkit.workflow.resume import KeptSteps


@dataclass
class StepSummary:
    name: str
    rounds: int
    seconds: float
    counters: Counters  # of the last round
    converged: bool | None  # None unless the step has `until`
    runs: list[StepResult]  # empty if an earlier run had finished the step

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
    steps: list[StepSummary]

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
        return {"job": self.job, "output": self.output, "seconds": seconds, "counters": self.counters, "steps": steps}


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
    flow = Flow(job, options, route.patterns, route.work, backend, listener)
    if scratch and route.kept:
        KeptSteps(flow, route.kept, list(route.inputs), scratch).run_then(route.publish)
    else:
        route.publish(flow.run())
    return Summary(job.name, route.output, time.monotonic() - started, [_summary_of(step, flow) for step in job.steps])


def _summary_of(step: Step, flow: Flow) -> StepSummary:
    progress = flow.progress[step.name]
    runs = [result for result in flow.results if result.step == step.name]
    converged = step.until.holds(progress.counters[step.until.counter]) if step.until else None
    return StepSummary(step.name, progress.rounds, sum(run.seconds for run in runs), progress.counters, converged, runs)
