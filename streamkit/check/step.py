"""Checking one Hadoop Streaming job."""

import os
import shlex
import shutil
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from streamkit.check.causes import Case, agree, fault_of
from streamkit.check.findings import FAULTS, Finding, Side, Tried
from streamkit.check.sample import Line, sample, save, shrink
from streamkit.check.trial import Setup, TrialResult, Trials, Variation, variations
from streamkit.hadoop.paths import escape_glob
from streamkit.hadoop.streaming import Shipped, StreamingJob
from streamkit.local.localize import localized
from streamkit.report.failure import what_happened
from streamkit.storage.local import list_inputs

_SHRINK_SECONDS = 6


@dataclass
class StepCheck:
    name: str
    given: StreamingJob
    has_one_reducer: bool
    liberties: Collection[str]
    trials: Trials
    keep_in: Callable[[], Path]  # the folder for what findings need
    _outcomes: dict[object, TrialResult] = field(default_factory=dict)

    def perform(self) -> tuple[Tried, list[Finding]]:
        self.job, self.resources, self.seed = localized(self.given), self.trials.resources, self.trials.seed
        lines = self._sample()
        with ThreadPoolExecutor(self.resources.workers.count + 1) as self._threads:
            try:
                chosen, findings = self._try_all(lines)
            except BaseException:
                self.resources.workers.is_cancelled = True
                self._threads.shutdown(cancel_futures=True)
                raise
        names = list(dict.fromkeys(variation.liberty for variation in chosen))
        return Tried(self.name, None if lines is None else len(lines), names, len(self._outcomes)), findings

    def _sample(self) -> list[Line] | None:
        """None for a format whose records are not lines: that input is used whole."""
        conf = self.job.conf
        if not conf.reads_lines:
            return None
        return sample(list_inputs(self.job.inputs, conf), self.seed, self.resources.settings.max_record)

    def _try_all(self, lines: list[Line] | None) -> tuple[list[Variation], list[Finding]]:
        # The other liberties are tried without the combiner if that works, so that its faults stay its own.
        base = Setup()
        if self._run(lines, base).failure and self.job.combiner:
            base = Setup(combiner_runs=1)
        if self._run(lines, base).failure:
            plain = Variation("none", base, base, ("one split, one reducer", ""))
            return [], [self._finding(plain, lines and lines[:5], "fails", shown=lines)]
        first_second = int(time.time())
        chosen = [each for each in variations(self.job, base, self.has_one_reducer) if each.liberty in self.liberties]
        reruns = [variation for variation in chosen if variation.liberty == "rerun"]
        self._run_all(lines, [setup for each in chosen if each not in reruns for setup in (each.one, each.other)])
        if reruns:
            time.sleep(max(first_second + 1 - time.time(), 0))  # A clock that counts seconds must have moved.
        self._run_all(lines, [variation.other for variation in reruns])
        return chosen, list(self._findings(chosen, lines))

    def _findings(self, chosen: list[Variation], lines: list[Line] | None) -> Iterator[Finding]:
        found: set[str] = set()
        for variation in chosen:
            if variation.liberty in found or not (symptom := self._symptom(variation, lines)):
                continue
            if variation.liberty != "rerun" and self._is_by_chance(variation, lines):
                variation = Variation(
                    "rerun", variation.one, variation.one._replace(repeat=1), ("first run", "second run")
                )
            found.add(variation.liberty)
            shrunk = lines and shrink(lines, partial(self._shows, variation, symptom), _SHRINK_SECONDS)
            fault, detail = fault_of(Case(self.job, variation, lines, shrunk, self._run))
            yield self._finding(variation, shrunk, fault, shrunk, detail)
            if fault == "random":
                return  # every other variation would differ too

    def _is_by_chance(self, variation: Variation, lines: list[Line] | None) -> bool:
        return not agree(*self._run_all(lines, [variation.one, variation.one._replace(repeat=1)]))

    def _shows(self, variation: Variation, symptom: tuple[bool, bool], lines: list[Line]) -> bool:
        return self._symptom(variation, lines) == symptom

    def _symptom(self, variation: Variation, lines: list[Line] | None) -> tuple[bool, bool] | None:
        """Which of the two runs failed, if they disagree."""
        one, other = self._run_all(lines, [variation.one, variation.other])
        return None if agree(one, other) else (bool(one.failure), bool(other.failure))

    def _run_all(self, lines: list[Line] | None, setups: list[Setup]) -> list[TrialResult]:
        list(self._threads.map(lambda setup: self._run(lines, setup), dict.fromkeys(setups)))
        return [self._run(lines, setup) for setup in setups]

    def _run(self, lines: list[Line] | None, setup: Setup, job: StreamingJob | None = None) -> TrialResult:
        key = tuple(lines or ()), setup, job and tuple(job.conf.items())
        if key not in self._outcomes:
            self._outcomes[key] = self.trials.run(job or self.job, lines, setup)
        return self._outcomes[key]

    def _finding(
        self, variation: Variation, lines: list[Line] | None, fault: str, shown: list[Line] | None, detail: str = ""
    ) -> Finding:
        cause, fix = FAULTS[fault]
        by_file: dict[str, list[str]] = {}
        for line in lines or ():
            by_file.setdefault(line.file.partition("/")[2], []).append(os.fsdecode(line.text))
        outcomes = self._run_all(shown, [variation.one, variation.other])
        one, other = map(_side, variation.labels, outcomes)
        options = ["--seed", str(self.seed)] if self.seed else []
        options += [] if fault == "fails" else ["--only", variation.liberty]
        command = ""
        with suppress(OSError):
            command = _reproducing_command(self.given, shown, options, self.resources.scratch.path, self.keep_in())
        return Finding(
            self.name, variation.liberty, fault, cause.format(detail=detail), fix, by_file, one, other, command
        )


def _side(label: str, outcome: TrialResult) -> Side:
    failed = None
    if failure := outcome.failure:
        last_words = [*failure.stderr.strip().splitlines()[-1:], *filter(None, [failure.advice])]
        failed = "\n".join([f"the {failure.role} {what_happened(failure)}", *last_words])
    return Side(label, sorted(map(os.fsdecode, outcome.lines)), failed)


def _reproducing_command(
    job: StreamingJob, lines: list[Line] | None, options: list[str], scratch: Path, keep_in: Path
) -> str:
    """Return a command that shows a finding again. What it needs of `scratch` is copied to a folder in `keep_in`."""
    folder = Path(tempfile.mkdtemp(prefix="finding-", dir=keep_in))

    def kept(name: str) -> str:
        path = Path(name.removeprefix("file://"))
        if not path.is_relative_to(scratch):
            return name
        copy = folder / path.relative_to(scratch)
        copy.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if path.is_dir() else shutil.copyfile)(path, copy)
        return str(copy)

    files, cached = ([Shipped(kept(path), name) for path, name in entries] for entries in (job.files, job.cached_files))
    inputs = map(kept, job.inputs) if lines is None else map(escape_glob, save(lines, folder / "input"))
    again = replace(job, inputs=list(inputs), output="", files=files, cached_files=cached)
    return shlex.join(["streamkit", "check", *options, *again.to_argv()])
