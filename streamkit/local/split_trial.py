"""Finding out, before a file is cut into several maps, whether the cuts would change what the mapper prints.

A file's sample is the first and last lines of each planned split. The mapper reads the sample once whole, and once
in pieces that begin where the splits do. A mapper that skips a header, reads records that span lines or loads the
whole file then fails, or prints other records.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from streamkit.engine.plan import Plan
from streamkit.events import JobFailed, Listener
from streamkit.formats.splits import Split
from streamkit.hadoop import classes
from streamkit.hadoop.streaming import StreamingJob
from streamkit.local.resources import Resources
from streamkit.local.skipping import bad_lines_in
from streamkit.local.step import LocalStep
from streamkit.local.trial_runs import Printed, joined, run_on_samples
from streamkit.process.attempt import Task
from streamkit.units import KIB

_WINDOW = 8 * KIB


class _Piece(NamedTuple):
    split: Split  # what the mapper is told that it reads
    text: bytes


def may_cut(job: StreamingJob, resources: Resources, job_folder: Path) -> bool:
    """Say whether the mapper succeeds on every file's sample, and prints the same whole as in pieces."""
    with LocalStep("trial", job, resources, Listener(), job_folder) as step:
        samples = [_sample(step.plan, of_one_file) for of_one_file in _by_file(step.splits) if len(of_one_file) > 1]
        with suppress(JobFailed):
            return _passes(step, samples)
        with suppress(JobFailed):
            good = [_without_bad_lines(step, pieces) for pieces in samples]
            return good != samples and _passes(step, good)
    return False


def _passes(step: LocalStep, samples: list[list[_Piece]]) -> bool:
    runs = [run for pieces in samples for run in (_joined(pieces), *pieces)]
    tasks = [Task("map", number, len(run.text), run.split) for number, run in enumerate(runs)]
    printed = iter(run_on_samples(step, tasks, [run.text for run in runs]) if runs else ())
    return all(_agree(next(printed), [next(printed) for _ in pieces], bool(step.job.reducers)) for pieces in samples)


def _without_bad_lines(step: LocalStep, pieces: list[_Piece]) -> list[_Piece]:
    """Take out the lines that --skip-bad will skip. A failure on one of those says nothing about the cuts."""
    bad = bad_lines_in(step, *_joined(pieces))
    return [
        _Piece(split, b"".join(line for line in text.splitlines(keepends=True) if line not in bad))
        for split, text in pieces
    ]


def _agree(whole: Printed, pieces: list[Printed], is_shuffled: bool) -> bool:
    """Say whether the runs printed the same, and printed something. Order counts only in a map-only step."""
    records, counters = joined(pieces)
    if not records or counters != whole.counters:
        return False
    return records == whole.records or (
        is_shuffled and sorted(records.split(b"\n")) == sorted(whole.records.split(b"\n"))
    )


def _by_file(splits: list[Split]) -> list[list[Split]]:
    by_path = defaultdict(list)
    for split in splits:
        for part in (split._replace(more=()), *split.more):
            by_path[part.file.path].append(part)
    return [sorted(parts, key=lambda part: part.start) for parts in by_path.values()]


def _joined(pieces: list[_Piece]) -> _Piece:
    file = pieces[0].split.file
    return _Piece(Split(file, 0, file.size), b"".join(piece.text for piece in pieces))


def _sample(plan: Plan, splits: list[Split]) -> list[_Piece]:
    def stdin_of(split: Split) -> bytes:
        return b"".join(plan.mapper_stdin(some).tobytes() for some in plan.input.read(split, plan.reading) if some.size)

    def first_block(split: Split) -> bytes:
        return next((plan.mapper_stdin(some).tobytes() for some in plan.input.read(split, plan.reading)), b"")

    # A table can be entered only at its cuts, so a split's last records are out of reach.
    is_table = plan.job.input_format == classes.TABLE_INPUT
    ends = [(first_block(split), b"") if is_table else _ends(split, stdin_of) for split in splits]
    if plan.job.conf.record_delimiter or plan.job.input_format == classes.STREAM_INPUT:  # Records hold line breaks.
        return [_Piece(split, head + tail) for split, (head, tail) in zip(splits, ends, strict=True)]
    pieces = [_Piece(split, _trimmed(*both)) for split, both in zip(splits, ends, strict=True)]
    # The last piece comes twice, which shows a mapper that drops the lines that it has seen before.
    return list(_with_more_cuts([*pieces, pieces[-1]]))


def _ends(split: Split, stdin_of: Callable[[Split], bytes]) -> tuple[bytes, bytes]:
    """Return a split's first and last records. In a format of blocks, a small window may hold none."""

    def widen(window_at: Callable[[int], Split], most: int) -> tuple[bytes, int]:
        width = min(_WINDOW, most)
        while not (text := stdin_of(window_at(width)) if width else b"") and width < most:
            width = min(8 * width, most)
        return text, width

    head, used = widen(lambda width: split._replace(length=width), split.length)
    tail, _ = widen(lambda width: Split(split.file, split.end - width, width), split.length - used)
    return head, tail


def _trimmed(head: bytes, tail: bytes) -> bytes:
    """Keep about a window of whole lines at each end."""
    text = head + tail
    head_end = text.find(b"\n", _WINDOW) + 1 or len(text)
    tail_start = text.rfind(b"\n", 0, -_WINDOW) + 1
    return text[:head_end] + text[max(tail_start, head_end) :]


def _with_more_cuts(pieces: list[_Piece]) -> Iterator[_Piece]:
    """Add cuts that expose records of several lines. The sample skips lines, so its own cuts may miss them.

    One comes a line after the first planned cut: records of a fixed number of lines cannot start at both. The others
    follow the first two lines with an unpaired quote, one of which opens a quoted line break if the file has any.
    """
    quotes_left = 2
    for number, (split, text) in enumerate(pieces):
        lines = text.splitlines(keepends=True)
        offsets = list(accumulate(map(len, lines)))
        after_quotes = [end for line, end in zip(lines, offsets, strict=True) if line.count(b'"') % 2][:quotes_left]
        quotes_left -= len(after_quotes)
        cuts = {0, *after_quotes, *(offsets[:1] if number == 1 else ())} - {len(text)}
        for start, end in pairwise([*sorted(cuts or {0}), len(text)]):
            yield _Piece(split._replace(start=split.start + start), text[start:end])
