"""Binding a `StreamingJob` to this machine, and refusing what would change its result and is not emulated."""

import os
import posixpath
import re
from dataclasses import replace

from streamkit.errors import LaunchError, Unsupported, UsageError
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.configuration import java_trim, refuse_control_characters, refuse_unknown_default
from streamkit.hadoop.paths import SCHEME, existing_path, is_remote, split_commas, split_escaped
from streamkit.hadoop.streaming import STREAMS, Shipped, StreamingJob
from streamkit.storage import stand_in
from streamkit.storage.inputs import located, located_pattern

_MOST_REDUCERS = 10_000
_OF_A_STORES_CLIENT = re.compile(r"fs\.(s3[an]?|gs|azure)\..*(key|secret|token|endpoint|role|auth)", re.IGNORECASE)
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


def on_default_file_system(job: StreamingJob) -> StreamingJob:
    """Return a command line's job with the file system of `streamkit env`, unless it names one itself."""
    if not stand_in.is_default() or Conf.file_system in job.conf:
        return job
    return replace(job, properties=job.properties | {Conf.file_system: stand_in.NAME_NODE})


def localized(job: StreamingJob) -> StreamingJob:
    """Return the job as the runner takes it.

    Its paths are located, all that it ships is in `files` and `archives`, and it has only the
    commands that will run.
    """
    conf = job.conf
    refuse_control_characters(conf.items())
    _refuse_store_properties(job)
    for jar in job.libjars:
        _require_jar(jar.path)

    *written, output = (refuse_unknown_default(conf.expand(value)) for value in [*job.inputs, job.output])
    inputs = list(map(located_pattern, split_escaped(conf.more_inputs)))
    inputs += [located_pattern(_qualified(piece, conf)) for value in written for piece in split_commas(value)]
    job = replace(
        _with_effective_commands(job),
        inputs=inputs,
        output=located(_qualified(output, conf)),
        files=_here(conf, "-cacheFile", job.cached_files, "mapreduce.job.cache.files")
        + _here(conf, "-files", job.files, "tmpfiles"),
        archives=_here(conf, "-cacheArchive", job.cached_archives, "mapreduce.job.cache.archives")
        + _here(conf, "-archives", job.archives, "tmparchives"),
    )
    _refuse_properties(job)
    return job


def _qualified(path: str, conf: Conf) -> str:
    if conf.working_folder and path and not SCHEME.match(path) and not path.startswith("/"):
        path = posixpath.join(conf.working_folder, path)
    return _on_file_system(path, conf)


def _on_file_system(path: str, conf: Conf) -> str:
    """Give a path that has no scheme that of the job's file system. A relative one starts from the user's home."""
    if re.fullmatch(r"local|file:/.*", conf.file_system):
        return path
    # Hadoop takes a name without a slash, such as localhost:9000, for a NameNode.
    root = SCHEME.match(conf.file_system if "/" in conf.file_system else f"hdfs://{conf.file_system}")
    if not root:
        raise UsageError(f"The file system {conf.file_system} is not a URI, such as file:/// or hdfs://HOST.")
    return path if not path or SCHEME.match(path) else root[0] + stand_in.absolute(path)


def _existing(source: str, path: str) -> str:
    if is_remote(path):
        return located(path)  # It is looked for when it is fetched.
    found = existing_path(source, located(path))
    if path.startswith("hdfs:/"):
        for folder, folders, names in os.walk(found):
            for name in folders + names:
                stand_in.refuse_escape(os.path.join(folder, name))
    return found


def _refuse_store_properties(job: StreamingJob) -> None:
    """Refuse what would point Hadoop's own client of a store elsewhere. The message leaves out the value."""
    paths = [*job.inputs, job.output, job.conf.file_system, *(entry.path for entry in job.files + job.cached_files)]
    if any(is_remote(piece) for path in paths for piece in split_commas(path)):
        for name in filter(_OF_A_STORES_CLIENT.match, job.conf.as_written()):
            raise UsageError(
                f"streamkit does not read {name}. Take it out, and set the client's own variables instead, such as "
                "AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
            )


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
    is_uploaded = source in ("-files", "-archives", "tmpfiles", "tmparchives")  # from the client's own disk
    paths = [entry.path if is_uploaded else _on_file_system(entry.path, conf) for entry in entries]
    paths = [_existing(source, path) for path in paths]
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
