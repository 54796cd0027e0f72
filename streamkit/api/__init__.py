"""Running jobs from Python, for instance in a test or a notebook."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from streamkit.api.arguments import (
    GivenJob,
    Inputs,
    StrPath,
    Text,
    input_paths,
    job_of,
    path_of,
    property_texts,
    require,
)
from streamkit.api.result import Result, stderr_of
from streamkit.check.findings import Report
from streamkit.check.job import check_command_line, check_folder
from streamkit.env.variables import activate_env
from streamkit.errors import StreamkitError, UsageError, did_you_mean
from streamkit.events import JobFailed, WarningKeeper
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.paths import is_remote
from streamkit.job.model import Options
from streamkit.job.steps import up_to
from streamkit.local.backend import run_job
from streamkit.report.failure import explain
from streamkit.report.trace import trace_text, traced_steps

__all__ = ["JobFailed", "Report", "Result", "StreamkitError", "activate_env", "check_job", "run", "submit"]


def run(
    job: GivenJob,
    inputs: Inputs = (),
    output: StrPath | None = None,
    *,
    text: Text | None = None,
    reducers: int | None = None,
    properties: Mapping[str, object] | None = None,
    overwrite: bool = False,
    resume: bool = False,
    if_changed: bool = False,
    python: StrPath | None = None,
    trace: bool = False,
    trace_key: str | None = None,
    until: str | None = None,
    skip_bad: int | None = None,
) -> Result:
    """Run a job as `streamkit run` does. `job` is a path, a bundled job's name, or a dict of job.toml's keys.

    The input is files, or `text`, or both. `text` is one file's content, or a dict of them by file name.
    Without `output` the result is kept in memory. `properties` are what -D would give.
    `trace` and `trace_key` keep the records at each phase, and `until` ends the job at that step.
    `skip_bad` sets aside up to that many records that a mapper fails on.
    Raises StreamkitError, or JobFailed if a script failed.
    """
    require(reducers is None or str(reducers).isdecimal(), "reducers", "a whole number", reducers)
    require(isinstance(trace_key, str | None), "trace_key", "a string", trace_key)
    require(isinstance(until, str | None), "until", "a step's name", until)
    require(skip_bad is None or str(skip_bad).isdecimal(), "skip_bad", "a whole number", skip_bad)
    settings = property_texts(properties)
    settings |= {} if skip_bad is None else {Conf.skip_bad: str(skip_bad)}
    settings |= {Conf.trace: "true"} if trace else {}
    settings |= {Conf.trace_key: trace_key} if trace_key else {}
    loaded, count = job_of(job), None if reducers is None else int(reducers)
    options = Options(count, settings, overwrite, resume, path_of(python, "python") if python else None)
    options.if_changed = if_changed
    if until is not None:
        loaded, options = up_to(loaded, options, until)
    listener, chunks = WarningKeeper(), list[bytes]()
    with input_paths(inputs, text) as paths, _explaining():
        summary = run_job(loaded, paths, path_of(output, "output") if output else chunks.append, options, listener)
    path = summary.output and (summary.output if is_remote(summary.output) else Path(summary.output))
    result = Result(path, summary.counters, summary.steps, list(listener.warnings.values()), b"".join(chunks))
    result.stderr, result.rejects = stderr_of(summary.steps), summary.rejects
    if result.phases:
        runs = [each for step in summary.steps for each in step.runs]
        result.trace = trace_text(traced_steps([step.shape for step in loaded.steps], runs), trace_key or "")
    return result


def submit(
    job: GivenJob,
    inputs: Inputs = (),
    output: StrPath | None = None,
    *,
    text: Text | None = None,
    properties: Mapping[str, object] | None = None,
    **options: Any,
) -> Result:
    """Run a job on Hadoop, as `streamkit submit` does. It needs `output`, and takes `text` with local paths.

    `options` are that command's, with underscores: `reducers=8`, `local_paths=True`, `archives=["env.tgz#env"]`.
    """
    from streamkit.cluster.submit import Submission

    known = [field.name for field in fields(Submission) if field.name != "listener"]
    for name in options:
        if name not in known:
            raise UsageError(f"submit has no option `{name}`.{did_you_mean(name, known)}")
    if output is None:
        raise UsageError("submit needs `output`, the folder for the result.")
    is_local = options.get("local_paths") or options.get("temporary_cluster")
    if text is not None and not is_local:
        raise UsageError("`text` lies on this machine, so submit needs local_paths=True or temporary_cluster with it.")
    listener = WarningKeeper()
    with input_paths(inputs, text) as paths, _explaining():
        summary = Submission(
            job_of(job), paths, path_of(output, "output"), listener, properties=property_texts(properties), **options
        ).run()
    place = Path(summary.output or "") if is_local else summary.output
    return Result(place, summary.counters, summary.steps, list(listener.warnings.values()), rejects=summary.rejects)


def check_job(
    job: GivenJob | Sequence[str],
    inputs: Inputs = (),
    *,
    text: Text | None = None,
    properties: Mapping[str, object] | None = None,
    seed: int = 0,
    python: StrPath | None = None,
) -> Report:
    """Check a job as `run` takes it, or a list of Hadoop Streaming arguments, as `streamkit check` does.

    In a test, write `assert report.sound, str(report)`.
    """
    require(isinstance(seed, int), "seed", "a whole number", seed)
    if isinstance(job, Sequence) and not isinstance(job, str):
        require(python is None, "python", "left out for a list of arguments, whose commands name their own", python)
        return check_command_line([path_of(word, "job") for word in job], (), seed)
    options = Options(properties=property_texts(properties), python=path_of(python, "python") if python else None)
    with input_paths(inputs, text) as paths, _explaining():
        return check_folder(job_of(job), paths, options, (), seed, is_dict=isinstance(job, Mapping))


@contextmanager
def _explaining() -> Iterator[None]:
    """If the job fails, give its exception the whole explanation as its message."""
    try:
        yield
    except JobFailed as error:
        error.args = (explain(error),)
        raise error from None
