"""The few lines that close a run."""

import os
from collections.abc import Iterator, Sequence

from streamkit.events import StepResult
from streamkit.hadoop import counters as names
from streamkit.report.text import plural, printable
from streamkit.units import format_size
from streamkit.workflow.driver import StepSummary, Summary


def summary_text(summary: Summary) -> str:
    if not summary.steps:
        return f"Nothing has changed since {summary.output} was made."
    lines = [line for step in summary.steps for line in _step_lines(step)]
    runs = [run for step in summary.steps for run in step.runs]
    lines += closing_remarks(runs)
    if summary.rejects:
        counts = {"rejected": summary.rejected, "skipped": summary.skipped}
        told = " and ".join(f"{plural(count, 'record')} {verb}" for verb, count in counts.items() if count)
        lines.append(f"{told}, kept in {summary.rejects}")
    return "\n".join([*lines, f"Done in {summary.seconds:.1f} s" + (f": {summary.output}" if summary.output else "")])


def streaming_text(result: StepResult, output: str) -> str:
    """Return the closing lines of `streaming`, which has the counters as Hadoop's client prints them."""
    return printable("\n".join([*closing_remarks([result]), result.counters.block(), f"Output directory: {output}"]))


def _step_lines(step: StepSummary) -> Iterator[str]:
    counters = step.counters
    rounds = f"{plural(step.rounds, 'round')}, the last with " if step.rounds > 1 else ""
    took = f"{step.seconds:.1f} s" if step.runs else "kept from the last run"
    read = plural(counters[names.MAP_INPUT_RECORDS], "record")
    yield f"{step.name}: {rounds}{read} in, {counters.records_written:,} out ({took})"
    if before := step.shuffled_without_combiner:
        after = counters[names.MATERIALIZED_BYTES]
        saved = max(before - after, 0)
        yield f"  the combiner saved {format_size(saved)} of {format_size(before)} shuffled ({saved / before:.0%})"
    for (group, name), value in counters.of_scripts().items():
        yield f"  {group}, {name}: {value:,}"


def closing_remarks(runs: Sequence[StepResult]) -> Iterator[str]:
    if skews := [f"{run.name}: {skew}" for run in runs if (skew := skew_of(run))]:
        yield skews[0]
    if runs and not runs[-1].counters.records_written:
        yield f"The result is empty: {_where_lost(runs)}. A trace shows the records at each phase."
    attempts = [attempt for run in runs for attempt in run.attempts]
    if failed := sum(attempt.outcome == "failed" for attempt in attempts):
        yield f"{plural(failed, 'attempt')} failed on the way."
    if logs := [attempt.log for attempt in attempts if attempt.log]:
        yield f"{plural(len(logs), 'attempt')} wrote to stderr (verbose mode shows it live): {os.path.dirname(logs[0])}"


def _where_lost(runs: Sequence[StepResult]) -> str:
    """Name the phase that printed nothing, in the last step that had something to read."""
    fed = [run for run in runs if run.counters[names.MAP_INPUT_RECORDS]]
    if not fed:
        return "the input has no records"
    stages = {
        "mapper": (names.MAP_INPUT_RECORDS, names.MAP_OUTPUT_RECORDS),
        "combiner": (names.COMBINE_INPUT_RECORDS, names.COMBINE_OUTPUT_RECORDS),
        "reducer": (names.REDUCE_INPUT_RECORDS, names.REDUCE_OUTPUT_RECORDS),
    }
    for run in reversed(fed):
        for role, (read, printed) in stages.items():
            if run.counters[read] and not run.counters[printed]:
                return f"the {role} of {run.name} read {plural(run.counters[read], 'record')} and printed none"
    return f"step {runs[-1].name} had no records to read"


def skewed_reducer(sizes: Sequence[int]) -> int | None:
    """Return the place of the reducer that has over three times the mean input of the others, if one has."""
    largest = max(sizes, default=0)
    return sizes.index(largest) if len(sizes) > 1 and largest > 3 * (sum(sizes) - largest) / (len(sizes) - 1) else None


def skew_of(step: StepResult) -> str | None:
    reducers = step.reducers
    place = skewed_reducer([attempt.size for attempt in reducers])
    if place is None or step.is_in_portions:
        return None
    largest, total = reducers[place], sum(attempt.size for attempt in reducers)
    if largest.counters[names.REDUCE_INPUT_RECORDS] < 10_000 and largest.ended - largest.started < 1:
        return None
    remark = f"Skew: reducer {largest.number} of {len(reducers)} had {largest.size / total:.0%} of the input"
    hottest = (f" Its hottest key, [{key.key[:60]}], alone has {key.size / total:.0%}." for key in largest.hot_keys)
    return f"{remark}, and held up the job.{next(hottest, '')}"
