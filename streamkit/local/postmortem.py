"""What can be learnt about the attempt that failed a job: the cause, a replay, and the record at fault."""

import os
import re
import shlex
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from streamkit import reaper
from streamkit.columns.delimiters import NEWLINE
from streamkit.columns.strings import Bytes
from streamkit.errors import StreamkitError
from streamkit.events import Culprit, Failure
from streamkit.formats.text import lines_before
from streamkit.local.step import LocalStep
from streamkit.process.attempt import AttemptFailed, Killed
from streamkit.process.cache import Cache, Program
from streamkit.process.launcher import Evidence
from streamkit.process.starter import Launch
from streamkit.reaper import remove_tree
from streamkit.units import GIB, MIB

BISECT_SECONDS = 10
_SECRET = re.compile(
    r"(secret|password|(?<![a-z])token|(access|account)_?key)\w*=", re.IGNORECASE
)  # in a variable's name
_LARGEST_BISECTED = 256 * MIB
LARGEST_INPUT = GIB  # that is kept for a replay


def examine(failure: Failure, step: LocalStep) -> None:
    """Fill in the failure's replay and its culprit. Nothing that goes wrong here may hide the failure itself."""
    if not (evidence := step.launcher.evidence.get(failure.attempt)):
        return
    attempt = evidence.launch.attempt
    with suppress(OSError, StreamkitError, MemoryError):
        folder = step.resources.logs.folder() / attempt.id
        folder.mkdir()
        try:
            if save_input(evidence.stdin(attempt.again()), folder / "stdin"):
                failure.replay = write_replay(folder, evidence.program, evidence.launch, step.launcher.cache)
        finally:
            if not failure.replay:
                remove_tree(str(folder))
        is_unexplained = failure.role == "mapper" and failure.reason == "exit" and not failure.advice
        if failure.replay and is_unexplained and step.job.conf.bisect and not step.resources.workers.is_debugging:
            failure.culprit = _find_culprit(failure, evidence, step, folder / "stdin")


def _find_culprit(failure: Failure, evidence: Evidence, step: LocalStep, stdin: Path) -> Culprit | None:
    split, reading = evidence.launch.attempt.task.split, step.plan.reading
    if not split or split.more or not step.job.conf.reads_lines or not 0 < stdin.stat().st_size <= _LARGEST_BISECTED:
        return None
    step.listener.note(
        f"Running the mapper again on parts of its input, for at most {BISECT_SECONDS} s, to find the record "
        "(-D streamkit.bisect=false turns this off)."
    )
    deadline, launcher, workers = time.monotonic() + BISECT_SECONDS, step.launcher.quiet(), step.resources.workers

    def fails_alike(*pieces: Bytes) -> bool:
        attempt = evidence.launch.attempt.again()
        try:
            with attempt.stopped_when(lambda: workers.is_cancelled or time.monotonic() > deadline, Killed()):
                launcher.run_on(attempt, evidence.program, pieces, lambda block: None)
        except AttemptFailed as failed:
            failed.failure.stderr = attempt.stderr_tail.decode(errors="replace")
            return _symptom(failed.failure) == _symptom(failure)
        finally:
            step.staging.discard(attempt.id)
        return False

    data = np.fromfile(stdin, np.uint8)
    with suppress(Killed):
        if not fails_alike() and (found := _bisect(data, fails_alike)):
            start, end = found
            line = lines_before(split, reading) + int(np.count_nonzero(data[:end] == NEWLINE))
            text = data[start : min(end - 1, start + 500)].tobytes()
            return Culprit(split.file.path, line, text.decode(errors="surrogateescape"))
    return None


def _bisect(data: Bytes, fails: Callable[..., bool]) -> tuple[int, int] | None:
    """Return the start and end of the first line with which the script fails, and without which it does not."""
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


def _symptom(failure: Failure) -> tuple[int, list[str]]:
    """Return the exit code and the class of the exception. Its message is left out, since it may quote the record."""
    return failure.exit_code, re.findall(r"^([\w.]+(?:Error|Exception|Iteration))\b", failure.stderr, re.MULTILINE)[-1:]


def save_input(chunks: Iterable[Bytes], path: Path) -> bool:
    """Write a script's input to a file, and say whether it was small enough to keep."""
    with path.open("wb") as file:
        for chunk in chunks:
            file.write(chunk.data)
            if file.tell() > LARGEST_INPUT:
                return False
    return True


def write_replay(folder: Path, program: Program, launch: Launch, cache: Cache) -> str:
    """Complete a folder that holds `stdin`, and return the command."""
    for name in ("task", "tmp"):
        (folder / name).mkdir()
    if cache.folder.exists():
        shutil.copytree(cache.folder, folder / "files", symlinks=True)

    def moved(text: str) -> str:
        return text.replace(str(cache.folder), str(folder / "files"))

    for name, copy in cache.links.items():
        (folder / "task" / name).parent.mkdir(parents=True, exist_ok=True)
        if not os.path.lexists(folder / "task" / name):
            os.symlink(moved(copy), folder / "task" / name)
    # The caller's own variables, which may hold secrets, are inherited again rather than written down.
    variables = {name: value for name, value in launch.environment.items() if os.environ.get(name) != value}
    variables = {name: value for name, value in variables.items() if not _SECRET.search(f"{name}={value}")}
    del variables[reaper.MARKER]
    variables["TMPDIR"] = str(folder / "tmp")
    for name in ("mapreduce_task_output_dir", "mapred_work_output_dir"):
        variables[name] = f"file:{folder}/output"
    command = [os.path.join(".", moved(program.argv[0])), *map(moved, program.argv[1:])]
    lines = [
        "# Runs the attempt again, with your files as they are now. Arguments replace the command.",
        *(
            f"cp -RLf {shlex.join([_contents(original), moved(copy)])} 2>/dev/null && "
            f"chmod -R a+rx {shlex.quote(moved(copy))}"
            for copy, original in cache.originals.items()
        ),
        f"cd {shlex.quote(launch.folder if cache.in_place else str(folder / 'task'))} || exit",
        f"[ $# -gt 0 ] || set -- {shlex.join(command)}",
        " \\\n  ".join(["exec env", *(shlex.quote(f"{name}={value}") for name, value in variables.items())])
        + f' \\\n  "$@" < {shlex.quote(str(folder / "stdin"))}',
    ]
    (folder / "replay.sh").write_bytes(os.fsencode("\n".join(lines) + "\n"))
    return shlex.join(["sh", str(folder / "replay.sh")])


def _contents(path: str) -> str:
    return f"{path}/." if os.path.isdir(path) else path
