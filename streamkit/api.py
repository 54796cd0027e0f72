"""Running jobs from Python, for instance in a test."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from streamkit.check.findings import Report
from streamkit.check.job import check_command_line, check_folder
from streamkit.diagnose.observations import refuse_loss
from streamkit.env.variables import activate_env
from streamkit.errors import StreamkitError, UsageError
from streamkit.events import JobFailed, WarningKeeper
from streamkit.formats.as_text import text_of_parts
from streamkit.hadoop.paths import is_remote
from streamkit.job.folder import load_job
from streamkit.job.model import Options
from streamkit.local.backend import run_job
from streamkit.report.failure import explain
from streamkit.storage.inputs import parts_of
from streamkit.workflow.driver import StepSummary

__all__ = ["JobFailed", "Report", "Result", "StreamkitError", "activate_env", "check_job", "run", "submit"]

StrPath = str | os.PathLike[str]


@dataclass
class Result:
    output: Path | str | None  # a string if it is on a cluster or a store
    counters: dict[str, dict[str, int]]  # the scripts' own, by group and name
    steps: list[StepSummary]
    warnings: list[str]
    _kept: bytes = b""

    def read_bytes(self) -> bytes:
        """Return all the parts, one after another."""
        if isinstance(self.output, str) and not is_remote(self.output):
            raise StreamkitError(
                f"The result is on the cluster, in {self.output}. Submit with local_paths=True to read it."
            )
        return b"".join(text_of_parts(parts_of(str(self.output)), refuse_loss)) if self.output else self._kept

    def lines(self) -> list[str]:
        return self.read_bytes().decode(errors="surrogateescape").split("\n")[:-1]

    def pairs(self) -> list[tuple[str, str]]:
        """Return each line cut at its first tab."""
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
    python: StrPath | None = None,
) -> Result:
    """Run a job folder, or a bundled job, as `streamkit run` does.

    The input is files, or `text`, or both. Without `output` the result is kept in memory.
    `properties` are what -D would give. Raises StreamkitError, or JobFailed if a script failed.
    """
    options = Options(reducers, _texts(properties), overwrite, resume, os.fspath(python) if python else None)
    listener, chunks = WarningKeeper(), list[bytes]()
    with _input_paths(inputs, text) as paths:
        summary = run_job(load_job(job), paths, os.fspath(output) if output else chunks.append, options, listener)
    path = summary.output and (summary.output if is_remote(summary.output) else Path(summary.output))
    return Result(path, summary.counters, summary.steps, list(listener.warnings.values()), b"".join(chunks))


def submit(
    job: StrPath,
    inputs: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    properties: Mapping[str, object] | None = None,
    **options: Any,
) -> Result:
    """Run a job on Hadoop, as `streamkit submit` does.

    `options` are that command's, with underscores: `reducers=8`, `local_paths=True`, `archives=["env.tgz#env"]`.
    """
    from streamkit.cluster.submit import Submission

    listener = WarningKeeper()
    with _input_paths(inputs, None) as paths:
        submission = Submission(
            load_job(job), paths, os.fspath(output), listener, properties=_texts(properties), **options
        )
        summary = submission.run()
    place = Path(summary.output or "") if submission.local_paths or submission.temporary_cluster else summary.output
    return Result(place, summary.counters, summary.steps, list(listener.warnings.values()))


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
    options = Options(properties=_texts(properties))
    with _input_paths(inputs, text) as paths:
        return check_folder(load_job(job), paths, options, (), seed)


def _texts(properties: Mapping[str, object] | None) -> dict[str, str]:
    return {name: str(value) for name, value in (properties or {}).items()}


@contextmanager
def _input_paths(inputs: StrPath | Sequence[StrPath], text: str | bytes | None) -> Iterator[list[str]]:
    """Give a job's inputs as paths. If the job fails, its exception gets the whole explanation as its message."""
    paths = [os.fspath(inputs)] if isinstance(inputs, str | os.PathLike) else [os.fspath(path) for path in inputs]
    with tempfile.TemporaryDirectory() as folder:
        if text is not None:
            Path(folder, "text").write_bytes(text.encode(errors="surrogateescape") if isinstance(text, str) else text)
            paths.append(f"{folder}/text")
        if not paths:
            raise UsageError("There is no input: give `inputs` or `text`.")
        try:
            yield paths
        except JobFailed as error:
            error.args = (explain(error),)
            raise error from None
