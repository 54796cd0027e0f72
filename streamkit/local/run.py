"""Running a job folder on this machine."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from streamkit.formats.codecs import codec_of
from streamkit.job.arguments import Options
from streamkit.job.conf import Conf
from streamkit.job.events import Listener
from streamkit.job.flow import Flow
from streamkit.job.library import library_for
from streamkit.job.model import Job, Step
from streamkit.job.summary import Summary
from streamkit.local.backend import LocalBackend
from streamkit.local.commit import Destination
from streamkit.local.inputs import input_patterns, refuse_misread
from streamkit.local.resources import Resources
from streamkit.local.settings import Settings
from streamkit.units import MIB


def run_job(
    job: Job, inputs: Sequence[str], output: str | Callable[[bytes], object], options: Options, listener: Listener
) -> Summary:
    """`output` is a folder to make, or else takes the result's bytes."""
    started = time.monotonic()
    conf = _job_wide_conf(job, options)
    destination = Destination(output) if isinstance(output, str) else None
    with Resources(Settings.read(conf)) as resources:
        scratch = resources.scratch
        patterns = input_patterns(inputs, scratch.path)
        refuse_misread(patterns, conf)
        work = destination.make_holder(scratch) if destination else scratch.path / "steps"
        options = replace(options, library=library_for(job, scratch.path))
        flow = Flow(job, options, patterns, str(work), LocalBackend(resources, conf), listener)
        result = Path(flow.run())
        if destination:
            destination.publish(result)
        summary = Summary.of(flow, str(destination.path) if destination else None, time.monotonic() - started)
        if callable(output):
            listener.output_follows()
            for chunk in read_parts(result):
                output(chunk)
    return summary


def planned_commands(job: Job, inputs: Sequence[str], output: str, options: Options) -> list[tuple[Step, list[str]]]:
    conf = _job_wide_conf(job, options)
    options = replace(options, library=library_for(job, None))
    path = Path(output).absolute()
    with Resources(Settings.read(conf)) as resources:
        backend = LocalBackend(resources, conf)
        flow = Flow(job, options, input_patterns(inputs, None), f"{path}-steps", backend, Listener())
        return list(flow.first_rounds(str(path)))


def read_parts(folder: Path) -> Iterator[bytes]:
    for path in sorted(folder.glob("part-*"), key=lambda path: (len(path.name), path.name)):
        codec = codec_of(path.name)
        with path.open("rb") as file:
            yield from codec.decompress(file) if codec else iter(lambda: file.read(MIB), b"")


def _job_wide_conf(job: Job, options: Options) -> Conf:
    return Conf(job.steps[0].properties) | options.properties
