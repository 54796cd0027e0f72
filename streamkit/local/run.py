"""Running a job folder on this machine."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from streamkit.formats.as_text import read_parts
from streamkit.job.arguments import Options, job_wide_conf
from streamkit.job.destination import Destination, needed_here
from streamkit.job.dry_run import planned_commands
from streamkit.job.events import Listener
from streamkit.job.flow import Flow
from streamkit.job.library import library_for
from streamkit.job.model import Job
from streamkit.job.paths import local_path
from streamkit.job.resume import KeptSteps
from streamkit.job.shipping import shipped_paths
from streamkit.job.summary import Summary
from streamkit.local.backend import LocalBackend
from streamkit.local.files import LocalFiles, make_holder
from streamkit.local.inputs import input_patterns, refuse_misread
from streamkit.local.resources import Resources
from streamkit.local.settings import Settings, refuse_report_over


def run_job(
    job: Job, inputs: Sequence[str], output: str | Callable[[bytes], object], options: Options, listener: Listener
) -> Summary:
    """`output` is a folder to make, or else takes the result's bytes."""
    started = time.monotonic()
    conf = job_wide_conf(job, options)
    files = LocalFiles(conf)
    with Resources(Settings.read(conf)) as resources:
        scratch = resources.scratch
        patterns = input_patterns(inputs, scratch.path)
        options = replace(options, library=library_for(job, scratch.path))
        backend = LocalBackend(resources, files, job.folder)
        flow = Flow(job, options, patterns, str(scratch.path / "steps"), backend, listener, backend.may_cut)
        listed = files.list_inputs(patterns)
        refuse_report_over(conf, [*(file.path for file in listed), *map(str, shipped_paths(job, job.files))])
        refuse_misread(listed, conf)
        if isinstance(output, str):
            overwrite = options.overwrite or conf.get_bool("streamkit.overwrite", False)
            needed = needed_here(job.files, job.folder)
            destination = Destination(files, os.path.abspath(local_path(output)), overwrite, needed, lambda: listed)
            flow.work = str(make_holder(destination.path, scratch))
            KeptSteps(flow, destination.beside("steps"), listed, scratch.path).run_then(destination.publish)
            return Summary.of(flow, destination.path, time.monotonic() - started)
        result = flow.run()
        listener.output_follows()
        for chunk in read_parts(Path(result)):
            output(chunk)
        return Summary.of(flow, None, time.monotonic() - started)


def commands_for(job: Job, inputs: Sequence[str], output: str, options: Options) -> Iterator[str]:
    options = replace(options, library=library_for(job, None))
    patterns = input_patterns(inputs, None)
    sizes = [file.size for file in LocalFiles(job_wide_conf(job, options)).list_inputs(patterns)]
    return planned_commands(["streamkit", "streaming"], job, options, patterns, sizes, os.path.abspath(output))
