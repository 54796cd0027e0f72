"""`--skip-bad`: finding the records that a mapper fails on, and running its map again without them.

After a map fails, its split is read once more, a chunk at a time, and a chunk that fails is searched by halves.
All that those runs print is dropped. The map's result comes from one last run, on the split without the bad records.
"""

import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from streamkit.columns.strings import Bytes, as_bytes
from streamkit.diagnose.failures import diagnose
from streamkit.engine.plan import Plan
from streamkit.engine.tasks import MapOutput, MapTask
from streamkit.errors import StreamkitError
from streamkit.events import Failure
from streamkit.formats.base import Reading, Records
from streamkit.formats.splits import Split
from streamkit.formats.text import lines_before, value_lines
from streamkit.hadoop.classes import is_script
from streamkit.hadoop.counters import Counters
from streamkit.local.bisection import first_failing_line, line_offsets
from streamkit.process.attempt import Attempt, AttemptFailed, Task
from streamkit.report.text import plural, printable
from streamkit.storage.layout import REJECTS
from streamkit.workflow.rejects import SKIPPED

if TYPE_CHECKING:
    from streamkit.local.step import LocalStep

_CHUNK_LINES = 16_384  # Each bad record costs about two chunks of lines, and each chunk costs a start of the mapper.
_NEIGHBOURS = 8
_SAMPLE_SECONDS = 10
_LONGEST_SHOWN = 500


class BadRecord(NamedTuple):
    path: str
    line: int  # in that file, from 1
    error: str
    text: bytes  # as the mapper reads it, with its line end
    row: int  # in its split, from 0

    def as_reject(self) -> bytes:
        fields = (re.sub(r"[\t\r\n]", " ", field) for field in (self.path, str(self.line), self.error))
        return os.fsencode("\t".join(fields)) + b"\t" + self.text


class Allowance:
    """The records that a whole job has skipped. One that a step meets again, as in a later round, counts once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._finders: dict[tuple[str, str, int], str] = {}

    def claim(self, step: "LocalStep", record: BadRecord) -> bool:
        """Raise if the record is one too many. Say whether this round of the step is the first to meet it."""
        most = step.job.conf.skip_bad
        with self._lock:
            finder = self._finders.setdefault((step.result.step, record.path, record.line), step.id)
            if len(self._finders) <= most:
                return finder == step.id
        shown = record.text[:_LONGEST_SHOWN].decode(errors="replace").rstrip("\n")
        raise StreamkitError(
            printable(
                f"The job has more than the {plural(most, 'bad record')} that --skip-bad allows. The mapper of "
                f"{step.result.name} also fails on line {record.line} of {record.path}:\n  {shown}\n  {record.error}"
            )
        )


class _NoOneRecord(Exception):
    """The mapper's failure cannot be put down to single records."""


def run_skipping(step: "LocalStep", usual: MapTask, task_for: Callable[[Plan], MapTask], attempt: Attempt) -> MapOutput:
    """Run a map as usual, and if its mapper fails on some records, again without them."""
    try:
        return usual.run(attempt)
    except AttemptFailed as failed:
        if failed.failure.role != "mapper" or failed.failure.reason != "exit" or not is_script(step.job.mapper):
            raise
        try:
            is_new = {record: step.allowance.claim(step, record) for record in _Search(step, attempt).records()}
        except _NoOneRecord:
            raise failed from None
        if not is_new:
            raise
    step.staging.discard(attempt.id)
    attempt.counters, attempt.progress, attempt.stderr_tail = Counters(), 0, b""
    step.watch(attempt)
    step.shortened.add(attempt.id)
    output = task_for(_without(step.plan, [record.row for record in is_new])).run(attempt)
    if new := [record for record in is_new if is_new[record]]:
        os.makedirs(f"{step.staging.attempt_folder(attempt.id)}/{REJECTS}", exist_ok=True)
        with step.staging.create(attempt.id, f"{REJECTS}/{attempt.id}-skipped.tsv") as file:
            file.writelines(record.as_reject() for record in new)
        attempt.counters.add(SKIPPED, len(new))
    return output


def bad_lines_in(step: "LocalStep", split: Split, sample: bytes) -> set[bytes]:
    """Return the lines of a file's sample that --skip-bad would take out, or none if it could not."""

    def search(attempt: Attempt) -> set[bytes]:
        try:
            with attempt.stopped_when(lambda: time.monotonic() - attempt.started > _SAMPLE_SECONDS, _NoOneRecord()):
                found = list(islice(_Search(step, attempt).bad_lines(as_bytes(sample)), most + 1))
        except (_NoOneRecord, AttemptFailed):
            return set()
        return {text for _, text, _ in found} if len(found) <= most else set()

    most = 2 * step.job.conf.skip_bad  # A sample has some of its lines twice.
    if most <= 0 or not sample.endswith(b"\n"):
        return set()
    return step.run_own_work([Task("map", 0, len(sample), split)], search)[0]


