"""Running a step whose input Hadoop cannot read: a table, or whole files.

Hadoop is given a list of the files, with a map for each line, and feeder.py reads each file for the mapper.
"""

import os
import re
import shlex
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from streamkit.cluster.feeder import RECORDS_COUNTER
from streamkit.errors import UsageError
from streamkit.events import Failure, Listener
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.counters import BYTES_READ, MAP_INPUT_RECORDS, Counters
from streamkit.hadoop.paths import escape_glob
from streamkit.hadoop.streaming import Shipped, StreamingJob
from streamkit.job.model import Job, Options
from streamkit.job.shipping import command_line
from streamkit.storage.files import InputFile
from streamkit.storage.hadoop_fs import HadoopFiles

_HERE = Path(__file__).parent
_FEEDER = "streamkit-feeder.py"
_READS_THE_LIST = {Conf.lines_per_map: "1", "stream.map.input.ignoreKey": "true"}
# Of what `hadoop fs -ls` prints, this keeps the paths of files.
_PATHS_OF_FILES = "s/^-[^/]* [0-9]{2}:[0-9]{2} //p"


def needs_list(step: StreamingJob) -> bool:
    return step.input_format in (classes.TABLE_INPUT, classes.FILES_INPUT)


def reads_subfolders(step: StreamingJob) -> bool:
    return step.conf.recursive or not step.conf.ignores_subfolders


def list_of(step: StreamingJob) -> str:
    return f"{step.output}.inputs"


def inspect_readers(job: Job, options: Options, listener: Listener) -> None:
    """Refuse a step that cannot be fed, and say what the nodes need."""
    for step in job.steps:
        if step.formats.is_read_by_streamkit and classes.is_class_name(step.mapper[0]):
            raise UsageError(f"Step {step.name} reads {step.formats.input}, so its mapper must be a command.")
    if formats := sorted({step.formats.input for step in job.steps if step.formats.table}):
        needs = f"To read {' and '.join(formats)}, the nodes need Python 3.8 or later with pyarrow and numpy"
        if options.python:
            listener.note(f"{needs}, as {options.python}.")
        else:
            listener.warning(
                f"{needs}. If their python3 is not that, pack an environment with venv-pack or conda-pack, and add "
                "--archive env.tgz#env --python env/bin/python."
            )


def from_list(step: StreamingJob, options: Options) -> StreamingJob:
    """Return the step as Hadoop can run it, once its list is there."""
    if not needs_list(step):
        return step
    properties = {name: value for name, value in step.properties.items() if name != Conf.record_delimiter}
    return replace(
        step,
        inputs=[escape_glob(list_of(step))],
        input_format=classes.N_LINES_INPUT,
        mapper=f"{command_line(['python3', _FEEDER], _HERE, options.interpreter)} {step.mapper}",
        properties=properties | _READS_THE_LIST,
        files=[*step.files, Shipped.of(_HERE / "feeder.py", _FEEDER)],
    )


def write_list(step: StreamingJob, file_system: HadoopFiles) -> list[InputFile]:
    """Write the step's list, and return its files in the order of their maps."""
    files = [
        file
        for hidden, patterns in groupby(step.inputs, _hidden_in)
        for file in file_system.list_inputs(list(patterns))
        if not re.match(hidden, file.path)
    ]
    paths = [os.fsencode(file.path) for file in files]
    # Hadoop numbers its maps by the lengths of their lines, and takes the first line to be one byte shorter.
    width = max(map(len, paths), default=0)
    lines = (path.ljust(width + (not number), b"/") + b"\n" for number, path in enumerate(paths))
    file_system.write(list_of(step), b"".join(lines))
    return files


def listing_command(step: StreamingJob, fs: Callable[..., str]) -> str:
    """Return a shell command that writes the step's list. `fs` spells a call of `hadoop fs`."""
    paths = shlex.join(["sed", "-nE", _PATHS_OF_FILES])
    recursive = ["-R"] if reads_subfolders(step) else []
    listings = (
        f"{fs('-ls', *recursive, *patterns)} | {paths} | grep -vE {shlex.quote(hidden)};"
        for hidden, patterns in groupby(step.inputs, _hidden_in)
    )
    exists = f"{fs('-ls', '-d', *step.inputs)} >/dev/null"
    folder = fs("-mkdir", "-p", os.path.dirname(step.output) or ".")
    return f"{exists} && {folder} && {{ {' '.join(listings)} }} | {fs('-put', '-f', '-', list_of(step))}"


def _hidden_in(pattern: str) -> str:
    """Return a regular expression for the paths that are hidden in what a pattern matches, such as _rejects/."""
    names = [name for name in pattern.split("/") if name not in ("", ".")]
    # A wildcard at the end does not match a hidden name. All else that the pattern spells out is wanted.
    wanted = len(names) - bool(names and names[-1][0] in "*?[{")
    return f"^/?([^/]+/+){{{wanted}}}(.*/)?[_.]"


def as_if_read_directly(counters: Counters, files: list[InputFile]) -> Counters:
    """Return the counters with the records and bytes of the files, in place of those of their list."""
    values = dict(counters.items())
    values[MAP_INPUT_RECORDS] = values.pop(RECORDS_COUNTER, 0)
    values[BYTES_READ] = sum(file.size for file in files)
    corrected = Counters()
    for key, value in values.items():
        corrected.add(key, value)
    return corrected


def name_the_file(failure: Failure, files: list[InputFile]) -> None:
    """Give a failed map its file as its source, in place of a line of the list."""
    if (number := re.search(r"_m_(\d+)", failure.attempt)) and int(number[1]) < len(files):
        failure.source = files[int(number[1])].path
