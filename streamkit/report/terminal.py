"""Reporting on one command: on the terminal while it runs, and on a page when it ends."""

import json
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from streamkit.diagnose.tracebacks import without_copies
from streamkit.errors import UsageError
from streamkit.events import Failure, JobFailed, Phase, StepResult, StepShape, WarningKeeper
from streamkit.hadoop.conf import Conf
from streamkit.report.failure import describe, explain
from streamkit.report.summary import summary_text
from streamkit.report.text import plural, printable
from streamkit.report.trace import trace_text, traced_steps
from streamkit.units import MIB, format_size
from streamkit.workflow.driver import Summary

_WORTH_A_LINE = 10 * MIB  # A smaller phase is not announced, or a loop would print lines for every round.
_SLOW_SECONDS = 2


class PlainReporter(WarningKeeper):
    def __init__(self, verbose: bool = False, brief: bool = False) -> None:
        super().__init__()
        self._brief = brief
        self._verbose = verbose
        self.shapes: Sequence[StepShape] = ()
        self.steps: list[StepResult] = []
        self._failure: Failure | None = None  # the first
        self._is_failure_shown = False
        self._delay = threading.Timer(_SLOW_SECONDS, self.show_failure)
        self._delay.daemon = True

    def note(self, text: str) -> None:
        with self._lock:
            print(printable(text), file=sys.stderr, flush=True)

    def job_started(self, steps: Sequence[StepShape]) -> None:
        self.shapes = steps

    def step_started(self, result: StepResult) -> None:
        self.show_failure()
        self.steps.append(result)

    def attempt_failed(self, failure: Failure) -> None:
        """Hold the failure back for a moment, since quick retries will most likely end the job with the same words."""
        with self._lock:
            if not self._failure:
                self._failure = failure
                self._delay.start()

    def phase_finished(self, step: str, phase: Phase) -> None:
        if self._failure:
            self._delay.cancel()

    def show_failure(self) -> None:
        if self._failure and not self._is_failure_shown:
            self._is_failure_shown = True
            self.show(f"An attempt failed, and the job goes on: {describe(self._failure, self._verbose)}")

    def phase_started(self, step: str, phase: Phase) -> None:
        if phase.total >= _WORTH_A_LINE or not self._brief:
            size = f" over {format_size(phase.total)}" if phase.in_bytes else ""
            self.note(f"{step}: {plural(phase.tasks, phase.kind)}{size}")

    def stderr(self, attempt: str, text: str) -> None:
        if self._verbose:
            task = attempt.split("_", 3)[3]
            self.note("\n".join(f"[{task}] {line}" for line in without_copies(text).splitlines()))

    def status(self, attempt: str, text: str) -> None:
        self.stderr(attempt, f"status: {text}")

    def summarise(self, summary: Summary, as_json: bool) -> None:
        """Print the summary. As JSON it goes to stdout, unless the job's result went there."""
        self.show_failure()
        if as_json:
            more = {"succeeded": True, "unchanged": not summary.steps, "warnings": list(self.warnings.values())}
            print_json(summary.as_json() | more, bool(summary.output))
        else:
            self.note(summary_text(summary))

    def close(self) -> None:
        """Stop drawing on the terminal."""


class QuietReporter(PlainReporter):
    def note(self, text: str) -> None:
        pass

    def show(self, text: str) -> None:
        super().note(text)


def print_json(summary: dict[str, object], has_output: bool) -> None:
    print(json.dumps(summary), file=sys.stdout if has_output else sys.stderr, flush=True)


def failure_as_json(job: str, error: Exception) -> dict[str, object]:
    cause: dict[str, object] = {"message": explain(error), "exit_code": getattr(error, "exit_code", 1)}
    if isinstance(error, JobFailed):
        failure = error.failure
        cause |= {"step": failure.step, "role": failure.role, "fix": failure.advice or None, "log": failure.log or None}
    return {"job": job, "succeeded": False, "error": cause, "warnings": vars(error).get("warnings", [])}


@contextmanager
def reporting(
    title: str, verbose: bool, conf: Conf, brief: bool = True, quiet: bool = False
) -> Iterator[PlainReporter]:
    """`conf` has the settings that ask for a page or a trace. Both are given after a failure too."""
    page = conf.report
    if page and os.path.isfile(page) and os.path.getsize(page) and not page.lower().endswith((".html", ".htm")):
        raise UsageError(f"The report would replace {page}, which is not an HTML page. Name another file.")
    reporter: PlainReporter
    if quiet:
        reporter = QuietReporter()
    elif sys.stderr.isatty() and not conf.debug:
        from streamkit.report.live import LiveReporter

        reporter = LiveReporter(verbose)
    else:
        reporter = PlainReporter(verbose, brief)
    reporter.wants_hot_keys = bool(page)
    error = None
    try:
        yield reporter
        reporter.show_failure()
    except BaseException as raised:
        vars(raised)["warnings"] = list(reporter.warnings.values())
        if isinstance(raised, JobFailed):
            raised.verbose = verbose
        else:
            reporter.show_failure()
        error = explain(raised) if isinstance(raised, Exception) else "The run was interrupted."
        raise
    finally:
        reporter.close()
        traced = traced_steps(reporter.shapes, reporter.steps)
        if traced and (conf.trace or conf.trace_key):
            reporter.show(trace_text(traced, os.fsdecode(conf.trace_key)))
        if page and reporter.steps:
            from streamkit.report.page import write_page

            try:
                write_page(page, title, reporter.steps, traced, reporter.warnings.values(), error)
            except OSError as problem:
                reporter.warning(f"The report could not be written: {explain(problem)}")