class _Search:
    """The search of one split. It runs as the attempt itself, so that the attempt's timeout and kill apply."""

    def __init__(self, step: "LocalStep", attempt: Attempt) -> None:
        self._step, self._attempt = step, attempt
        self._launcher = replace(step.launcher.quiet(), evidence={})
        self._program = step.launcher.cache.program("mapper", step.job.commands["mapper"])
        self._header = as_bytes(b"")  # The split's first good line starts every run, since it may be a header.
        self._failure: Failure | None = None  # of the latest run that failed

    def records(self) -> Iterator[BadRecord]:
        split, row = self._attempt.task.split, 0
        assert split
        for part in _parts(split):
            first_row, lines_earlier = row, None
            for chunk, lines in self._chunks(part):
                for number, text, error in self.bad_lines(chunk):
                    if lines_earlier is None:
                        lines_earlier = self._records_before(part)
                    line = lines_earlier + row - first_row + number + 1
                    yield BadRecord(part.file.path, line, error, text, row + number)
                row += lines

    def _chunks(self, part: Split) -> Iterator[tuple[Bytes, int]]:
        """Yield the mapper's input in chunks, each with its number of lines."""
        plan = self._step.plan
        for records in plan.input.read(part, plan.reading):
            if records.size:
                data = plan.mapper_stdin(records)
                offsets = line_offsets(data)
                if len(offsets) - 1 != records.size or offsets[-1] != len(data):
                    raise _NoOneRecord  # A record is not one line.
                for first in range(0, records.size, _CHUNK_LINES):
                    stop = min(first + _CHUNK_LINES, records.size)
                    yield data[offsets[first] : offsets[stop]], stop - first

    def bad_lines(self, chunk: Bytes) -> Iterator[tuple[int, bytes, str]]:
        """Yield the number, the text and the error of each line that the mapper fails on by itself."""
        offsets, number = line_offsets(chunk), 0
        while not len(self._header) and number < len(offsets) - 1:
            line = chunk[offsets[number] : offsets[number + 1]]
            if not self._fails(line):
                self._header = line.copy()
            elif self._fails() or not self._fails(chunk[offsets[number] :]):
                raise _NoOneRecord
            else:
                yield number, line.tobytes(), self._confirmed_error(line)
            number += 1
        while len(rest := chunk[offsets[number] :]) and self._fails(rest):
            if not (found := first_failing_line(rest, self._fails, remembers=False)):
                raise _NoOneRecord
            bad = int(offsets.searchsorted(offsets[number] + found[0]))
            # A line that fails alone, but not among its neighbours, is only a part of a longer record.
            first, stop = max(bad - _NEIGHBOURS, number), min(bad + 1 + _NEIGHBOURS, len(offsets) - 1)
            if not self._fails(chunk[offsets[first] : offsets[stop]]):
                raise _NoOneRecord
            line = rest[found[0] : found[1]]
            yield bad, line.tobytes(), self._confirmed_error(line)
            number = bad + 1

    def _confirmed_error(self, line: Bytes) -> str:
        if not self._fails(line) or not (failure := self._failure):
            raise _NoOneRecord
        diagnose(failure, self._step.job, self._step.job_folder)
        said = failure.origin.error if failure.origin else failure.stderr.strip().rpartition("\n")[2]
        return said[:_LONGEST_SHOWN] or f"exit code {failure.exit_code}"

    def _fails(self, *pieces: Bytes) -> bool:
        attempt = self._attempt
        attempt.raise_if_stopped()
        before = attempt.counters, attempt.stderr_tail, attempt.stderr_size
        attempt.counters, attempt.stderr_tail = Counters(), b""
        self._step.staging.discard(attempt.id)
        try:
            self._launcher.run_on(attempt, self._program, [self._header, *pieces], lambda block: None)
        except AttemptFailed as failed:
            if failed.failure.reason != "exit":
                raise
            self._failure = replace(failed.failure, stderr=attempt.stderr_tail.decode(errors="replace"))
            return True
        finally:
            attempt.counters, attempt.stderr_tail, attempt.stderr_size = before
        return False

    def _records_before(self, part: Split) -> int:
        plan = self._step.plan
        if plan.job.conf.reads_lines:
            return lines_before(part, plan.reading)
        others = (each for split in self._step.splits for each in _parts(split))
        earlier = (each for each in others if each.file.path == part.file.path and each.start < part.start)
        return sum(records.size for each in earlier for records in plan.input.read(each, plan.reading))


def _parts(split: Split) -> tuple[Split, ...]:
    return split._replace(more=()), *split.more


def _without(plan: Plan, rows: list[int]) -> Plan:
    """Return a plan whose mapper is not given those rows of its split."""

    def read(split: Split, reading: Reading) -> Iterator[Records]:
        first = 0
        for records in plan.input.read(split, reading):
            if records.size:
                bad = [row - first for row in rows if first <= row < first + records.size]
                lines = _cut_out(plan.mapper_stdin(records), bad)
                yield records._replace(size=records.size - len(bad), value_lines=lines)
            first += records.size

    return plan._replace(input=plan.input._replace(read=read), mapper_stdin=value_lines)


def _cut_out(data: Bytes, rows: list[int]) -> Bytes:
    if not rows:
        return data
    offsets = line_offsets(data)
    return np.concatenate(np.split(data, [offsets[edge] for row in rows for edge in (row, row + 1)])[::2])
