"""Checking a job folder step by step, or a Hadoop Streaming command line."""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from streamkit.check.findings import LIBERTIES, Report
from streamkit.check.sample import sample, save
from streamkit.check.step import StepCheck
from streamkit.errors import UsageError
from streamkit.formats.listing import list_inputs
from streamkit.job.arguments import Options, fixed_reducers, job_wide_conf
from streamkit.job.conf import Conf
from streamkit.job.events import JobFailed, Listener, StepResult
from streamkit.job.flow import Flow
from streamkit.job.library import library_for
from streamkit.job.model import Job
from streamkit.job.paths import escape_glob
from streamkit.job.streaming import StreamingJob, parse_job, reads_lines
from streamkit.local.files import LocalFiles
from streamkit.local.inputs import input_patterns, refuse_misread
from streamkit.local.liberties import Liberties
from streamkit.local.logs import Logs
from streamkit.local.resources import Resources
from streamkit.local.settings import Settings
from streamkit.local.step import run_step


class _Checker:
    def __init__(self, name: str, resources: Resources, logs: Logs, liberties: Collection[str], seed: int) -> None:
        self.report = Report(name, seed)
        self.resources = resources
        self._logs = logs
        self._liberties = liberties or LIBERTIES

    def check(self, name: str, job: StreamingJob, has_one_reducer: bool) -> None:
        report = self.report
        step = StepCheck(name, job, has_one_reducer, self._liberties, report.seed, self.resources, self._logs.folder)
        tried, findings = step.perform()
        report.tried.append(tried)
        report.findings.extend(findings)


@contextmanager
def _checking(name: str, conf: Conf, liberties: Collection[str], seed: int) -> Iterator[_Checker]:
    started = time.monotonic()
    with Resources(Settings.read(conf)) as resources:
        # The stderr of trials is not worth keeping, and the inputs of findings are.
        kept_logs, resources.logs = resources.logs, Logs(str(resources.scratch.path / "logs"))
        checker = _Checker(name, resources, kept_logs, liberties, seed)
        yield checker
    if checker.report.sound and not any(tried.liberties and tried.lines != 0 for tried in checker.report.tried):
        raise UsageError("There was nothing to check: the input is empty, or --only names nothing that the job has.")
    checker.report.seconds = round(time.monotonic() - started, 3)


def check_command_line(arguments: Sequence[str], liberties: Collection[str], seed: int) -> Report:
    """-output may be left out, and is never written."""
    job = parse_job([*arguments, "-output", "unused"])
    with _checking("streaming", job.conf, liberties, seed) as checker:
        is_fixed = job.conf.get("mapreduce.job.reduces") == "1" and "reducers" not in liberties
        checker.check("streaming", job, has_one_reducer=is_fixed)
    return checker.report


def check_folder(job: Job, inputs: Sequence[str], options: Options, liberties: Collection[str], seed: int) -> Report:
    """Each step is checked on what the steps before it made of the sample. Of a loop, the first round is."""
    conf = job_wide_conf(job, options)
    job = replace(job, steps=[replace(step, rounds=1, until=None, require=[], total_order=False) for step in job.steps])
    with _checking(job.name, conf, liberties, seed) as checker:
        scratch = checker.resources.scratch.path
        patterns = input_patterns(inputs, scratch)
        files = list_inputs(patterns, conf)
        refuse_misread(files, conf)
        if reads_lines(conf):
            lines = sample(files, seed, checker.resources.settings.max_record)
            patterns = list(map(escape_glob, save(lines, scratch / "sample"))) or patterns
        options = replace(options, library=library_for(job, scratch))
        backend = _CheckingBackend(job, checker, LocalFiles(conf))
        try:
            Flow(job, options, patterns, str(scratch / "steps"), backend, Listener()).run()
        except JobFailed:  # a step cannot run, so neither can those after it
            if checker.report.sound:
                raise
    order = [step.name for step in job.steps]
    checker.report.tried.sort(key=lambda tried: order.index(tried.step))
    checker.report.findings.sort(key=lambda finding: order.index(finding.step))
    return checker.report


class _CheckingBackend:
    def __init__(self, job: Job, checker: _Checker, files: LocalFiles) -> None:
        self.files = files
        self._job = job
        self._checker = checker

    def run(self, name: str, arguments: Sequence[str], listener: Listener) -> StepResult:
        step = next(step for step in self._job.steps if step.name == name)
        job = parse_job(arguments)._replace(folder=self._job.folder)
        self._checker.check(name, job, has_one_reducer=fixed_reducers(step) == 1)
        if step is self._job.steps[-1]:
            return StepResult(name)
        return run_step(name, job, self._checker.resources, listener, Liberties(is_trial=True))

    def cancel(self) -> None:
        self._checker.resources.workers.is_cancelled = True
