"""Finding out, with a few more runs, which fault makes two runs differ."""

import os
import re
from dataclasses import replace

from streamkit.check.compare import difference
from streamkit.check.sample import Line, shrink
from streamkit.check.trial import SMALL_SPLITS, Setup, Trials, Variation
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf


def fault_of(trials: Trials, variation: Variation, shrunk: list[Line] | None) -> tuple[str, str]:
    """Return a key of FAULTS, and a detail for its text. `shrunk` is the smallest input that shows the fault."""
    liberty, base, varied, _ = variation
    if liberty == "rerun":
        return "hash-order" if trials.agree(trials.sampled, base, base._replace(repeat=1)) else "random", ""
    if liberty == "environment":
        return _environment(trials, base, varied, shrunk)
    if liberty == "values":
        one, other = trials.run_all(shrunk, base, varied)
        has_two_files = len({line.file for line in shrunk or ()}) > 1
        loses_rows = len(one.lines) != len(other.lines) or bool(other.failure)
        return "join-order" if has_two_files or loses_rows else "first-value", ""
    if liberty == "per_key":
        return "not-per-key", ""
    if liberty == "splits":
        return _splits(trials, varied, shrunk), ""
    return _reducers(trials, base, varied) if liberty == "reducers" else _combiner(trials), ""


def _environment(trials: Trials, base: Setup, bare: Setup, shrunk: list[Line] | None) -> tuple[str, str]:
    if not trials.agree(shrunk, base, base._replace(c_locale=True)):
        return "locale", ""
    names = shrink(list(bare.unset), lambda some: not trials.agree(shrunk, base, bare._replace(unset=tuple(some))), 3)
    return "variable", " or ".join(names[:3])


def _splits(trials: Trials, varied: Setup, shrunk: list[Line] | None) -> str:
    sampled = trials.sampled or []
    lines = [line for line in sampled if line.file == sampled[0].file][:30]
    mapper = replace(trials.job, reducers=0, combiner=None, reducer=None)
    # A mapper that skips a header prints nothing for a line that comes first, but something if it comes second.
    for line in lines[1:][-3:]:
        alone, second, header = (trials.run(some, Setup(), mapper) for some in ([line], [lines[0], line], lines[:1]))
        if not second.failure and not alone.agrees_with(second) and alone.agrees_with(header):
            return "header"
    failure = trials.run(shrunk, varied).failure
    if failure and re.search("StopIteration|KeyError", failure.stderr):
        return "header"
    return "empty-split" if failure or varied.empty_split else "mapper-state"


def _reducers(trials: Trials, base: Setup, varied: Setup) -> str:
    job, lines, conf = trials.job, trials.sampled, trials.job.conf
    one, other = trials.run_all(lines, base, varied)
    if other.failure and not trials.agree(lines, base, base._replace(spare_reducer=True)):
        return "empty-reducer"
    lost, gained = difference(one.lines, other.lines, one.read)
    if lost and not gained and not other.failure:
        return "last-key"
    separator = conf.key_separator if Conf.key_separator in conf else conf.stream("map", "output").separator
    by_first_field = job.properties | {Conf.partition_fields: "1", Conf.key_separator: os.fsdecode(separator)}
    repartitioned = replace(job, partitioner=classes.KEY_FIELD_PARTITIONER, properties=by_first_field)
    is_mended = all(trials.agree(lines, base, base._replace(reducers=n), repartitioned) for n in (2, 5))
    return "split-group" if is_mended else "global-result"


def _combiner(trials: Trials) -> str:
    setups = Setup(), Setup(combiner_runs=1), Setup(SMALL_SPLITS, combiner_runs=1)
    without, once, regrouped = trials.run_all(trials.sampled, *setups)
    if once.combiner_changed_keys:
        return "combiner-keys"
    is_its_own_script = trials.job.combiner != trials.job.reducer
    if without.failure or (is_its_own_script and not without.agrees_with(once) and once.agrees_with(regrouped)):
        return "needs-combiner"
    return "combiner-result"
