"""Running a job folder, or one command line, on this machine."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence

from streamkit.diagnose.observations import refuse_loss
from streamkit.diagnose.pitfalls import readable_inputs
from streamkit.errors import UsageError
from streamkit.events import Listener, StepResult
from streamkit.formats.as_text import text_of_parts
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.paths import is_remote
from streamkit.hadoop.streaming import StreamingJob
from streamkit.hadoop.wording import option
from streamkit.job.model import Job, Options
from streamkit.job.shipping import shipped_paths
from streamkit.job.steps import job_wide_conf
from streamkit.local.localize import localized, on_default_file_system
from streamkit.local.resources import Resources, Settings, refuse_report_over
from streamkit.local.skipping import Allowance
from streamkit.local.step import run_step
from streamkit.local.tracing import prepare_kept_phases
from streamkit.storage import stand_in
from streamkit.storage.destination import destination_at, make_holder, needed_here
from streamkit.storage.inputs import input_patterns, located
from streamkit.storage.layout import REJECTS
from streamkit.storage.listing import list_inputs
from streamkit.storage.local import local_parts
from streamkit.storage.local_files import LocalFiles
from streamkit.workflow.driver import Route, Summary, drive, planned_commands
from streamkit.workflow.flow import Backend


class LocalBackend(Backend):
    def __init__(self, job: Job, conf: Conf, resources: Resources) -> None:
        self.files = LocalFiles(conf)
        self.resources = resources
        self.job = job
        self._allowance = Allowance()

    def run(self, name: str, job: StreamingJob, listener: Listener) -> StepResult:
        return run_step(name, localized(job), self.resources, listener, self.job.folder, self._allowance)

    def may_cut(self, job: StreamingJob) -> bool:
        from streamkit.local.split_trial import may_cut

        return may_cut(localized(job), self.resources, self.job.folder)

    def cancel(self) -> None:
        self.resources.workers.is_cancelled = True


def require_python(job: Job, options: Options) -> None:
    if (python := options.python) and not shutil.which(python) and not (job.folder / python).is_file():
        raise UsageError(
            f"{option('--python', python)} is not a program. Name one alone, such as pypy3 or .venv/bin/python."
        )


def run_job(
    job: Job, inputs: Sequence[str], output: str | Callable[[bytes], object], options: Options, listener: Listener
) -> Summary:
    """Run a job folder. `output` is a folder to make, or else a function that takes the result's bytes."""
    require_python(job, options)
    conf = job_wide_conf(job, options)
    with Resources(Settings.read(conf), job.most_steps_at_once) as resources:
        scratch, backend = resources.scratch, LocalBackend(job, conf, resources)
        patterns, files = readable_inputs(inputs, conf, scratch.path)
        refuse_report_over(conf, [*(file.path for file in files), *map(str, shipped_paths(job, job.files))])
        if not files:
            listener.warning(
                f"The input has no files: {', '.join(inputs)}. Names that start with `_` or `.` are skipped."
            )
        needed = needed_here(job.files, job.folder)
        prepare_kept_phases(
            conf, [*needed, *(file.path for file in files)], located(output) if isinstance(output, str) else ""
        )
        if isinstance(output, str):
            overwrite = options.overwrite or conf.overwrite or options.if_changed
            destination = destination_at(located(output), conf, overwrite, needed, files)
            route = Route.to(destination, patterns, files, str(make_holder(destination, scratch.remove_at_exit)))
        elif options.if_changed:
            raise UsageError(f"{option('--if-changed')} needs an output folder.")
        else:

            def print_result(folder: str) -> None:
                if os.path.isdir(f"{folder}/{REJECTS}"):
                    shutil.move(f"{folder}/{REJECTS}", resources.logs.folder())
                listener.output_follows()
                for chunk in text_of_parts(local_parts(folder), refuse_loss):
                    output(chunk)

            route = Route(patterns, str(scratch.path / "steps"), print_result)
        summary = drive(job, options, route, backend, listener, scratch.path)
        if (summary.rejected or summary.skipped) and not summary.output:
            summary.rejects = str(resources.logs.folder() / REJECTS)
        return summary


def commands_for(job: Job, inputs: Sequence[str], output: str, options: Options) -> Iterator[str]:
    patterns = input_patterns(inputs, None)
    files = list_inputs(patterns, job_wide_conf(job, options))
    program = ["streamkit", "streaming", *(["-fs", "file:///"] if stand_in.is_default() else [])]
    output = output if is_remote(output) else os.path.abspath(located(output))
    return planned_commands(job, options, patterns, files, output, lambda step: [*program, *step.to_argv()])


def run_streaming(job: StreamingJob, listener: Listener) -> StepResult:
    job = localized(on_default_file_system(job))
    with Resources(Settings.read(job.conf)) as resources:
        if job.conf.keep_phases:
            read = [file.path for file in list_inputs(job.inputs, job.conf)] + [entry.path for entry in job.files]
            prepare_kept_phases(job.conf, needed_here(read), job.output)
        return run_step(job.conf.name or "streaming", job, resources, listener)
