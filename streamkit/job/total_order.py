"""A step that asks for one order across all its parts: a sampling job, then the step cut at the sampled keys."""

import os
from dataclasses import replace
from pathlib import Path

from streamkit.errors import StreamkitError, UsageError
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.counters import REDUCE_INPUT_RECORDS, Counters, Key
from streamkit.hadoop.streaming import Shipped, StreamingJob
from streamkit.job.model import Options
from streamkit.job.shipping import command_line

CUT_POINTS_COUNTER: Key = ("total order", "cut points")  # which sampler.py reports
_HERE = Path(__file__).parent
_SAMPLER = "streamkit-sampler.py"
# These properties concern the step's own records, and not the samples.
_OF_THE_RECORDS = ("stream.map.output", "stream.num.", "stream.reduce.", "mapreduce.output.", "mapreduce.job.output.")


def sampling_job(job: StreamingJob, options: Options, output: str) -> StreamingJob:
    """Return the job that writes a SequenceFile of cut points for the given one."""
    if not classes.is_script(job.mapper):
        raise UsageError("`total_order` needs a mapper that is a command, not a Java class.")
    printed = job.conf.stream("map", "output")
    properties = {name: value for name, value in job.properties.items() if not name.startswith(_OF_THE_RECORDS)}
    properties["streamkit_sampled_key"] = "line" if printed.is_key_only else str(printed.key_fields)
    if printed.separator != b"\t":
        properties["streamkit_sampled_separator"] = os.fsdecode(printed.separator)
    if Conf.per_key in properties:
        properties[Conf.per_key] = "false"  # The sampler's reducer weighs all the keys together.
    sampler = command_line(["python3", _SAMPLER], _HERE, options.interpreter)
    return replace(
        job,
        output=output,
        mapper=f"{sampler} map {job.mapper}",
        combiner=None,
        reducer=f"{sampler} reduce {job.reducers}",
        reducers=1,
        properties=options.defaults | properties | {"stream.reduce.output": "keyonlytext"},
        output_format=classes.SEQUENCE_OUTPUT,
        files=[*job.files, Shipped.of(_HERE / "sampler.py", _SAMPLER)],
    )


def cut_at_samples(job: StreamingJob, samples: str, sampled: Counters) -> StreamingJob:
    """Return the job with a reducer for each range of keys, given the sampling job's output and counters."""
    # Hadoop drops the counters of a reducer that was given no records.
    had_no_keys = REDUCE_INPUT_RECORDS in sampled and not sampled[REDUCE_INPUT_RECORDS]
    if CUT_POINTS_COUNTER not in sampled and not had_no_keys:
        raise StreamkitError(
            f"The sampling for `total_order` did not report its counter {','.join(CUT_POINTS_COUNTER)}."
        )
    return replace(
        job,
        reducers=sampled[CUT_POINTS_COUNTER] + 1,
        partitioner=classes.TOTAL_ORDER_PARTITIONER,
        cached_files=[*job.cached_files, Shipped(f"{samples}/part-00000", classes.CUT_POINTS)],
    )
