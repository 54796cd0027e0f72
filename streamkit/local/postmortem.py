"""What can be learnt about the attempt that failed a job: the cause, a replay, and the record at fault."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from streamkit import reaper
from streamkit.columns.strings import Bytes
from streamkit.diagnose.case import Case
from streamkit.diagnose.failures import advice_on_offsets, advice_on_record, reads_offsets
from streamkit.errors import StreamkitError
from streamkit.events import Failure
from streamkit.local.culprit import Search
from streamkit.local.step import LocalStep
from streamkit.process.cache import Cache, Program
from streamkit.process.starter import Launch
from streamkit.reaper import remove_tree
from streamkit.report.failure import describe
from streamkit.report.text import printable
from streamkit.units import GIB

_SECRET = re.compile(
    r"(secret|password|(?<![a-z])token|(access|account)_?key)\w*=", re.IGNORECASE
)  # in a variable's name
LARGEST_INPUT = GIB  # that is kept for a replay


def examine(failure: Failure, step: LocalStep) -> None:
    """Fill in the failure's replay and its culprit. Nothing that goes wrong here may hide the failure itself."""
    if not (evidence := step.launcher.evidence.get(failure.attempt)):
        return
    attempt = evidence.launch.attempt
    with suppress(OSError, StreamkitError, MemoryError):
        folder = step.resources.logs.folder() / f"{attempt.task.kind[0]}{attempt.task.number}"
        if folder.exists():  # Steps that run side by side may both fail.
            folder = folder.with_name(attempt.id)
        folder.mkdir()
        try:
            if save_input(evidence.stdin(attempt.again()), folder / "stdin"):
                failure.replay = write_replay(folder, evidence.program, evidence.launch, step.launcher.cache)
        finally:
            if not failure.replay:
                remove_tree(str(folder))
        may_bisect = step.job.conf.bisect and not step.resources.workers.is_debugging
        if failure.reason == "exit" and not failure.advice and not failure.is_certain and may_bisect:
            search = Search(failure, evidence, step)
            if failure.role != "mapper":
                failure.culprit = search.in_sorted_input()
                failure.advice = advice_on_record(failure)
            elif failure.replay and _is_due_to_offsets(failure, step, search, folder / "stdin"):
                failure.advice = advice_on_offsets(Case(failure, step.job, step.job_folder, on_cluster=False))
            elif failure.replay and attempt.id not in step.shortened:
                failure.culprit = search.in_split(folder / "stdin")
        folder.mkdir(exist_ok=True)
        (folder / "log").write_text(printable(describe(failure, verbose=True)) + "\n", encoding="utf-8")
        failure.account = str(folder / "log")


def _is_due_to_offsets(failure: Failure, step: LocalStep, search: Search, stdin: Path) -> bool:
    return reads_offsets(failure, step.job.conf) and search.passes_without_offsets(stdin)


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
