"""Watching a step's records at each phase, for `--trace`, `--keep-phases` and the report.

Each attempt has a `Tap`, which keeps a bounded sample. A tap counts only once its attempt has won.
"""

import os
import re
import shutil
import threading
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from streamkit.columns.delimiters import NEWLINE
from streamkit.columns.records import KEY_ONLY, WHOLE_LINE, KeySplit
from streamkit.columns.strings import Bytes
from streamkit.engine.plan import Plan
from streamkit.engine.stages import COMBINER_OUTPUT, INPUT, MAP_OUTPUT, OUTPUT, PHASES, REDUCER_INPUT
from streamkit.errors import UsageError
from streamkit.events import Outcome, PhaseTrace, Sample, StepResult
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.paths import is_remote
from streamkit.process.attempt import Attempt

FIRST_RECORDS, RECORDS_OF_KEY = 5, 40  # that are kept of a phase
_LONGEST_SAMPLE = 300
_MARKER = ".streamkit-phases"
_KEPT_FILE = re.compile(r"[\w.-]+/\d-[a-z-]+/(map|reduce)-\d+(\.failed|\.attempt_\w+)?|(.*/)?\.DS_Store")


def is_wanted(conf: Conf) -> bool:
    return bool(conf.trace or conf.trace_key or conf.keep_phases or conf.report)


class Tap:
    """Is shown one attempt's lines, phase by phase. Each phase comes from one thread."""

    def __init__(self, plan: Plan, attempt: Attempt, folder: Path | None) -> None:
        self._plan, self._attempt, self._folder = plan, attempt, folder
        self._key = plan.job.conf.trace_key
        self._files: dict[str, BinaryIO] = {}
        self.traces: dict[str, PhaseTrace] = {}
        task, job = attempt.task, plan.job
        self.name = f"{task.kind} {task.partition}" + (
            f", {os.path.basename(task.split.file.path)}" if task.split else ""
        )
        if task.kind == "map":
            shuffled = [MAP_OUTPUT, COMBINER_OUTPUT] if job.combiner else [MAP_OUTPUT]
            self._phases = [INPUT, *(shuffled if job.reducers else [OUTPUT])]
        else:
            self._phases = [REDUCER_INPUT, OUTPUT]
        for phase in self._phases:
            self.traces[phase] = PhaseTrace(f"reducer {task.partition} input" if phase == REDUCER_INPUT else phase)

    def __call__(self, phase: str, lines: Bytes) -> None:
        if not (trace := self.traces.get(phase)) or not len(lines):
            return
        trace.records += int(np.count_nonzero(lines == NEWLINE))
        trace.size += len(lines)
        wanted = FIRST_RECORDS - len(trace.first)
        trace.first += (self._sample(phase, line[0]) for line in islice(re.finditer(rb".*\n", lines.data), wanted))
        if self._key and phase != INPUT:
            self._find_key(phase, b"\n" + lines.tobytes(), trace)
        if self._folder:
            self._file(phase).write(lines.data)

    def close(self, outcome: Outcome) -> None:
        """Give the kept files their names. Those of a failed attempt stay until a later attempt wins."""
        for phase in self._phases if self._folder else ():
            self._file(phase).close()
            path = self._path(phase)
            written, failed = path.with_suffix(f".{self._attempt.id}"), path.with_suffix(".failed")
            if outcome == "won":
                failed.unlink(missing_ok=True)
            if outcome == "killed" or (outcome == "failed" and path.exists()):
                written.unlink()
            else:
                written.replace(path if outcome == "won" else failed)

    def _find_key(self, phase: str, text: bytes, trace: PhaseTrace) -> None:
        start = b"\n" + re.escape(self._key) + b"(?=\n|" + re.escape(self._key_split(phase).separator) + b")"
        trace.records_of_key += re.subn(start, b"", text)[1]
        found = islice(re.finditer(start + b".*", text), RECORDS_OF_KEY - len(trace.of_key))
        trace.of_key += (self._sample(phase, line[0][1:]) for line in found)

    def _key_split(self, phase: str) -> KeySplit:
        """Return how to find the key. Where Hadoop takes the whole line for one, people mean its first field."""
        plan, printed = self._plan, self._plan.map_key_split
        if phase == OUTPUT:
            return KeySplit(plan.output.separator or b"\t")
        if printed == WHOLE_LINE:
            return KeySplit(plan.job.conf.key_separator)
        is_as_printed = phase == MAP_OUTPUT or plan.reduce_separator in (printed.separator, KEY_ONLY)
        return printed if is_as_printed else KeySplit(plan.reduce_separator)

    def _sample(self, phase: str, line: bytes) -> Sample:
        line, (separator, fields) = line.removesuffix(b"\n"), self._key_split(phase)
        line = line[:_LONGEST_SAMPLE] + b"..." if len(line) > _LONGEST_SAMPLE else line
        end = 0 if phase == INPUT else len(separator.join(line.split(separator)[:fields]))
        key, rest = (text.decode(errors="surrogateescape") for text in (line[:end], line[end:]))
        return Sample(self._attempt.task.number, self.name, None if phase == INPUT else key, rest)

    def _path(self, phase: str) -> Path:
        assert self._folder
        name = f"{self._attempt.task.kind}-{self._attempt.task.number:05d}"
        return self._folder / f"{PHASES.index(phase) + 1}-{phase.replace(' ', '-')}" / name

    def _file(self, phase: str) -> BinaryIO:
        if phase not in self._files:
            self._path(phase).parent.mkdir(parents=True, exist_ok=True)
            self._files[phase] = self._path(phase).with_suffix(f".{self._attempt.id}").open("wb")
        return self._files[phase]


