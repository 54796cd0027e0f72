"""Checking a job folder step by step, or a Hadoop Streaming command line."""

import tempfile
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from streamkit.check.again import job_arguments, streaming_arguments
from streamkit.check.enough import FEW, PLENTY
from streamkit.check.findings import LIBERTIES, Report
from streamkit.check.sample import SCALES, Line, Sample, sample, save
from streamkit.check.step import Checker, Subject
from streamkit.diagnose.pitfalls import readable_inputs
from streamkit.errors import UsageError
from streamkit.events import JobFailed, Listener, StepResult
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.flags import read_flags
from streamkit.hadoop.paths import escape_glob
from streamkit.hadoop.streaming import StreamingJob
from streamkit.job.model import JOB_INPUT, Job, Options, Step
from streamkit.job.steps import fixed_reducers, job_wide_conf
from streamkit.local.backend import LocalBackend, require_python
from streamkit.local.localize import localized, on_default_file_system
from streamkit.local.logs import Logs
from streamkit.local.resources import Resources, Settings
from streamkit.local.step import LocalStep
from streamkit.report.text import plural
from streamkit.workflow.driver import Route, drive

_SLOW_PASS_SECONDS = 3  # The sample is not grown once it takes this long to go through the steps.


@contextmanager
def _checking(report: Report, conf: Conf, liberties: Collection[str]) -> Iterator[Checker]:
    started = time.monotonic()
    with Resources(Settings.read(conf | {Conf.debug: "false"})) as resources:
        # The trials' stderr goes to scratch space. Only the inputs of findings are kept among the user's logs.
        kept_logs, resources.logs = resources.logs, Logs(str(resources.scratch.path / "logs"))
        yield (checker := Checker(report, liberties or LIBERTIES, resources, kept_logs))
    report.warnings = list(checker.listener.warnings.values())
    if not report.findings and not any(tried.liberties and tried.lines != 0 for tried in report.tried):
        raise UsageError(
            "There was nothing to check: the input is empty, or --only names nothing that the job has or declares."
        )
    report.seconds = round(time.monotonic() - started, 3)


def check_command_line(arguments: Sequence[str], liberties: Collection[str], seed: int) -> Report:
    """Check Hadoop Streaming arguments. -output may be left out, and is never written."""
    job, report = StreamingJob.from_argv([*arguments, "-output", "unused"]), Report("streaming", seed)
    is_explicit = bool(read_flags(arguments)["numReduceTasks"]) or Conf.reducers in job.properties
    with _checking(report, job.conf, liberties) as checker:
        job, has_one_reducer = on_default_file_system(job), is_explicit and job.reducers == 1
        again = partial(streaming_arguments, job, checker.resources.scratch.path)
        subject = Subject("streaming", job, has_one_reducer and "reducers" not in liberties, again)
        checker.check(subject, *checker.prepare(subject))
    return report


def check_folder(
    job: Job, inputs: Sequence[str], options: Options, liberties: Collection[str], seed: int, is_dict: bool = False
) -> Report:
    """Each step is checked on what the steps before it made of the sample. Of a loop, the first round is checked.

    A step that gets too little waits for a pass with a larger sample. `is_dict` is for a job that no path names.
    """
    require_python(job, options)
    conf, report = job_wide_conf(job, options), Report(job.name, seed)
    job = replace(job, steps=[replace(step, total_order=False) for step in job.first_rounds().steps])
    with _checking(report, conf, liberties) as checker:
        checker.form = "file" if job.file else "folder"
        patterns, files = readable_inputs(inputs, conf, checker.resources.scratch.path)
        backend = _CheckingBackend(job, options, checker, None if is_dict else list(inputs))
        for scale in SCALES:
            started, lines, is_whole = time.monotonic(), None, True
            earlier_sizes = dict(backend.sizes)
            take = partial(sample, files, seed, checker.resources.settings.max_record, scale)
            if tables := {step.properties[Conf.table] for step in job.steps if step.formats.table}:
                backend.tables = {table: take(table) for table in tables}
                is_whole = all(each.is_whole for each in backend.tables.values())
            elif conf.reads_lines:
                lines, is_whole = take()
            backend.go_through(patterns, lines, is_whole, is_last=is_whole or scale == SCALES[-1])
            if backend.waiting and time.monotonic() - started - backend.checking_seconds > _SLOW_PASS_SECONDS:
                backend.sizes = earlier_sizes  # The same sample comes again, so it proves nothing about growth.
                backend.go_through(patterns, lines, is_whole, is_last=True)
            if not backend.waiting:
                break
    order = [step.name for step in job.steps]
    report.tried.sort(key=lambda tried: order.index(tried.step))
    report.findings.sort(key=lambda finding: order.index(finding.step))
    return report


