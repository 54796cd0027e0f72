"""Binding a `StreamingJob` to this machine, and refusing what would change its result and is not emulated."""

import os
import re
from dataclasses import replace

from streamkit.errors import LaunchError, Unsupported, UsageError
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.configuration import java_trim, refuse_control_characters, refuse_unknown_default
from streamkit.hadoop.paths import SCHEME, existing_path, local_path, split_commas, split_escaped
from streamkit.hadoop.streaming import STREAMS, Shipped, StreamingJob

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


def localized(job: StreamingJob) -> StreamingJob:
    """Return the job as the runner takes it.

    Its paths are plain paths of this machine, all that it ships is in `files` and `archives`, and it has only the
    commands that will run.
    """
    conf = job.conf
    refuse_control_characters(conf.items())
    # Hadoop takes any other name without a slash, such as localhost:9000, for a NameNode.
    if not re.fullmatch(r"local|file:/.*", conf.file_system):
        raise Unsupported(f"The file system {conf.file_system}")
    for jar in job.libjars:
        _require_jar(jar.path)

    def under_working_folder(path: str) -> str:
        base = conf.working_folder
        return os.path.normpath(os.path.join(local_path(base), local_path(path))) if base else local_path(path)

    *written, output = (refuse_unknown_default(conf.expand(value)) for value in [*job.inputs, job.output])
    inputs = list(map(local_path, split_escaped(conf.more_inputs)))
    job = replace(
        _with_effective_commands(job),
        inputs=inputs + [under_working_folder(piece) for value in written for piece in split_commas(value)],
        output=under_working_folder(output),
        files=_here(conf, "-cacheFile", job.cached_files, "mapreduce.job.cache.files")
        + _here(conf, "-files", job.files, "tmpfiles"),
        archives=_here(conf, "-cacheArchive", job.cached_archives, "mapreduce.job.cache.archives")
        + _here(conf, "-archives", job.archives, "tmparchives"),
    )
    _refuse_properties(job)
    return job


def _with_effective_commands(job: StreamingJob) -> StreamingJob:
    mapper, combiner, reducer = (
        job.commands.get(role, java_trim(job.conf.get(f"mapred.{role}.class")) or None)
        for role in ("mapper", "combiner", "reducer")
    )
    if reducer == "NONE" or not job.reducers:
        return replace(job, mapper=mapper, combiner=None, reducer=None, reducers=0)
    if reducer and reducer.lower() == "aggregate":
        combiner, reducer = classes.AGGREGATE_COMBINER, classes.AGGREGATE_REDUCER
    return replace(
        job, mapper=mapper, combiner=combiner, reducer=None if reducer == classes.IDENTITY_REDUCER else reducer
    )


def _here(conf: Conf, source: str, entries: list[Shipped], property_name: str) -> list[Shipped]:
    """Return a flag's files as paths of this machine. The flag's property is read only if the flag is absent."""
    if not entries and property_name in conf:
        source, entries = property_name, Shipped.parse(property_name, conf.get(property_name))
    for path, name in entries:
        if name.startswith("/") or (".." in name.split("/") and name != os.path.basename(path.rstrip("/"))):
            raise UsageError(f"The link name in {source} {path}#{name} must lie inside the task's folder.")
    paths = (existing_path(source, entry.path) for entry in entries)
    return [
        Shipped(path, os.path.basename(path) if entry.name in ("", ".", "..") else entry.name)
        for path, entry in zip(paths, entries, strict=True)
    ]


def _require_jar(path: str) -> None:
    """Hadoop checks the files of -libjars before it starts. Those on other file systems are taken on trust."""
    if not SCHEME.match(path) or path.startswith("file:"):
        found = existing_path("-libjars", path.removesuffix("*") or ".")
        if path.endswith("*") and not any(name.endswith((".jar", ".JAR")) for name in os.listdir(found)):
            raise UsageError(f"-libjars names {path}, which matches no jar.")


def _refuse_properties(job: StreamingJob) -> None:
    conf = job.conf
    if job.reducers < 0:
        raise UsageError(f"The number of reducers cannot be {job.reducers}.")
    if job.reducers > _MOST_REDUCERS:
        raise UsageError(f"{job.reducers:,} reducers are more than the {_MOST_REDUCERS:,} that one machine will run.")
    for name, harmless in (_NOT_EMULATED | _not_emulated_for(job)).items():
        if (value := java_trim(conf.get(name))) and not re.fullmatch(harmless, value):
            raise Unsupported(f"The property {name}={value}")
    _refuse_newer_api(conf, bool(job.reducers))
    if job.reducers and not 0 < conf.get_int("mapreduce.task.io.sort.mb", 100) < 2048:
        raise UsageError("Hadoop needs mapreduce.task.io.sort.mb to be from 1 to 2047.")


def _not_emulated_for(job: StreamingJob) -> dict[str, str]:
    """Return the further entries for _NOT_EMULATED that only this job's classes read."""
    conf = job.conf
    patterns: dict[str, str] = {}
    if job.input_format == classes.COMBINE_INPUT:
        patterns |= {f"mapreduce.input.fileinputformat.split.minsize.per.{place}": "0" for place in ("node", "rack")}
    if job.output_format == classes.MULTIPLE_TEXT_OUTPUT and not job.reducers:
        patterns["mapred.outputformat.numOfTrailingLegs"] = "0"
    if conf.partitioner == classes.TOTAL_ORDER_PARTITIONER and conf.comparator:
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
