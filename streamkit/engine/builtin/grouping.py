"""Reducing sorted records a range at a time, when a key may go on into the next range."""

from collections.abc import Callable, Iterator

import numpy as np

from streamkit.columns.records import Pairs
from streamkit.columns.strings import Ints, Spans, stack

# Given whole groups of records and each record's group number, from 0.
Fold = Callable[[Pairs, Ints], Pairs]


def fold_groups(records: Iterator[Pairs], combine: Fold, finish: Fold) -> Iterator[Pairs]:
    """A range's last key is combined, to keep it small, and put before the next range."""
    held = None
    for pairs in records:
        if held:
            pairs = Pairs(stack([held.keys, pairs.keys]).spans, stack([held.values, pairs.values]).spans, pairs.types)
        groups = group_numbers(pairs.keys)
        last = int(groups.searchsorted(groups[-1]))
        if last:
            yield finish(pairs.pick(slice(last)), groups[:last])
        held = combine(pairs.pick(slice(last, None)), np.zeros(len(groups) - last, np.intp))
    if held:
        yield finish(held, np.zeros(held.keys.size, np.intp))


def group_numbers(keys: Spans) -> Ints:
    groups = np.zeros(keys.size, np.intp)
    np.cumsum(keys.pack().against_previous("not_equal"), out=groups[1:])
    return groups


def heads_of(groups: Ints) -> Ints:
    """The first row of each group, where a group's rows are adjacent."""
    return np.flatnonzero(np.diff(groups, prepend=-1))
