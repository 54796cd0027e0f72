"""Checking one Hadoop Streaming job."""

import os
import shlex
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from streamkit.check.causes import fault_of
from streamkit.check.faults import Form, explain
from streamkit.check.findings import Finding, Report, Side, Tried
from streamkit.check.sample import Line, save, shrink
from streamkit.check.trial import Setup, TrialResult, Trials, Variation, in_portions, variations
from streamkit.hadoop.classes import is_script
from streamkit.hadoop.paths import escape_glob
from streamkit.hadoop.streaming import Shipped, StreamingJob
from streamkit.job.model import Step
from streamkit.job.steps import fixed_reducers
from streamkit.local.localize import localized
from streamkit.local.logs import Logs
from streamkit.local.resources import Resources
from streamkit.report.failure import what_happened

_SHRINK_SECONDS = 6
_LONGEST_TOP_LIST = 100


@dataclass
class Checker:
    """Checks steps, and adds what it finds to a report."""

    report: Report
    liberties: Collection[str]
    resources: Resources
    kept_logs: Logs  # whose folder outlives the run, and holds the inputs of findings
    form: Form = "command"  # how the job is written, and so how fixes are spelled

    def check(
        self, name: str, job: StreamingJob, has_one_reducer: bool, folder: Path | None = None, step: Step | None = None
    ) -> None:
        """`folder` and `step` are given for a step of a job folder."""
        trials = Trials(localized(job), self.resources, folder, self.report.seed)
        lines, base, chosen = trials.sampled, Setup(), []
        # The other liberties are tried without the combiner if that works, so that its faults do not affect them.
        if trials.run(lines, base).failure and trials.job.combiner:
            base = Setup(combiner_runs=1)
        if trials.run(lines, base).failure:
            faults = [(Variation("none", base, base, ("one split, one reducer", "")), lines, "fails", "")]
        else:
            chosen = [each for each in variations(trials.job, base, has_one_reducer) if each.liberty in self.liberties]
            faults = list(_faults(trials, chosen))
        for variation, shrunk, fault, detail in faults:
            by_file: dict[str, list[str]] = {}
            for line in (shrunk or [])[: 5 if fault == "fails" else None]:
                by_file.setdefault(line.file.partition("/")[2], []).append(os.fsdecode(line.text))
            cause, fix = explain(fault, detail, self.form)
            results = trials.run_all(shrunk, variation.one, variation.other)
            one, other = map(partial(_side, variation), variation.labels, results)
            command = ""
            with suppress(OSError):
                command = self._reproducing_command(job, shrunk, variation.liberty)
            finding = Finding(name, variation.liberty, fault, cause, fix, by_file, one, other, command)
            self.report.findings.append(finding)
        names = list(dict.fromkeys(variation.liberty for variation in chosen))
        size, suggested = None if lines is None else len(lines), []
        if step and not faults and trials.run(lines, base).lines:
            suggested = list(self._suggestions(step, trials, base, was_split="splits" in names))
        self.report.tried.append(Tried(name, size, names, len(trials.results), suggested))

    def _suggestions(self, step: Step, trials: Trials, base: Setup, was_split: bool) -> Iterator[str]:
        """Yield the lines for job.toml that would let a sound step use all cores."""
        if step.split is None and was_split and is_script(trials.job.mapper) and trials.job.mapper != "cat":
            yield "split = true"
        if step.per_key is None and "per_key" in self.liberties and _seems_per_key(step, trials, base):
            yield "per_key = true"

    def _reproducing_command(self, job: StreamingJob, lines: list[Line] | None, liberty: str) -> str:
        """Return a command that shows a finding again. The scratch files that it needs are copied among the logs."""
        scratch = self.resources.scratch.path
        folder = Path(tempfile.mkdtemp(prefix="finding-", dir=self.kept_logs.folder()))

        def kept(name: str) -> str:
            path = Path(name.removeprefix("file://"))
            if not path.is_relative_to(scratch):
                return name
            copy = folder / path.relative_to(scratch)
            copy.parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if path.is_dir() else shutil.copyfile)(path, copy)
            return str(copy)

        files, cached = ([Shipped(kept(path), name) for path, name in some] for some in (job.files, job.cached_files))
        inputs = map(kept, job.inputs) if lines is None else map(escape_glob, save(lines, folder / "input"))
        again = replace(job, inputs=list(inputs), output="", files=files, cached_files=cached)
        options = ["--seed", str(self.report.seed)] if self.report.seed else []
        options += [] if liberty == "none" else ["--only", liberty]
        return shlex.join(["streamkit", "check", *options, *again.to_argv()])


def _seems_per_key(step: Step, trials: Trials, base: Setup) -> bool:
    """Say whether portions changed nothing, on a sample that could have shown a change."""
    lines, claims = trials.sampled, list(in_portions(trials.job, base))
    # A step that asks for one reducer often keeps the top N keys, and a sample with fewer keys would hide that.
    if fixed_reducers(step) == 1 and len(trials.run(lines, base).lines) <= _LONGEST_TOP_LIST:
        return False
    was_cut = any(result.reduce_tasks > 1 for result in trials.run_all(lines, *(claim.other for claim in claims)))
    return was_cut and not any(_symptom(trials, claim, lines) for claim in claims)


def _faults(trials: Trials, chosen: list[Variation]) -> Iterator[tuple[Variation, list[Line] | None, str, str]]:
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
        again = variation.one._replace(repeat=1)
        if variation.liberty != "rerun" and not trials.agree(lines, variation.one, again):
            variation = Variation("rerun", variation.one, again, ("first run", "second run"))
        found.add(variation.liberty)
        shrunk = lines and shrink(lines, partial(_shows, trials, variation, symptom), _SHRINK_SECONDS)
        fault, detail = fault_of(trials, variation, shrunk)
        yield variation, shrunk, fault, detail
        if fault == "random":
            return  # Every other variation would differ too.


def _shows(trials: Trials, variation: Variation, symptom: tuple[bool, bool], lines: list[Line]) -> bool:
    return _symptom(trials, variation, lines) == symptom


def _symptom(trials: Trials, variation: Variation, lines: list[Line] | None) -> tuple[bool, bool] | None:
    """Return whether each of the two runs failed, or None if they agree."""
    one, other = trials.run_all(lines, variation.one, variation.other)
    agree = one.agrees_with(other) and (
        not variation.is_exact or (one.lines, one.counters) == (other.lines, other.counters)
    )
    return None if agree else (bool(one.failure), bool(other.failure))


def _side(variation: Variation, label: str, outcome: TrialResult) -> Side:
    failed = None
    if failure := outcome.failure:
        last_words = [*failure.stderr.strip().splitlines()[-1:], *filter(None, [failure.advice])]
        failed = "\n".join([f"the {failure.role} {what_happened(failure)}", *last_words])
    lines = list(map(os.fsdecode, outcome.lines))
    return Side(label, [*lines, *outcome.counters] if variation.is_exact else sorted(lines), failed)