class Tracer:
    """Gathers the taps of one step into its result."""

    def __init__(self, plan: Plan, result: StepResult) -> None:
        self._plan, self._result = plan, result
        kept, name = plan.job.conf.keep_phases, re.sub(r"[^\w-]+", "-", result.name)
        self._folder = Path(kept, name) if kept else None
        self._lock = threading.Lock()
        self._taps: dict[Attempt, Tap] = {}
        self._traces: dict[tuple[int, int], PhaseTrace] = {}  # by phase and reducer
        self._last_failed: tuple[Attempt, Tap] | None = None

    def watch(self, attempt: Attempt) -> None:
        attempt.tap = self._taps[attempt] = Tap(self._plan, attempt, self._folder)

    def ended(self, attempt: Attempt, outcome: Outcome) -> None:
        tap = self._taps.pop(attempt)
        tap.close(outcome)
        if outcome == "won":
            self._add(attempt, tap)
        elif outcome == "failed":
            self._last_failed = attempt, tap

    def finish(self, has_failed: bool) -> None:
        """Fill in the result. After a failure, it also has what the failed attempt had read and printed."""
        if has_failed and self._last_failed:
            self._add(*self._last_failed)
        for tap in self._taps.values():
            tap.close("killed")
        self._result.phases = [self._traces[place] for place in sorted(self._traces)]

    def _add(self, attempt: Attempt, tap: Tap) -> None:
        def in_order(*samples: list[Sample]) -> list[Sample]:
            return sorted((sample for some in samples for sample in some), key=lambda sample: sample.task_number)

        with self._lock:
            for phase, seen in tap.traces.items():
                place = PHASES.index(phase), attempt.task.partition if phase == REDUCER_INPUT else 0
                total = self._traces.setdefault(place, PhaseTrace(seen.name))
                total.records += seen.records
                total.size += seen.size
                total.records_of_key += seen.records_of_key
                total.first = in_order(total.first, seen.first)[:FIRST_RECORDS]
                total.of_key = in_order(total.of_key, seen.of_key)[:RECORDS_OF_KEY]


def prepare_kept_phases(conf: Conf, needed: Iterable[str], output: str) -> None:
    """Make an empty folder for the phases. Only a folder that holds an earlier run's, and nothing else, is replaced."""
    if not conf.keep_phases:
        return
    folder = Path(conf.keep_phases).resolve()
    for path in (Path(path).resolve() for path in (*needed, output) if path and not is_remote(path)):
        if path.is_relative_to(folder):
            raise UsageError(f"The phases cannot be kept in {folder}, since the job uses {path}. Name another folder.")
    if output and folder.is_relative_to(Path(output).resolve()):
        raise UsageError(f"The phases cannot be kept inside the output {output}. Name another folder.")
    if folder.exists():
        files = [path for path in folder.rglob("*") if not path.is_dir() or path.is_symlink()]
        names = {str(path.relative_to(folder)) for path in files}
        is_ours = _MARKER in names and all(map(_KEPT_FILE.fullmatch, names - {_MARKER}))
        if not folder.is_dir() or (os.listdir(folder) and not is_ours):
            raise UsageError(f"{folder} holds more than an earlier run's phases. Name another folder for them.")
        for step in filter(Path.is_dir, folder.iterdir()):
            shutil.rmtree(step)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()
