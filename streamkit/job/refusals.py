"""Properties that change a job's result and are not emulated, and those that Hadoop itself refuses."""

import re

from streamkit.errors import LaunchError, Unsupported, UsageError
from streamkit.job import classes
from streamkit.job.conf import Conf, java_trim
from streamkit.job.keyspec import COMPARATOR
from streamkit.job.streaming import STREAMS, StreamingJob

_MOST_REDUCERS = 10_000
_CODECS = r"(org\.apache\.hadoop\.io\.compress\.(Default|Deflate|Gzip|BZip2|Snappy|Lz4|ZStandard)Codec|[,\s])*"

# Each pattern matches the values that change nothing, so that a site's configuration can be given to -conf.
_NOT_EMULATED = {
    "mapreduce.input.pathFilter.class": "",
    "mapred.output.committer.class": classes.MAPRED + "FileOutputCommitter",
    "mapred.map.runner.class": f"{classes.MAPRED}MapRunner|{classes.STREAMING}PipeMapRunner",
    "mapreduce.job.combine.class": "",
    "mapreduce.job.combiner.group.comparator.class": "",
    "mapreduce.job.map.output.collector.class": classes.MAPRED + r"MapTask\$MapOutputBuffer",
    "mapreduce.job.reduce.shuffle.consumer.plugin.class": classes.HADOOP + "mapreduce.task.reduce.Shuffle",
    "map.sort.class": classes.HADOOP + "util.(Quick|Heap)Sort",
    "stream.io.identifier.resolver.class": "",
    "io.compression.codecs": _CODECS,
    "mapreduce.map.skip.maxrecords": "0",
    "mapreduce.reduce.skip.maxgroups": "0",
    "mapreduce.job.max.map": "-1",
    "mapreduce.job.counters.counter.name.max": "64",
    "mapreduce.job.counters.group.name.max": "128",
    "mapreduce.job.cache.limit.max-resources": "0",
    "mapreduce.job.cache.limit.max-resources-mb": "0",
    "mapreduce.job.cache.limit.max-single-resource-mb": "0",
    "mapreduce.job.cache.sharedcache.files": "",
    "mapreduce.job.cache.sharedcache.archives": "",
} | dict.fromkeys(STREAMS, "(?i)(?!rawbytes$|typedbytes$).*")


def refuse_properties(job: StreamingJob) -> None:
    conf = job.conf
    if job.reducers > _MOST_REDUCERS:
        raise UsageError(f"{job.reducers:,} reducers are more than the {_MOST_REDUCERS:,} that one machine will run.")
    for name, harmless in (_NOT_EMULATED | _not_emulated_for(job)).items():
        if (value := java_trim(conf.get(name, ""))) and not re.fullmatch(harmless, value):
            raise Unsupported(f"The property {name}={value}")
    _refuse_newer_api(conf, bool(job.reducers))
    if job.reducers and not 0 < conf.get_int("mapreduce.task.io.sort.mb", 100) < 2048:
        raise UsageError("Hadoop needs mapreduce.task.io.sort.mb to be from 1 to 2047.")


def _not_emulated_for(job: StreamingJob) -> dict[str, str]:
    """The properties that only this job's classes read."""
    conf = job.conf
    patterns: dict[str, str] = {}
    if conf.get("mapred.input.format.class") == classes.COMBINE_INPUT:
        patterns |= {f"mapreduce.input.fileinputformat.split.minsize.per.{place}": "0" for place in ("node", "rack")}
    if conf.get("mapred.output.format.class") == classes.MULTIPLE_TEXT_OUTPUT and not job.reducers:
        patterns["mapred.outputformat.numOfTrailingLegs"] = "0"
    if conf.get_class("mapred.partitioner.class") == classes.TOTAL_ORDER_PARTITIONER and COMPARATOR in conf:
        patterns["mapreduce.totalorderpartitioner.naturalorder"] = "(?i)true"
    return patterns


def _refuse_newer_api(conf: Conf, has_reducers: bool) -> None:
    roles, parts = ["mapper"], ["inputformat", "map", "outputformat"]
    if has_reducers:
        roles, parts = [*roles, "reducer"], [*parts, "partitioner", "reduce"]
    names = [name for role in roles if conf.get_bool(name := f"mapred.{role}.new-api", False)]
    names += [name for part in parts if (name := f"mapreduce.job.{part}.class") in conf]
    if names:
        raise LaunchError(f"Hadoop Streaming refuses {names[0]}, which is of the newer API. Use its own flags instead.")
