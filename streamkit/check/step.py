"""Checking one Hadoop Streaming job."""

import copy
import os
import tempfile
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from streamkit.check.again import command
from streamkit.check.causes import fault_of
from streamkit.check.enough import FEW, what_is_lacking
from streamkit.check.faults import Form, explain
from streamkit.check.findings import Finding, Report, Side, Tried
from streamkit.check.pipe import against_pipe, agrees_with_pipe, fault_in_pipe
from streamkit.check.reducer_alone import forgotten_key
from streamkit.check.sample import SCALES, Line, shrink
from streamkit.check.trial import Setup, TrialResult, Trials, Variation, in_portions, variations
from streamkit.diagnose.tracebacks import up_to_error
from streamkit.events import WarningKeeper
from streamkit.hadoop.classes import is_script
from streamkit.hadoop.streaming import StreamingJob
from streamkit.job.model import Step
from streamkit.job.steps import fixed_reducers
from streamkit.local.localize import localized
from streamkit.local.logs import Logs
from streamkit.local.resources import Resources
from streamkit.report.failure import what_happened

_SHRINK_SECONDS = 6
_LONGEST_TOP_LIST = 100
_SLOW_RUN_SECONDS = 1  # A step's sample is not grown once a single run takes this long.
_HIDDEN_BY_PIPE = " A pipe hides that, since `sort` orders whole lines where Hadoop orders only the keys."
_TAB_MATTERS_TOO = " Hadoop also adds a tab to each such line, so the result differs from that of a pipe."

# Gives the arguments that name a step and a finding's input. It may keep files in the folder.
Arguments = Callable[[list[Line] | None, Path], list[str]]


class Subject(NamedTuple):
    """A step to check."""

    name: str
    job: StreamingJob
    has_one_reducer: bool
    arguments: Arguments
    folder: Path | None = None  # of its job
    step: Step | None = None  # only if it has a job.toml to suggest lines for
    is_first: bool = True  # whether it reads the job's input alone


class _Fault(NamedTuple):
    name: str  # a key of FAULTS
    detail: str
    variation: Variation
    lines: list[Line] | None  # the smallest input that shows it
    results: Sequence[TrialResult] = ()  # the two to show, if they are not the variation's
    remark: str = ""


