"""Telling which fault makes two runs differ, by a few more runs."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Protocol

from streamkit.check.compare import difference
from streamkit.check.sample import Line, shrink
from streamkit.check.trial import SMALL_SPLITS, Setup, TrialResult, Variation
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.streaming import StreamingJob


class Runner(Protocol):
    def __call__(self, lines: list[Line] | None, setup: Setup, job: StreamingJob | None = None) -> TrialResult: ...


class Case(NamedTuple):
    job: StreamingJob
    variation: Variation
    sampled: list[Line] | None
    shrunk: list[Line] | None
    run: Runner

    def agrees(self, lines: list[Line] | None, setup: Setup, job: StreamingJob | None = None) -> bool:
        return agree(self.run(lines, self.variation.one), self.run(lines, setup, job))


def agree(one: TrialResult, other: TrialResult) -> bool:
    return bool(one.failure) == bool(other.failure) and difference(one.lines, other.lines, one.read) == ([], [])


def fault_of(case: Case) -> tuple[str, str]:
    """A key of FAULTS, and a detail for its text."""
    if case.variation.liberty == "environment":
        return _environment(case)
    return _BY_LIBERTY[case.variation.liberty](case), ""


def _rerun(case: Case) -> str:
    return "hash-order" if case.agrees(case.sampled, case.variation.one._replace(repeat=1)) else "random"


def _environment(case: Case) -> tuple[str, str]:
    base = case.variation.one
    if not case.agrees(case.shrunk, base._replace(c_locale=True)):
        return "locale", ""
    bare = case.variation.other
    names = shrink(list(bare.unset), lambda some: not case.agrees(case.shrunk, bare._replace(unset=tuple(some))), 3)
    return "variable", " or ".join(names[:3])


def _values(case: Case) -> str:
    one, other = (case.run(case.shrunk, setup) for setup in (case.variation.one, case.variation.other))
    has_two_files = len({line.file for line in case.shrunk or ()}) > 1
    loses_rows = len(one.lines) != len(other.lines) or bool(other.failure)
    return "join-order" if has_two_files or loses_rows else "first-value"


def _splits(case: Case) -> str:
    lines = [line for line in case.sampled or () if case.sampled and line.file == case.sampled[0].file][:30]
    mapper_alone = replace(case.job, reducers=0, combiner=None, reducer=None)

    def mapped(some: list[Line]) -> TrialResult:
        return case.run(some, Setup(), mapper_alone)

    # A mapper that skips a header prints nothing for a line that comes first, but something if it comes second.
    for line in lines[1:][-3:]:
        alone, second = mapped([line]), mapped([lines[0], line])
        if not second.failure and not agree(alone, second) and agree(alone, mapped(lines[:1])):
            return "header"
    failure = case.run(case.shrunk, case.variation.other).failure
    if failure and "StopIteration" in failure.stderr:
        return "header"
    return "empty-split" if failure or case.variation.other.empty_split else "mapper-state"


def _reducers(case: Case) -> str:
    one, other = (case.run(case.sampled, setup) for setup in (case.variation.one, case.variation.other))
    if other.failure and not case.agrees(case.sampled, case.variation.one._replace(spare_reducer=True)):
        return "empty-reducer"
    lost, gained = difference(one.lines, other.lines, one.read)
    if lost and not gained and not other.failure:
        return "last-key"
    conf = case.job.conf
    separator = conf.key_separator if Conf.key_separator in conf else conf.stream("map", "output").separator
    by_first_field = case.job.properties | {Conf.partition_fields: "1", Conf.key_separator: os.fsdecode(separator)}
    repartitioned = replace(case.job, partitioner=classes.KEY_FIELD_PARTITIONER, properties=by_first_field)
    is_mended = all(case.agrees(case.sampled, case.variation.one._replace(reducers=n), repartitioned) for n in (2, 5))
    return "split-group" if is_mended else "global-result"


def _combiner(case: Case) -> str:
    without, once, regrouped = (
        case.run(case.sampled, setup)
        for setup in (Setup(), Setup(combiner_runs=1), Setup(SMALL_SPLITS, combiner_runs=1))
    )
    if once.combiner_changed_keys:
        return "combiner-keys"
    is_its_own_script = case.job.combiner != case.job.reducer
    if without.failure or (is_its_own_script and not agree(without, once) and agree(once, regrouped)):
        return "needs-combiner"
    return "combiner-result"


_BY_LIBERTY: dict[str, Callable[[Case], str]] = {
    "rerun": _rerun,
    "values": _values,
    "splits": _splits,
    "reducers": _reducers,
    "combiner": _combiner,
}
