"""A step whose output is a folder for each value of some fields. by_value.py writes them, around its last script."""

import re
from dataclasses import replace
from pathlib import Path

from streamkit.errors import UsageError
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.streaming import Shipped, StreamingJob
from streamkit.job.model import Options, Step
from streamkit.job.shipping import command_line
from streamkit.job.step_keys import Table
from streamkit.storage.layout import FOLDER_NAME

_HERE = Path(__file__).parent
_WRAPPER = "streamkit-by-value.py"
_SUFFIXES = {"GzipCodec": ".gz", "BZip2Codec": ".bz2", "DefaultCodec": ".deflate", "DeflateCodec": ".deflate"}


def read_output_by(table: Table) -> str | None:
    layout = table.get("output_by", str)
    if layout is None:
        return None
    levels = [re.fullmatch(rf"({FOLDER_NAME})=\{{[1-9][0-9]{{0,2}}\}}", level) for level in layout.split("/")]
    if len({level[1].lower() for level in levels if level}) != len(levels):
        raise table.error(
            f'`output_by` is written "dt={{1}}" or "y={{1}}/m={{2}}", not {layout!r}. Each folder has a name of its '
            "own, which starts with a letter, and a field's number, counted from 1."
        )
    return layout


def refuse_unless_plain_lines(step: Step, conf: Conf, reducers: int) -> None:
    """Refuse what only Hadoop's own writing of a part could do."""
    phase, last = ("reduce", step.reducer) if reducers else ("map", step.mapper)
    usual = {
        "mapreduce.output.textoutputformat.separator": ["\t"],
        f"stream.{phase}.output.field.separator": ["\t"],
        f"stream.{phase}.output": ["text", "keyonlytext"],
        "stream.non.zero.exit.is.failure": ["true"],
    }
    faults = [
        f"{name}={conf.get(name)}" for name in usual if name in conf and conf.get(name).lower() not in usual[name]
    ]
    if step.formats.output != "text":
        faults.append(f'`output_format = "{step.formats.output}"`, since it writes text')
    if conf.compresses and _codec(conf) not in _SUFFIXES:
        faults.append(f"{_codec(conf)}. `compress` can be gzip, bzip2 or deflate")
    if last and (last[0].lower() == "aggregate" or classes.is_class_name(last[0])):
        faults.append(f"{last[0]}, which is no script. Put it on a further step, which needs no scripts")
    if faults:
        raise UsageError(f"Step {step.name} cannot have `output_by` with {faults[0]}.")


def in_folders(job: StreamingJob, step: Step, options: Options) -> StreamingJob:
    """Return the job that lays its output out as the step asks."""
    if not step.output_by:
        return job
    part = "part" + (_SUFFIXES[_codec(job.conf)] if job.conf.compresses else "")
    wrapper = command_line(["python3", _WRAPPER, step.output_by, part], _HERE, options.interpreter)
    return replace(
        job,
        mapper=job.mapper if job.reducers else f"{wrapper} {job.mapper}",
        reducer=f"{wrapper} {job.reducer or 'cat'}" if job.reducers else None,
        # The portions of one partition would write parts of one name.
        properties=job.properties | ({} if options.on_cluster else {Conf.per_key: "false"}),
        output_format=classes.NULL_OUTPUT,
        files=[*job.files, Shipped.of(_HERE / "by_value.py", _WRAPPER)],
    )


def _codec(conf: Conf) -> str:
    return conf.codec.rpartition(".")[2]