@dataclass
class Checker:
    """Checks steps, and adds what it finds to a report."""

    report: Report
    liberties: Collection[str]
    resources: Resources
    kept_logs: Logs  # whose folder outlives the run, and holds the inputs of findings
    form: Form = "command"  # how the job is written, and so how fixes are spelled
    listener: WarningKeeper = field(default_factory=WarningKeeper)

    def prepare(self, subject: Subject) -> tuple[Trials, str | None]:
        """Return trials on a sample that is large enough to show something, or else say what it lacks."""
        for scale in SCALES:
            trials = Trials(localized(subject.job), self.resources, subject.folder, self.report.seed, scale)
            started, base = time.monotonic(), _base(trials)
            is_slow = time.monotonic() - started > _SLOW_RUN_SECONDS
            if trials.run(trials.sampled, base).failure:
                return trials, None
            # A later step, or a top-N, often has one record for each key whatever the input is.
            lack = what_is_lacking(trials, base, self.liberties, subject.is_first and not subject.has_one_reducer)
            if not lack or trials.is_whole or is_slow:
                break
        return trials, lack

    def check(self, subject: Subject, trials: Trials, lack: str | None) -> None:
        lines, base, job = trials.sampled, _base(trials), trials.job
        # A reducer that works only after its combiner has no fair pipe.
        has_pipe = "pipe" in self.liberties and not (base.combiner_runs and not trials.run(lines, base).failure)
        chosen = against_pipe(job) if has_pipe else []
        if trials.run(lines, base).failure:
            failing = _Fault("fails", "", Variation("none", base, base, ("one split, one reducer", "")), lines)
            faults = list(_faults(trials, chosen)) or [failing]
            names = [] if faults == [failing] else ["pipe"]
        else:
            chosen[:0] = (
                each for each in variations(job, base, subject.has_one_reducer) if each.liberty in self.liberties
            )
            faults, names = list(_faults(trials, chosen)), list(dict.fromkeys(each.liberty for each in chosen))
            if not faults and lines and len(lines) < FEW:
                faults += _combiner_on_more(trials, chosen)
            if "last_key" in self.liberties and is_script(job.reducer):
                names.append("last_key")
                if not {"last-key", "random"} & {fault.name for fault in faults}:
                    faults += _forgotten_last_key(trials, base)
        self.report.findings += [self._finding(subject, trials, fault) for fault in _one_for_each_cause(job, faults)]
        for topic, text in trials.warnings.items():
            self.listener.warning(text, topic)
        size, suggested = None if lines is None else len(lines), []
        if subject.step and not faults and not lack:
            suggested = list(self._suggestions(subject.step, trials, base, was_split="splits" in names))
        self.report.tried.append(
            Tried(subject.name, size, names, len(trials.results), suggested, None if faults else lack)
        )

    def _finding(self, subject: Subject, trials: Trials, found: _Fault) -> Finding:
        fault, detail, variation, shrunk, results, remark = found
        by_file: dict[str, list[str]] = {}
        for line in (shrunk or [])[: 5 if fault == "fails" else None]:
            by_file.setdefault(line.file.partition("/")[2], []).append(os.fsdecode(line.text))
        cause, fix = explain(fault, detail, self.form)
        results = results or trials.run_all(shrunk, variation.one, variation.other)
        one, other = map(partial(_side, variation), variation.labels, results)
        again = ""
        with suppress(OSError):
            folder = Path(tempfile.mkdtemp(prefix="finding-", dir=self.kept_logs.folder()))
            again = command(subject.arguments(shrunk, folder), variation.liberty, self.report.seed)
        return Finding(subject.name, variation.liberty, fault, cause + remark, fix, by_file, one, other, again)

    def _suggestions(self, step: Step, trials: Trials, base: Setup, was_split: bool) -> Iterator[str]:
        """Yield the lines for job.toml that would let a sound step use all cores."""
        if step.split is None and was_split and is_script(trials.job.mapper) and trials.job.mapper != "cat":
            yield "split = true"
        if step.per_key is None and "per_key" in self.liberties and _seems_per_key(step, trials, base):
            yield "per_key = true"


def _base(trials: Trials) -> Setup:
    """The liberties are tried without the combiner if that works, so that its faults do not affect them."""
    needs_combiner = trials.run(trials.sampled, Setup()).failure and trials.job.combiner
    return Setup(combiner_runs=1 if needs_combiner else 0)


def _combiner_on_more(trials: Trials, chosen: list[Variation]) -> Iterator[_Fault]:
    """Try the combiner on the input twice over, since a key with two values cannot be grouped unevenly."""
    doubled = copy.copy(trials)
    doubled.sampled = sorted((trials.sampled or []) * 2, key=lambda line: line.file)
    regrouped = [
        each for each in chosen if each.other.combiner_runs == 1 and each.liberty == "combiner" and each.one.cuts
    ]
    if regrouped and not doubled.run(doubled.sampled, regrouped[0].one).failure:
        yield from _faults(doubled, regrouped)


def _forgotten_last_key(trials: Trials, base: Setup) -> Iterator[_Fault]:
    if forgotten_key(trials, lines := trials.sampled, base):
        shrunk = lines and shrink(lines, lambda some: bool(forgotten_key(trials, some, base)), _SHRINK_SECONDS)
        variation = Variation("last_key", base, base, ("a key that comes last", "with another key after it"))
        yield _Fault("last-key", "", variation, shrunk, forgotten_key(trials, shrunk, base) or ())


