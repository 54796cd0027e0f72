"""Running a step's reducer on chosen groups, which shows a forgotten last key even with one reducer."""

import re
from collections import defaultdict
from dataclasses import replace

from streamkit.check.causes.probes import Script
from streamkit.check.sample import Line
from streamkit.check.trial import Setup, TrialResult, Trials

Group = list[bytes]


def groups_of(trials: Trials, lines: list[Line] | None, setup: Setup) -> dict[bytes, Group]:
    """Return the lines that the reducer would read, by their first field."""
    groups = defaultdict(list)
    for line in trials.run(lines, setup, replace(trials.job, reducer="cat")).lines:
        # A reducer finds the key of a line that has no value by a separator of its own.
        separator = rb"\t" if b"\t" in line.rstrip(b"\t") else rb"[\t,;| ]"
        groups[re.split(separator, line, maxsplit=1)[0]].append(line)
    return groups


def forgotten_key(trials: Trials, lines: list[Line] | None, base: Setup) -> tuple[TrialResult, TrialResult] | None:
    """If a group counts only once another follows it, return the results of one group alone and with a follower.

    A top-N, a filter and a total all pass, since the last group counts for them as much as any other.
    """
    groups = groups_of(trials, lines, base)
    if not groups:
        return None
    # The reducer may be a filter, so the best group to try is one that it is known to print.
    printed = set(re.split(rb"[\t\n,;| ]", b"\n".join(trials.run(lines, base).lines)))
    group, *others = (groups[key] for key in sorted(groups, key=lambda key: (key not in printed, -len(groups[key]))))
    # A digit in front makes a new key, and leaves a number a number.
    followers = [*others[:1], *others[1:][-1:], [b"9" + line for line in group], [b"98" + line for line in group * 2]]
    reducer = Script.reducer(trials)
    alone = reducer.on(group)
    if alone.failure or not alone.agrees_with(reducer.on(followers[0])):
        return None
    followers = [follower for follower in followers if not reducer.on(group + follower).failure]
    if len(followers) < 2:
        return None
    first, *rest = followers
    followed, swapped = reducer.on(group + first), reducer.on(first + group)
    is_forgotten = (
        not followed.agrees_with(alone)
        and not followed.agrees_with(swapped)
        and all(followed.agrees_with(reducer.on(group + follower)) for follower in rest)
        and swapped.agrees_with(reducer.on(first + rest[-1]))
    )
    return (alone, followed) if is_forgotten else None
