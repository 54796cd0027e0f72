"""Making a job's scripts find the other shipped files beside them on Hadoop, as they do in the job's folder."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

from streamkit.events import Failure
from streamkit.hadoop.classes import is_script
from streamkit.hadoop.paths import local_path
from streamkit.hadoop.streaming import Shipped, StreamingJob
from streamkit.job.model import Job
from streamkit.job.shipping import INTERPRETERS, scripts_of, shipped_paths

_START = "streamkit-start.sh"
_CODE_SUFFIXES = {*INTERPRETERS, ".pm", ".mjs", ".cjs", ".ts", ".php", ".lua", ".jl", ".r", ".tcl", ".bash"}


def code_of(job: Job) -> list[str]:
    """Return the shipped names that hold code. Only code asks where it lies, so data can stay behind its link."""
    scripts = {job.source / name for step in job.steps for name in scripts_of(step, job.source)}

    def is_code(path: Path) -> bool:
        with path.open("rb") as file:
            return path in scripts or path.suffix in _CODE_SUFFIXES or file.read(2) == b"#!"

    return [name for name in job.files if any(map(is_code, shipped_paths(job, [name])))]


def with_siblings(step: StreamingJob, code: list[str]) -> StreamingJob:
    """Return the step with its commands started by start.sh, unless its code has no sibling to look for."""
    if not code or len([*step.files, *step.cached_files, *step.archives]) < 2:
        return step

    def started(command: str | None) -> str | None:
        is_own = command and command.lower() not in ("cat", "aggregate", "none") and is_script(command)
        return f"/bin/sh {_START} {command}" if is_own else command

    return replace(
        step,
        mapper=started(step.mapper),
        combiner=started(step.combiner),
        reducer=started(step.reducer),
        files=[*step.files, Shipped.of(Path(__file__).with_name("start.sh"), _START)],
        variables=[*step.variables, f"STREAMKIT_CODE={':'.join(code)}"],
    )


def copy_code(step: StreamingJob, code: list[str], folder: str) -> None:
    """Put the code in the client's folder. Hadoop's local mode runs tasks there, and links only the missing names."""

    def copy(source: str, target: str) -> None:
        shutil.copyfile(source, target)
        os.chmod(target, 0o555)

    for entry in step.files:
        if entry.name in code:
            source, target = local_path(entry.path), os.path.join(folder, entry.name)
            if os.path.isdir(source):
                shutil.copytree(source, target, copy_function=copy, ignore_dangling_symlinks=True)
            else:
                copy(source, target)


def as_if_started_directly(failure: Failure) -> None:
    """Report a program that start.sh could not run as one that did not start."""
    said = re.fullmatch(rf"{re.escape(_START)}: (?:line )?\d+: (?:exec: )?(.*)\s*", failure.stderr)
    if said and failure.exit_code in (126, 127):
        failure.reason, failure.detail, failure.stderr = "start", said[1], ""
