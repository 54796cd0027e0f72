"""Running jobs from Python, for instance in a test."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from streamkit.check.findings import Report
from streamkit.check.job import check_command_line, check_folder
from streamkit.errors import StreamkitError, UsageError
from streamkit.formats.as_text import read_parts
from streamkit.job.arguments import Options
from streamkit.job.events import JobFailed, WarningKeeper
from streamkit.job.folder import load_job
from streamkit.job.summary import StepSummary
from streamkit.local.run import run_job
from streamkit.report.errors import explain

__all__ = ["JobFailed", "Report", "Result", "StreamkitError", "check_job", "run"]

StrPath = str | os.PathLike[str]


@dataclass
class Result:
    output: Path | None
    counters: dict[str, dict[str, int]]  # the scripts' own, by group and name
    steps: list[StepSummary]
    warnings: list[str]
    _kept: bytes

    def read_bytes(self) -> bytes:
        """All the parts, one after another."""
        return b"".join(read_parts(self.output)) if self.output else self._kept

    def lines(self) -> list[str]:
        return self.read_bytes().decode(errors="surrogateescape").split("\n")[:-1]

    def pairs(self) -> list[tuple[str, str]]:
        """Each line cut at its first tab."""
        return [line.partition("\t")[::2] for line in self.lines()]


def run(
    job: StrPath,
    inputs: StrPath | Sequence[StrPath] = (),
    output: StrPath | None = None,
    *,
    text: str | bytes | None = None,
    reducers: int | None = None,
    properties: Mapping[str, object] | None = None,
    overwrite: bool = False,
    resume: bool = False,
) -> Result:
    """Run a job folder, or a bundled job, as `streamkit run` does.

    The input is files, or `text`, or both. Without `output` the result is kept in memory.
    `properties` are what -D would give. Raises StreamkitError, or JobFailed if a script failed.
    """
    options = Options(reducers, {name: str(value) for name, value in (properties or {}).items()}, overwrite, resume)
    listener, chunks = WarningKeeper(), list[bytes]()
    with tempfile.TemporaryDirectory() as folder:
        paths = _paths(inputs, text, Path(folder))
        try:
            summary = run_job(load_job(job), paths, os.fspath(output) if output else chunks.append, options, listener)
        except JobFailed as error:
            error.args = (explain(error),)
            raise error from None
    path = Path(summary.output) if summary.output else None
    return Result(path, summary.counters, summary.steps, list(listener.warnings.values()), b"".join(chunks))


def check_job(
    job: StrPath | Sequence[str],
    inputs: StrPath | Sequence[StrPath] = (),
    *,
    text: str | bytes | None = None,
    properties: Mapping[str, object] | None = None,
    seed: int = 0,
) -> Report:
    """Check a job folder, or a list of Hadoop Streaming arguments, as `streamkit check` does.

    In a test, write `assert report.sound, str(report)`.
    """
    if not isinstance(job, str | os.PathLike):
        return check_command_line(job, (), seed)
    options = Options(properties={name: str(value) for name, value in (properties or {}).items()})
    with tempfile.TemporaryDirectory() as folder:
        return check_folder(load_job(job), _paths(inputs, text, Path(folder)), options, (), seed)


def _paths(inputs: StrPath | Sequence[StrPath], text: str | bytes | None, folder: Path) -> list[str]:
    paths = [os.fspath(inputs)] if isinstance(inputs, str | os.PathLike) else [os.fspath(path) for path in inputs]
    if text is not None:
        (folder / "text").write_bytes(text.encode(errors="surrogateescape") if isinstance(text, str) else text)
        paths.append(str(folder / "text"))
    if not paths:
        raise UsageError("There is no input: give `inputs` or `text`.")
    return paths
