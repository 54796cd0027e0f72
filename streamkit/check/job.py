"""Checking a job folder step by step, or a Hadoop Streaming command line."""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from streamkit.check.findings import LIBERTIES, Report
from streamkit.check.sample import sample, save
from streamkit.check.step import Checker
from streamkit.diagnose.pitfalls import readable_inputs
from streamkit.errors import UsageError
from streamkit.events import JobFailed, Listener, StepResult
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.flags import read_flags
from streamkit.hadoop.paths import escape_glob
from streamkit.hadoop.streaming import StreamingJob
from streamkit.job.model import Job, Options
from streamkit.job.steps import fixed_reducers, job_wide_conf
from streamkit.local.backend import LocalBackend
from streamkit.local.localize import localized, on_default_file_system
from streamkit.local.logs import Logs
from streamkit.local.resources import Resources, Settings
from streamkit.local.step import LocalStep
from streamkit.workflow.driver import Route, drive


@contextmanager
def _checking(report: Report, conf: Conf, liberties: Collection[str]) -> Iterator[Checker]:
    started = time.monotonic()
    with Resources(Settings.read(conf | {Conf.debug: "false"})) as resources:
        # The trials' stderr goes to scratch space. Only the inputs of findings are kept among the user's logs.
        kept_logs, resources.logs = resources.logs, Logs(str(resources.scratch.path / "logs"))
        yield Checker(report, liberties or LIBERTIES, resources, kept_logs)
    if report.sound and not any(tried.liberties and tried.lines != 0 for tried in report.tried):
        raise UsageError(
            "There was nothing to check: the input is empty, or --only names nothing that the job has or declares."
        )
    report.seconds = round(time.monotonic() - started, 3)


def check_command_line(arguments: Sequence[str], liberties: Collection[str], seed: int) -> Report:
    """Check Hadoop Streaming arguments. -output may be left out, and is never written."""
    job, report = StreamingJob.from_argv([*arguments, "-output", "unused"]), Report("streaming", seed)
    is_explicit = bool(read_flags(arguments)["numReduceTasks"]) or Conf.reducers in job.properties
    with _checking(report, job.conf, liberties) as checker:
        checker.check(
            "streaming", on_default_file_system(job), is_explicit and job.reducers == 1 and "reducers" not in liberties
        )
    return report


def check_folder(job: Job, inputs: Sequence[str], options: Options, liberties: Collection[str], seed: int) -> Report:
    """Each step is checked on what the steps before it made of the sample. Of a loop, the first round is checked."""
    conf, report = job_wide_conf(job, options), Report(job.name, seed)
    job = replace(job, steps=[replace(step, total_order=False) for step in job.first_rounds().steps])
    with _checking(report, conf, liberties) as checker:
        checker.form = "file" if job.file else "folder"
        scratch = checker.resources.scratch.path
        patterns, files = readable_inputs(inputs, conf, scratch)
        if conf.reads_lines:
            lines = sample(files, seed, checker.resources.settings.max_record)
            patterns = list(map(escape_glob, save(lines, scratch / "sample"))) or patterns
        backend = _CheckingBackend(job, conf, checker)
        try:
            drive(job, options, Route(patterns, str(scratch / "steps")), backend, Listener(), scratch)
        except JobFailed:  # A step cannot run, so neither can those after it.
            if report.sound:
                raise
    order = [step.name for step in job.steps]
    report.tried.sort(key=lambda tried: order.index(tried.step))
    report.findings.sort(key=lambda finding: order.index(finding.step))
    return report


class _CheckingBackend(LocalBackend):
    """Checks each step, and then runs it to feed the next."""

    def __init__(self, job: Job, conf: Conf, checker: Checker) -> None:
        super().__init__(job, conf, checker.resources)
        self._checker = checker

    def may_cut(self, job: StreamingJob) -> bool:
        return True  # The check varies the splits itself.

    def run(self, name: str, job: StreamingJob, listener: Listener) -> StepResult:
        step = next(step for step in self.job.steps if step.name == name)
        self._checker.check(name, job, fixed_reducers(step) == 1, self.job.folder, step)
        if step is self.job.steps[-1]:
            return StepResult(name)
        with LocalStep(name, localized(job), self.resources, listener, self.job.folder) as local:
            return local.run()
