"""A step that asks for one order across all its parts: a sampling command, then the step cut at its keys."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from streamkit.errors import StreamkitError, UsageError
from streamkit.job import classes
from streamkit.job.arguments import Options, file_uri, reducers_of
from streamkit.job.counters import REDUCE_INPUT_RECORDS, Counters
from streamkit.job.flags import read_flags, write_flags
from streamkit.job.model import Job, Step
from streamkit.job.sampler import CUT_POINTS

_SAMPLER = "streamkit-sampler.py"
# What concerns the step's own records, and not the samples.
_OF_THE_RECORDS = ("stream.map.output", "stream.num.", "stream.reduce.", "mapreduce.output.", "mapreduce.job.output.")


def needs_sampling(job: Job, step: Step, options: Options) -> bool:
    return step.total_order and reducers_of(job, step, options) > 1


def sampling_arguments(arguments: Sequence[str], options: Options, output: str) -> list[str]:
    """From the step's own command line. The result is a SequenceFile of cut points."""
    flags = read_flags(arguments)
    if classes.is_class_name(flags["mapper"][0]):
        raise UsageError("`total_order` needs a mapper that is a command, not a Java class.")
    properties = dict(definition.split("=", 1) for definition in flags["D"])
    sampler = f"{options.python or 'python3'} {_SAMPLER}"
    flags["files"] = [",".join([*flags["files"], file_uri(str(Path(__file__).with_name("sampler.py")), _SAMPLER)])]
    flags["D"] = [f"{name}={value}" for name, value in (options.defaults | _sampling_properties(properties)).items()]
    flags["mapper"] = [f"{sampler} map {flags['mapper'][0]}"]
    flags["reducer"] = [f"{sampler} reduce {flags['numReduceTasks'][0]}"]
    flags |= {"combiner": [], "numReduceTasks": ["1"], "output": [output], "outputformat": [classes.SEQUENCE_OUTPUT]}
    return write_flags(flags)


def _sampling_properties(own: Mapping[str, str]) -> dict[str, str]:
    properties = {name: value for name, value in own.items() if not name.startswith(_OF_THE_RECORDS)}
    is_whole_line = own.get("stream.map.output") == "keyonlytext"
    properties["streamkit_sampled_key"] = "line" if is_whole_line else own.get("stream.num.map.output.key.fields", "1")
    if separator := own.get("stream.map.output.field.separator"):
        properties["streamkit_sampled_separator"] = separator
    return properties | {"stream.reduce.output": "keyonlytext"}


def cut_arguments(arguments: Sequence[str], cut_points_uri: str, sampled: Counters | None) -> list[str]:
    """The step's command line, with a reducer for each range. Without counters, with as many as were asked for."""
    cut = list(arguments)
    if sampled:
        group, name = CUT_POINTS.split(",")
        # Hadoop drops the counters of a reducer that was given no records.
        had_no_keys = REDUCE_INPUT_RECORDS in sampled and not sampled[REDUCE_INPUT_RECORDS]
        if (group, name) not in sampled and not had_no_keys:
            raise StreamkitError(f"The sampling for `total_order` did not report its counter {CUT_POINTS}.")
        cut[cut.index("-numReduceTasks") + 1] = str(sampled[group, name] + 1)
    partitioner = ["-partitioner", classes.TOTAL_ORDER_PARTITIONER]
    return [*cut, *partitioner, "-cacheFile", f"{cut_points_uri}/part-00000#{classes.CUT_POINTS}"]