def _one_for_each_cause(job: StreamingJob, faults: list[_Fault]) -> Iterator[_Fault]:
    """Leave out the faults that another one explains."""
    names, liberties = {fault.name for fault in faults}, {fault.variation.liberty for fault in faults}
    explained = {"pipe-order"} if "values" in liberties else set()
    explained |= {"pipe-tab"} if "no-tab" in names else set()
    if "last-key" in names:
        explained |= {"not-per-key", "combiner-result"} if job.combiner == job.reducer else {"not-per-key"}
    headers = [fault for fault in faults if fault.name == "reducer-header"]  # Several liberties can show this one.
    for fault in faults:
        if fault.name == "reducer-header":
            yield from [fault] if fault is headers[0] else []
        elif fault.variation.liberty == "values" and "pipe-order" in names:
            yield fault._replace(remark=_HIDDEN_BY_PIPE)
        elif fault.name == "no-tab" and "pipe-tab" in names:
            yield fault._replace(remark=_TAB_MATTERS_TOO)
        elif fault.name not in explained:
            yield fault


def _seems_per_key(step: Step, trials: Trials, base: Setup) -> bool:
    """Say whether portions changed nothing, on a sample that could have shown a change."""
    lines, claims = trials.sampled, list(in_portions(trials.job, base))
    # A step that asks for one reducer often keeps the top N keys, and a sample with fewer keys would hide that.
    if fixed_reducers(step) == 1 and len(trials.run(lines, base).lines) <= _LONGEST_TOP_LIST:
        return False
    was_cut = any(result.reduce_tasks > 1 for result in trials.run_all(lines, *(claim.other for claim in claims)))
    return was_cut and not any(_symptom(trials, claim, lines) for claim in claims)


def _faults(trials: Trials, chosen: list[Variation]) -> Iterator[_Fault]:
    """Yield a variation of each liberty whose runs disagree, with its smallest input, its fault and a detail."""
    lines, first_second = trials.sampled, int(time.time())
    trials.run_all(lines, *{setup for each in chosen if each.liberty != "rerun" for setup in (each.one, each.other)})
    if reruns := [variation.other for variation in chosen if variation.liberty == "rerun"]:
        time.sleep(max(first_second + 1 - time.time(), 0))  # A clock that counts seconds must have moved.
        trials.run_all(lines, *reruns)
    found: set[str] = set()
    for variation in chosen:
        if variation.liberty in found or not (symptom := _symptom(trials, variation, lines)):
            continue
        if variation.liberty == "reducers" and variation.one.cuts and "splits" in found:
            continue  # The result with several splits is known to be wrong already.
        again = variation.one._replace(repeat=1)
        if variation.liberty != "rerun" and not trials.agree(lines, variation.one, again):
            variation = Variation("rerun", variation.one, again, ("first run", "second run"))
        found.add(variation.liberty)
        if variation.liberty == "pipe" and "values" in found and fault_in_pipe(trials, lines) == "pipe-order":
            yield _Fault("pipe-order", "", variation, lines)  # It only adds a remark, so it needs no shrinking.
            continue
        shrunk = lines and shrink(lines, partial(_shows, trials, variation, symptom), _SHRINK_SECONDS)
        is_pipe = variation.liberty == "pipe"
        fault, detail = (fault_in_pipe(trials, shrunk), "") if is_pipe else fault_of(trials, variation, shrunk)
        yield _Fault(fault, detail, variation, shrunk)
        if fault == "random":
            return  # Every other variation would differ too.


def _shows(trials: Trials, variation: Variation, symptom: tuple[bool, bool], lines: list[Line]) -> bool:
    return _symptom(trials, variation, lines) == symptom


def _symptom(trials: Trials, variation: Variation, lines: list[Line] | None) -> tuple[bool, bool] | None:
    """Return whether each of the two runs failed, or None if they agree."""
    one, other = trials.run_all(lines, variation.one, variation.other)
    agree = agrees_with_pipe(one, other) if variation.liberty == "pipe" else one.agrees_with(other)
    agree &= not variation.is_exact or (one.lines, one.counters) == (other.lines, other.counters)
    return None if agree else (bool(one.failure), bool(other.failure))


def _side(variation: Variation, label: str, outcome: TrialResult) -> Side:
    failed = None
    if failure := outcome.failure:
        last_words = [*up_to_error(failure.stderr.strip())[-1:], *filter(None, [failure.advice])]
        failed = "\n".join([f"the {failure.role} {what_happened(failure)}", *last_words])
    lines = list(map(os.fsdecode, outcome.lines))
    return Side(label, [*lines, *outcome.counters] if variation.is_exact else sorted(lines), failed)
