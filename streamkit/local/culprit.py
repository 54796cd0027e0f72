"""Finding the record that a script failed on, by running it again on parts of its input."""

import re
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from streamkit.columns.delimiters import NEWLINE
from streamkit.columns.records import Batch
from streamkit.columns.strings import Bytes
from streamkit.diagnose.failures import diagnose
from streamkit.engine.stages import MapStage
from streamkit.events import Culprit, Failure
from streamkit.formats.text import lines_before, read_text
from streamkit.hadoop import classes
from streamkit.local.bisection import first_failing_line
from streamkit.local.step import LocalStep
from streamkit.process.attempt import Attempt, AttemptFailed, Killed, Task
from streamkit.process.launcher import Evidence
from streamkit.units import MIB

_SECONDS = 10  # for finding the record, and as many again for finding the map that printed it
_LARGEST_SPLIT = 256 * MIB
_WINDOW = 16 * MIB  # of a reducer's input, before the place where it stopped reading
_LONGEST_SHOWN = 500
_PLACES = re.compile(r"0x[0-9a-f]+|> (line|chunk) \d+|FNR=\d+")  # These differ between runs that fail alike.


class Search:
    def __init__(self, failure: Failure, evidence: Evidence, step: LocalStep) -> None:
        self._failure, self._evidence, self._step = failure, evidence, step
        self._attempt, self._launcher = evidence.launch.attempt, step.launcher.quiet()
        self._deadline = 0.0

    def in_split(self, stdin: Path) -> Culprit | None:
        """Return the line of a mapper's input that makes it fail."""
        split, step = self._attempt.task.split, self._step
        is_table = step.job.input_format == classes.TABLE_INPUT
        has_lines = is_table or step.job.conf.reads_lines
        if not split or split.more or not has_lines or not 0 < stdin.stat().st_size <= _LARGEST_SPLIT:
            return None
        self._begin()
        data = np.fromfile(stdin, np.uint8)
        with suppress(Killed):
            if not self._fails_alike() and (found := _bisect(data, self._fails_alike)):
                start, end = found
                before = lines_before(split, step.plan.reading, step.plan.input.read if is_table else read_text)
                line, unit = before + int(np.count_nonzero(data[:end] == NEWLINE)), "record" if is_table else "line"
                return Culprit(split.file.path, line, _shown(data[start:end].tobytes()), unit=unit)
        return None

    def passes_without_offsets(self, stdin: Path) -> bool:
        """Say whether a mapper succeeds on its input once the offset is cut from each line."""
        if stdin.stat().st_size > _WINDOW:
            return False
        lines = np.frombuffer(re.sub(rb"(?m)^\d+\t", b"", stdin.read_bytes()), np.uint8)
        self._deadline, attempt = time.monotonic() + _SECONDS, self._attempt.again()
        with suppress(Killed, AttemptFailed), self._bounded(attempt):
            self._launcher.run_on(attempt, self._evidence.program, [lines], lambda block: None)
            return True
        return False

    def in_sorted_input(self) -> Culprit | None:
        """Return the line that makes a combiner or a reducer fail, and if possible the map that printed it."""
        plan, culprit = self._step.plan, None
        separator = plan.combine_separator if self._failure.role == "combiner" else plan.reduce_separator
        self._begin()
        with suppress(Killed, AttemptFailed):
            if line := self._sorted_line(separator or b"\t"):
                culprit = Culprit("", 0, _shown(line))
                self._deadline = time.monotonic() + _SECONDS
                return self._with_its_map(culprit, line, separator)
        return culprit

    def _begin(self) -> None:
        self._deadline = time.monotonic() + _SECONDS
        self._step.listener.note(f"Running the {self._failure.role} again to find the record.")

    def _must_stop(self) -> bool:
        return self._step.resources.workers.is_cancelled or time.monotonic() > self._deadline

    @contextmanager
    def _bounded(self, attempt: Attempt) -> Iterator[None]:
        if self._must_stop():
            raise Killed
        try:
            with attempt.stopped_when(self._must_stop, Killed()):
                yield
        finally:
            self._step.staging.discard(attempt.id)

    def _fails_alike(self, *pieces: Bytes) -> bool:
        attempt = self._attempt.again()
        try:
            with self._bounded(attempt):
                self._launcher.run_on(attempt, self._evidence.program, pieces, lambda block: None)
        except AttemptFailed as failed:
            failed.failure.stderr = attempt.stderr_tail.decode(errors="replace")
            diagnose(failed.failure, self._step.job, self._step.job_folder)
            return _symptom(failed.failure) == _symptom(self._failure)
        return False

    def _window(self) -> tuple[bytes, bool, bool]:
        """Return the input around the place where the script stopped, and whether its start and its end are cut."""
        stop = (self._attempt.progress if self._failure.role == "reducer" else _WINDOW) + MIB
        chunks: deque[bytes] = deque()
        start = end = 0
        for chunk in self._evidence.stdin(self._attempt.again()):
            if self._must_stop():
                raise Killed
            if end > stop:
                return b"".join(chunks), start > 0, True
            chunks.append(chunk.tobytes())
            end += len(chunk)
            while start + len(chunks[0]) < min(end, stop - MIB) - _WINDOW:
                start += len(chunks.popleft())
        return b"".join(chunks), start > 0, False

    def _sorted_line(self, separator: bytes) -> bytes | None:
        text, is_start_cut, is_end_cut = self._window()
        if is_start_cut:
            text = text[_end_of_group(text, 0, separator) :]
        data = np.frombuffer(text, np.uint8)
        if not text or self._fails_alike() or not (found := _bisect(data, self._fails_alike)):
            return None
        # A script may fail only because a trial cut a key's records short. So it must also fail with the whole
        # group, and must not once the line and its copies are taken out.
        start, end = found
        line, group_end = text[start:end], _end_of_group(text, start, separator)
        if (is_end_cut and group_end == len(text)) or not self._fails_alike(data[:group_end]):
            return None
        others = re.sub(b"(?m)^" + re.escape(line), b"", text[start:group_end])
        return None if self._fails_alike(data[:start], np.frombuffer(others, np.uint8)) else line

    def _with_its_map(self, culprit: Culprit, line: bytes, separator: bytes) -> Culprit:
        """Run the maps again until one prints the line. Only that shows whether it had a separator as printed."""
        step, is_combiner = self._step, self._failure.role == "combiner"
        stage = MapStage(step.plan, self._launcher, step.resources.budget)
        for number in [self._attempt.task.number] if is_combiner else range(len(step.splits)):
            split = step.splits[number]
            name = f"{step.id.replace('job', 'attempt')}_m_{number:06d}_0"
            attempt = Attempt(name, Task("map", number, split.size, split), self._attempt.worker)
            with (
                self._bounded(attempt),
                self._launcher.launch(attempt) as launch,
                stage.run(launch, separator or b"\t") as batches,
            ):
                printed = next(filter(None, (_as_printed(batch, line, separator) for batch in batches)), None)
            if printed:
                has_no_tab = step.plan.map_key_split.separator == b"\t" and b"\t" not in printed
                if step.job.combiner and not is_combiner and not has_no_tab:
                    break  # A combiner may have made the reducer's line out of any map's records.
                path = "" if split.more else split.file.path
                return Culprit(path, 0, _shown(printed) if has_no_tab else culprit.text, number, has_no_tab)
        return culprit


