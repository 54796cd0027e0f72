"""The few lines that close a run."""

from collections.abc import Iterator

from streamkit.job import counters as names
from streamkit.job.summary import StepSummary, Summary
from streamkit.report.text import plural
from streamkit.units import format_size


def summary_text(summary: Summary) -> str:
    lines = [line for step in summary.steps for line in _step_lines(step)]
    return "\n".join([*lines, f"Done in {summary.seconds:.1f} s" + (f": {summary.output}" if summary.output else "")])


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
