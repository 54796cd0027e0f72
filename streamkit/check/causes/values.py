"""Why a step's result changes with the order of a key's values."""

from itertools import groupby

from streamkit.check.causes.probes import Script, reducer_inputs
from streamkit.check.sample import Line
from streamkit.check.trial import Setup, Trials
from streamkit.hadoop.classes import is_script

Groups = list[list[bytes]]


def values_fault(trials: Trials, base: Setup, varied: Setup, shrunk: list[Line] | None) -> str:
    """The two runs differ in the order of values alone, so `value-order` is true where nothing narrower is."""
    orders = [_groups(trials, setup) for setup in (base, varied)]
    if not all(orders) or not is_script(trials.job.reducer):
        return "value-order"
    reducer = Script.reducer(trials)

    def agree(one: Groups, other: Groups) -> bool:
        left, right = (reducer.on([line for group in groups for line in group]) for groups in (one, other))
        return not left.failure and left.agrees_with(right)

    if agree(*orders):
        return "value-order"
    # If the orders agree once each has another line before it, the reducer throws its first line away.
    first, last = orders[0][0][0], orders[0][-1][-1]
    if first != last and agree([[first], *orders[0]], [[last], *orders[1]]):
        return "reducer-header"
    for end in (0, -1):
        if all(agree(groups, [[group[end]] for group in groups]) for groups in orders):
            return "first-value"
    one, other = trials.run_all(shrunk, base, varied)
    if len(one.lines) != len(other.lines) or other.failure or len({line.file for line in shrunk or ()}) > 1:
        # A join comes right once its two sides are in order, whatever the order within each side.
        sides = {_side(line) for group in orders[0] for line in group}
        if len(sides) == 2 and agree(*([sorted(group, key=_side) for group in groups] for groups in orders)):
            return "join-order"
    return "value-order"


def _groups(trials: Trials, setup: Setup) -> Groups:
    lines = [line for part in reducer_inputs(trials, trials.sampled, setup) for line in part]
    return [list(group) for _, group in groupby(lines, lambda line: line.partition(b"\t")[0])]


def _side(line: bytes) -> bytes:
    """Return the field after the key, which is where a join's mapper puts its tag."""
    return line.partition(b"\t")[2].replace(b",", b"\t").partition(b"\t")[0]
