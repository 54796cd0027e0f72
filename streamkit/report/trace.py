"""Showing a job's records at each phase, as text."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from streamkit.events import PhaseTrace, Sample, StepResult, StepShape
from streamkit.hadoop.wording import setting
from streamkit.report.text import plural, printable

LEGEND = "A key is in [brackets], → is a tab, and · is a blank at an end."
_MOST_REDUCERS, _MOST_COUNTERS, _MOST_ROUNDS = 8, 4, 24


class TracedStep(NamedTuple):
    shape: StepShape
    runs: list[StepResult]  # one for each round

    @property
    def shown(self) -> list[StepResult]:
        """The first round and the last."""
        return self.runs[:1] + self.runs[1:][-1:]

    def counters_by_round(self) -> dict[str, list[int]]:
        """Return the values of a loop's `until` counter, or else of its scripts' first few."""
        keys = [self.shape.until] if self.shape.until else self.runs[0].counters.script_keys()[:_MOST_COUNTERS]
        return {",".join(key): [run.counters[key] for run in self.runs] for key in keys if len(self.runs) > 1}


def traced_steps(shapes: Sequence[StepShape], results: Sequence[StepResult]) -> list[TracedStep]:
    """Return the steps that ran, in the job's order. A command line has no shapes, and each result is a step."""
    if not shapes:
        return [TracedStep(StepShape(result.name), [result]) for result in results]
    steps = [TracedStep(shape, [result for result in results if result.step == shape.name]) for shape in shapes]
    return [step for step in steps if step.runs]


def trace_text(steps: Sequence[TracedStep], key: str = "") -> str:
    """Describe every phase, or with a key what happened to that key."""
    lines = [LEGEND]
    for step in steps:
        for run in step.shown:
            lines += [f"Step {run.name}", *(_of_key(run.phases, key) if key else _phases(run.phases))]
        for name, values in step.counters_by_round().items():
            half = _MOST_ROUNDS // 2
            shown = [*values[:half], "...", *values[-half:]] if len(values) > _MOST_ROUNDS else values
            lines.append(f"Counter {name} of {step.shape.name}, by round: {' '.join(map(str, shown))}")
    return "\n".join(lines)


def shown_phases(phases: list[PhaseTrace]) -> Iterator[PhaseTrace]:
    """Yield the phases, with all but the first few reducers added up as one."""
    others = [phase for phase in phases if phase.name.startswith("reducer")][_MOST_REDUCERS:]
    hidden = {phase.name for phase in others}
    for phase in phases:
        if phase.name not in hidden:
            yield phase
        elif phase is others[-1]:
            name = f"input of {plural(len(others), 'more reducer')}"
            yield PhaseTrace(name, sum(each.records for each in others), sum(each.size for each in others))


def visible(sample: Sample) -> str:
    return _spelled(sample.rest) if sample.key is None else f"[{_spelled(sample.key)}]{_spelled(sample.rest)}"


def _spelled(text: str) -> str:
    """Show tabs, control characters, and the blanks at either end of a field."""
    text = re.sub(r"(?<![^\t]) +| +(?![^\t])", lambda blanks: "·" * len(blanks[0]), text)
    return printable(text).replace("\t", "→")


def _phases(phases: list[PhaseTrace]) -> Iterator[str]:
    for phase in shown_phases(phases):
        yield f"  {phase.name}: {plural(phase.records, 'record')}"
        yield from (f"    {visible(sample)}" for sample in phase.first)
        if 0 < len(phase.first) < phase.records:
            yield "    ..."


def _of_key(phases: list[PhaseTrace], key: str) -> Iterator[str]:
    if not any(phase.records_of_key for phase in phases):
        yield f"  No record has the key [{_spelled(key)}]."
        return
    for phase in phases:
        if phase.name != "input" and (phase.records_of_key or not phase.name.startswith("reducer")):
            yield f"  {phase.name}: {plural(phase.records_of_key, 'record')} of [{_spelled(key)}]"
            for sample in phase.of_key:
                yield f"    {visible(sample)}" + (f"    from {sample.task}" if sample.task.startswith("map") else "")
            if len(phase.of_key) < phase.records_of_key:
                keep = setting("streamkit.keep.phases", "FOLDER")
                yield f"    and {phase.records_of_key - len(phase.of_key):,} more; {keep} has all"
