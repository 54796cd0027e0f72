"""Deciding whether a step had enough data for its runs to show anything."""

from collections.abc import Collection

from streamkit.check.reducer_alone import groups_of
from streamkit.check.trial import SMALL_SPLITS, Setup, Trials
from streamkit.hadoop.classes import is_script
from streamkit.report.text import plural

PLENTY = 200  # A sample is grown until each step reads this many lines.
FEW = 20


def what_is_lacking(trials: Trials, base: Setup, liberties: Collection[str], expects_repeats: bool) -> str | None:
    """Say why agreeing runs would mean nothing, or return None. `expects_repeats` is for the reducer's keys."""
    job, lines = trials.job, trials.sampled
    if lines == []:
        return "it got no input"
    if not trials.run(lines, base).lines:
        role = "reducer" if job.reducer and groups_of(trials, lines, base) else "mapper"
        return f"its {role} printed nothing"
    if lines is None:
        return None
    # A mean of means needs three values to go wrong, but a few lines are also tried twice over.
    # Keys that never repeat in many lines are unique by nature.
    if "combiner" in liberties and is_script(job.combiner) and len(lines) < PLENTY:
        needed = 2 if len(lines) < FEW else 3
    elif "values" in liberties and is_script(job.reducer) and expects_repeats and len(lines) < FEW:
        needed = 2
    else:
        return None
    # A mapper that adds up as it goes prints a key once for each split.
    for setup in (Setup(), Setup(SMALL_SPLITS)):
        if any(len(group) >= needed for group in groups_of(trials, lines, setup).values()):
            return None
    return f"it had too little data, since no key had {needed} values in {plural(len(lines), 'line')}"
