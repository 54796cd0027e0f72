"""Checking what a caller passes to the API, and turning it into a job and its input."""

import os
import re
import shlex
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from streamkit.errors import UsageError
from streamkit.job.folder import load_job, read_job
from streamkit.job.model import Job
from streamkit.job.shipping import files_to_ship
from streamkit.job.step_keys import Table

StrPath = str | os.PathLike[str]
GivenJob = StrPath | Mapping[str, Any]
Inputs = StrPath | Sequence[StrPath]
Text = str | bytes | Mapping[str, str | bytes]

_NO_SCRIPTS = {"mapper": "", "combiner": "", "reducer": ""}


def require(is_right: bool, name: str, wanted: str, value: object) -> None:
    if not is_right:
        raise UsageError(f"`{name}` must be {wanted}, not {value!r:.60}.")


def path_of(value: StrPath, name: str) -> str:
    require(isinstance(value, str | os.PathLike), name, "a path", value)
    return os.fspath(value)


def property_texts(properties: Mapping[str, object] | None) -> dict[str, str]:
    require(isinstance(properties, Mapping | None), "properties", "a dict", properties)
    return {str(name): str(value) for name, value in (properties or {}).items()}


def job_of(job: GivenJob) -> Job:
    if isinstance(job, str | os.PathLike):
        return load_job(job)
    _refuse_function(job, "job")
    require(isinstance(job, Mapping) and bool(job), "job", "a path, a bundled job or a dict of job.toml's keys", job)
    top = Table(_as_in_toml(job, "job"), "The job's dict")
    # The current folder may hold anything, so a reducer.py that happens to lie there is no part of this job.
    for step in top.tables("step") or [top]:
        step.values.update(_NO_SCRIPTS | step.values)
    loaded = read_job(Path.cwd(), top)
    return replace(loaded, files=files_to_ship(loaded.folder, loaded.steps, top, whole_folder=False))


def _as_in_toml(value: object, key: str) -> Any:
    """Return a copy that has only TOML's types. A key whose value is None is left out."""
    _refuse_function(value, key)
    if isinstance(value, Mapping):
        return {str(name): _as_in_toml(inner, str(name)) for name, inner in value.items() if inner is not None}
    if isinstance(value, list | tuple):
        return [_as_in_toml(inner, key) for inner in value]
    if isinstance(value, os.PathLike):
        path = Path(value)
        path = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        return shlex.quote(str(path)) if key in _NO_SCRIPTS else str(path)
    require(isinstance(value, str | int | float), key, "a string, a number, a path, a list or a dict", value)
    require("\0" not in str(value), key, "free of NUL characters", value)
    return value


def _refuse_function(value: object, key: str) -> None:
    if callable(value):
        raise UsageError(
            f"`{key}` is a Python function, and tasks run in other processes, from files. Put it in a file "
            '(in a notebook, start its cell with %%writefile steps.py) and name it: {"mapper": "steps.py:NAME"}.'
        )


@contextmanager
def input_paths(inputs: Inputs, text: Text | None) -> Iterator[list[str]]:
    """Give a job's inputs as paths. `text` lies in temporary files meanwhile."""
    is_many = isinstance(inputs, Iterable) and not isinstance(inputs, str | bytes | Mapping)
    require(not isinstance(inputs, Mapping), "inputs", "paths (the files' contents go in `text`)", inputs)
    given: Any = inputs if is_many else [inputs]
    paths = [path_of(path, "inputs") for path in given]
    with tempfile.TemporaryDirectory() as folder:
        for name, content in _files_of(text):
            Path(folder, name).write_bytes(content)
        paths += [folder] if os.listdir(folder) else []
        if not paths:
            raise UsageError("There is no input: give `inputs` or `text`.")
        yield paths


def _files_of(text: Text | None) -> Iterator[tuple[str, bytes]]:
    if text is None:
        return
    for name, content in (text if isinstance(text, Mapping) else {"text": text}).items():
        is_plain = isinstance(name, str) and re.fullmatch(r"(?![_.])[^/:\x00-\x1f]+", name)
        if not is_plain or len(os.fsencode(name)) > 255:
            raise UsageError(
                f"{name!r:.60} cannot name a file in `text`. Use a plain name such as a.csv, with no / or colon. "
                "Hadoop skips files that start with _ or a dot."
            )
        require(isinstance(content, str | bytes), "text", "a string, bytes, or a dict of them by file name", content)
        yield name, content.encode(errors="surrogateescape") if isinstance(content, str) else content
