"""The few lines that close a run."""

import os
from collections.abc import Iterator, Sequence

from streamkit.events import StepResult
from streamkit.hadoop import counters as names
from streamkit.report.text import plural, printable
from streamkit.units import format_size
from streamkit.workflow.driver import StepSummary, Summary


def summary_text(summary: Summary) -> str:
    lines = [line for step in summary.steps for line in _step_lines(step)]
    runs = [run for step in summary.steps for run in step.runs]
    lines += closing_remarks(runs)
    return "\n".join([*lines, f"Done in {summary.seconds:.1f} s" + (f": {summary.output}" if summary.output else "")])


def streaming_text(result: StepResult, output: str) -> str:
    """Return the closing lines of `streaming`, which has the counters as Hadoop's client prints them."""
    return printable("\n".join([*closing_remarks([result]), result.counters.block(), f"Output directory: {output}"]))


def _step_lines(step: StepSummary) -> Iterator[str]:
    counters = step.counters
    printed = names.REDUCE_OUTPUT_RECORDS if names.REDUCE_OUTPUT_RECORDS in counters else names.MAP_OUTPUT_RECORDS
    rounds = f"{plural(step.rounds, 'round')}, the last with " if step.rounds > 1 else ""
    took = f"{step.seconds:.1f} s" if step.runs else "kept from the last run"
    read = plural(counters[names.MAP_INPUT_RECORDS], "record")
    yield f"{step.name}: {rounds}{read} in, {counters[printed]:,} out ({took})"
    if before := step.shuffled_without_combiner:
        after = counters[names.MATERIALIZED_BYTES]
        saved = max(before - after, 0)
        yield f"  the combiner saved {format_size(saved)} of {format_size(before)} shuffled ({saved / before:.0%})"
    for (group, name), value in counters.of_scripts().items():
        yield f"  {group}, {name}: {value:,}"


def closing_remarks(runs: Sequence[StepResult]) -> Iterator[str]:
    if skews := [f"{run.name}: {skew}" for run in runs if (skew := skew_of(run))]:
        yield f"{skews[0]} A report shows the hottest keys."
    attempts = [attempt for run in runs for attempt in run.attempts]
    if failed := sum(attempt.outcome == "failed" for attempt in attempts):
        yield f"{plural(failed, 'attempt')} failed on the way."
    if logs := [attempt.log for attempt in attempts if attempt.log]:
        yield f"{plural(len(logs), 'attempt')} wrote to stderr (verbose mode shows it live): {os.path.dirname(logs[0])}"


def skew_of(step: StepResult) -> str | None:
    """Return a remark if one reducer had over three times the mean input of the others."""
    reducers = step.reducers
    if len(reducers) < 2 or step.is_in_portions:
        return None
    largest, total = max(reducers, key=lambda attempt: attempt.size), sum(attempt.size for attempt in reducers)
    is_small = largest.counters[names.REDUCE_INPUT_RECORDS] < 10_000 and largest.ended - largest.started < 1
    if is_small or largest.size <= 3 * (total - largest.size) / (len(reducers) - 1):
        return None
    share = largest.size / total
    return f"Skew: reducer {largest.number} of {len(reducers)} had {share:.0%} of the input, and held up the job."