def _as_printed(batch: Batch, line: bytes, separator: bytes) -> bytes | None:
    """Return the line of the batch that reaches the next script as `line`, if there is one."""
    lines = batch.laid_out(separator).lines
    start = (b"\n" + lines.data.tobytes()).find(b"\n" + line)
    row = int(lines.offsets.searchsorted(start))
    return batch.lines.spans.item(row) if start >= 0 and lines.offsets[row] == start else None


def _end_of_group(text: bytes, start: int, separator: bytes) -> int:
    """Return where the lines end that share the first field of the line at `start`."""
    key = text[start : text.index(b"\n", start)].partition(separator)[0]
    other = re.compile(b"\n(?!" + re.escape(key) + b"(?:\n|" + re.escape(separator) + b"))").search(text, start)
    return other.end() if other else len(text)


def _shown(line: bytes) -> str:
    return line.removesuffix(b"\n")[:_LONGEST_SHOWN].decode(errors="surrogateescape")


def _bisect(data: Bytes, fails: Callable[..., bool]) -> tuple[int, int] | None:
    # Leaving out the lines already passed is quick, but some scripts fail only for what they saw before.
    return first_failing_line(data, fails, remembers=False) or first_failing_line(data, fails, remembers=True)


def _symptom(failure: Failure) -> tuple[int, list[str]]:
    """Return the exit code and the error. A mapper's is known by its class alone, since its lines stand alone."""
    if failure.role == "mapper":
        return failure.exit_code, re.findall(r"(?m)^([\w.]+(?:Error|Exception|Iteration))\b", failure.stderr)[-1:]
    lines = [failure.origin.error] if failure.origin else failure.stderr.splitlines()[-1:]
    return failure.exit_code, [_PLACES.sub("", line) for line in lines]
