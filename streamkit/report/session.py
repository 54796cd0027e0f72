"""Reporting on one command: the terminal while it runs, and the page when it ends, however it ends."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from streamkit.errors import UsageError
from streamkit.job.events import JobFailed
from streamkit.report.errors import explain
from streamkit.report.plain import PlainReporter


@contextmanager
def reporting(title: str, verbose: bool, page: str | None, brief: bool = True) -> Iterator[PlainReporter]:
    if page and os.path.isfile(page) and os.path.getsize(page) and not page.lower().endswith((".html", ".htm")):
        raise UsageError(f"The report would replace {page}, which is not an HTML page. Name another file.")
    if sys.stderr.isatty():
        from streamkit.report.live import LiveReporter

        reporter: PlainReporter = LiveReporter(verbose)
    else:
        reporter = PlainReporter(verbose, brief)
    reporter.wants_hot_keys = bool(page)
    error = None
    try:
        yield reporter
    except BaseException as raised:
        error = explain(raised) if isinstance(raised, Exception) else "The run was interrupted."
        if isinstance(raised, JobFailed) and reporter.first_failure:
            raised.stderr_was_shown = (
                reporter.first_failure.stderr.splitlines()[-1:] == raised.failure.stderr.splitlines()[-1:]
            )
        raise
    finally:
        reporter.close()
        if page and reporter.steps:
            from streamkit.report.page import write_page

            try:
                write_page(page, title, reporter.steps, reporter.warnings.values(), error)
            except OSError as problem:
                reporter.warning(f"The report could not be written: {explain(problem)}")