class _CheckingBackend(LocalBackend):
    """Checks each step that has enough input, and then runs it to feed the next."""

    def __init__(self, job: Job, options: Options, checker: Checker, inputs: list[str] | None) -> None:
        super().__init__(job, job_wide_conf(job, options), checker.resources)
        self._options, self._checker, self._inputs = options, checker, inputs
        self.waiting = {step.name for step in job.steps}
        self.checking_seconds = 0.0  # in the latest pass
        self.sizes: dict[str, int] = {}  # the lines that each step got in the pass before
        self.tables: dict[str, Sample] = {}  # the lines that each way of reading the input's tables gives

    def go_through(self, patterns: list[str], lines: list[Line] | None, is_whole: bool, is_last: bool) -> None:
        """Pass a sample through the steps. In the last pass, every step is checked on whatever it gets."""
        self._lines, self._is_whole, self._is_last, self.checking_seconds = lines, is_whole, is_last, 0
        folder = Path(tempfile.mkdtemp(prefix="pass-", dir=self.resources.scratch.path))
        patterns = list(map(escape_glob, save(lines or [], folder / "sample"))) or patterns
        try:
            drive(self.job, self._options, Route(patterns, str(folder / "steps")), self, self._checker.listener, folder)
        except JobFailed:  # A step cannot run, so neither can those after it.
            if not self._checker.report.findings:
                raise
            self.waiting.clear()

    def may_cut(self, job: StreamingJob) -> bool:
        return True  # The check varies the splits itself.

    def laid_out(self, job: StreamingJob, step: Step, options: Options) -> StreamingJob:
        return job  # The trials compare the scripts' own lines. The folders are written afterwards.

    def run(self, name: str, job: StreamingJob, listener: Listener) -> StepResult:
        step = next(step for step in self.job.steps if step.name == name)
        if step.formats.table:
            job = self._on_sampled_lines(job)
        if name in self.waiting:
            self._check_if_fed(step, job)
        if step is self.job.steps[-1] and not step.output_by:
            return StepResult(name)
        job = super().laid_out(job, step, self._options)
        with LocalStep(name, localized(job), self.resources, listener, self.job.folder) as local:
            return local.run()

    def _on_sampled_lines(self, job: StreamingJob) -> StreamingJob:
        """Return a step that reads tables as one that reads a sample of their lines, as text."""
        folder = Path(tempfile.mkdtemp(prefix="table-", dir=self.resources.scratch.path))
        inputs = list(map(escape_glob, save(self.tables[job.conf.table].lines, folder) or [str(folder)]))
        properties = {name: value for name, value in job.properties.items() if name != Conf.table}
        return replace(job, inputs=inputs, input_format=classes.TEXT_INPUT, properties=properties)

    def _check_if_fed(self, step: Step, job: StreamingJob) -> None:
        again, is_first = partial(self._arguments, step, job), step.inputs == [JOB_INPUT]
        with_toml = None if self.job.file else step
        subject = Subject(step.name, job, fixed_reducers(step) == 1, again, self.job.folder, with_toml, is_first)
        trials, lack = self._checker.prepare(subject)
        size = PLENTY if trials.sampled is None or is_first or not trials.is_whole else len(trials.sampled)
        # A step that gets no more from a larger sample, as after a top-N, has all that it will ever get.
        is_short = size < PLENTY and size != self.sizes.get(step.name, -1) and not self._is_whole
        if (lack or is_short) and not self._is_last:
            self.sizes[step.name] = size
            return
        if is_short and size < FEW:
            lack = lack or f"it had too little data, since the largest sample gave it only {plural(size, 'line')}"
        started = time.monotonic()
        self._checker.check(subject, trials, lack)
        self.checking_seconds += time.monotonic() - started
        self.waiting.remove(step.name)

    def _arguments(self, step: Step, job: StreamingJob, lines: list[Line] | None, folder: Path) -> list[str]:
        if self._inputs is None or self.tables:  # The job itself would take the saved lines for a table.
            return streaming_arguments(job, self.resources.scratch.path, lines, folder)
        # A later step needs the earlier ones to make its input and its side files.
        return job_arguments(
            self.job, self._options, self._inputs, lines if step is self.job.steps[0] else self._lines, folder
        )
