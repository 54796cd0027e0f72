"""What can be learnt about the attempt that failed a job: the cause, a replay, and the record at fault."""

import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from streamkit.errors import StreamkitError
from streamkit.formats.reading import Reading
from streamkit.formats.text import lines_before
from streamkit.job.events import Culprit, Failure, Listener
from streamkit.local.attempt import Attempt, AttemptFailed, Killed
from streamkit.local.context import Context, Evidence
from streamkit.local.reaper import remove_tree
from streamkit.local.replay import save_input, write_replay
from streamkit.shuffle.batch import WHOLE_LINE
from streamkit.shuffle.lines import Chunk
from streamkit.shuffle.marks import NEWLINE
from streamkit.shuffle.strings import Bytes
from streamkit.units import MIB

BISECT_SECONDS = 10
_LARGEST_BISECTED = 256 * MIB


def examine(failure: Failure, evidence: Evidence, context: Context, is_cancelled: Callable[[], bool]) -> None:
    """Fill in the failure. Nothing that goes wrong here may hide it."""
    attempt = evidence.launch.attempt
    with suppress(OSError, StreamkitError, MemoryError):
        folder = context.logs.folder() / attempt.id
        folder.mkdir()
        try:
            if save_input(evidence.stdin(attempt.again()), folder / "stdin"):
                failure.replay = write_replay(folder, evidence.program, evidence.launch, context.cache)
        finally:
            if not failure.replay:
                remove_tree(str(folder))
        is_unexplained = failure.role == "mapper" and failure.reason == "exit" and not failure.advice
        if failure.replay and is_unexplained and context.job.conf.get_bool("streamkit.bisect", True):
            failure.culprit = _find_culprit(failure, evidence, context, folder / "stdin", is_cancelled)


def _find_culprit(
    failure: Failure, evidence: Evidence, context: Context, stdin: Path, is_cancelled: Callable[[], bool]
) -> Culprit | None:
    split = evidence.launch.attempt.task.split
    reading = Reading(context.job.conf, context.settings.max_record)
    if not split or split.more or not context.job.reads_lines:
        return None
    if not 0 < stdin.stat().st_size <= _LARGEST_BISECTED:
        return None
    context.listener.note(
        f"Running the mapper again on parts of its input, for at most {BISECT_SECONDS} s, to find the record "
        "(-D streamkit.bisect=false turns this off)."
    )
    deadline = time.monotonic() + BISECT_SECONDS
    quiet = replace(context, listener=Listener(), keeps_logs=False)

    def fails_alike(*pieces: Bytes) -> bool:
        other = _rerun(evidence, quiet, pieces, lambda: is_cancelled() or time.monotonic() > deadline)
        return other is not None and _symptom(other) == _symptom(failure)

    data = np.fromfile(stdin, np.uint8)
    with suppress(Killed):
        if not fails_alike() and (found := _bisect(data, fails_alike)):
            start, end = found
            line = lines_before(split, reading) + int(np.count_nonzero(data[:end] == NEWLINE))
            return Culprit(
                split.file.path,
                line,
                data[start : min(end - 1, start + 500)].tobytes().decode(errors="surrogateescape"),
            )
    return None


def _bisect(data: Bytes, fails: Callable[..., bool]) -> tuple[int, int] | None:
    """The first line with which the script fails, and without which it does not."""
    ends = np.concatenate([[0], np.flatnonzero(data == NEWLINE) + 1])
    # Leaving out the lines already passed is quick, but some scripts fail only for what they saw before.
    for remembers in (False, True):
        low, high = 0, len(ends) - 1
        while True:
            middle = (low + high + 1) // 2
            # The first line always stays, since it may be a header.
            before = data[: ends[low if remembers else min(low, 1)]]
            if fails(before, data[ends[low] : ends[middle]]):
                if middle == low + 1:
                    return int(ends[low]), int(ends[middle])
                high = middle
            elif middle == high:
                break
            else:
                low = middle
    return None


def _rerun(
    evidence: Evidence, context: Context, pieces: tuple[Bytes, ...], must_stop: Callable[[], bool]
) -> Failure | None:
    attempt = evidence.launch.attempt.again()
    is_over = threading.Event()

    def watch() -> None:
        while not is_over.is_set() and not must_stop():
            is_over.wait(0.05)
        attempt.stop(Killed())

    def stdin(_: Attempt) -> list[Chunk]:
        return list(map(Chunk, pieces))

    threading.Thread(target=watch, daemon=True).start()
    try:
        with context.launch(attempt) as launch, context.pipe(launch, evidence.program, stdin, WHOLE_LINE) as printed:
            for _ in printed:
                pass
    except AttemptFailed as failed:
        return replace(failed.failure, stderr=attempt.stderr_tail.decode(errors="replace"))
    finally:
        is_over.set()
        context.staging.discard(attempt.id)
    return None


def _symptom(failure: Failure) -> tuple[int, list[str]]:
    """The exit code and the kind of exception, whose message may quote the record."""
    return failure.exit_code, re.findall(r"^([\w.]+(?:Error|Exception|Iteration))\b", failure.stderr, re.MULTILINE)[-1:]
