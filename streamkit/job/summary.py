"""What a finished job amounts to."""

from dataclasses import dataclass
from typing import Any

from streamkit.job import counters as names
from streamkit.job.counters import Counters
from streamkit.job.events import StepResult
from streamkit.job.flow import Flow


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
        """What the shuffle would have moved, taking each record's framing as two bytes."""
        if not self.counters[names.COMBINE_INPUT_RECORDS]:
            return None
        return self.counters[names.MAP_OUTPUT_BYTES] + 2 * self.counters[names.MAP_OUTPUT_RECORDS]


@dataclass
class Summary:
    job: str
    output: str | None
    seconds: float
    steps: list[StepSummary]

    @classmethod
    def of(cls, flow: Flow, output: str | None, seconds: float) -> "Summary":
        steps = []
        for step in flow.job.steps:
            progress = flow.progress[step.name]
            runs = [result for result in flow.results if result.step == step.name]
            converged = step.until.holds(progress.counters[step.until.counter]) if step.until else None
            took = sum(run.seconds for run in runs)
            steps.append(StepSummary(step.name, progress.rounds, took, progress.counters, converged, runs))
        return cls(flow.job.name, output, seconds, steps)

    @property
    def counters(self) -> dict[str, dict[str, int]]:
        """The scripts' own, by group and name, added up over each step's last round."""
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
