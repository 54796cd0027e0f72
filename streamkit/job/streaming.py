"""One Hadoop Streaming job, as its command line defines it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote_plus

from streamkit.errors import Unsupported, UsageError
from streamkit.job import classes
from streamkit.job.aliases import NEW_NAMES
from streamkit.job.conf import Conf, java_trim, parse_int, refuse_unknown_default
from streamkit.job.flags import Flags, read_flags
from streamkit.job.paths import (
    Shipped,
    local_path,
    require_jars,
    shipped,
    shipped_from_uris,
    split_commas,
    split_escaped,
)

_SHORT_INPUT_FORMATS = (
    "TextInputFormat",
    "KeyValueTextInputFormat",
    "SequenceFileInputFormat",
    "SequenceFileAsTextInputFormat",
)
DELIMITER = "textinputformat.record.delimiter"
STREAMS = ("stream.map.input", "stream.map.output", "stream.reduce.input", "stream.reduce.output")


class StreamingJob(NamedTuple):
    conf: Conf
    flags: Flags  # as they were written
    inputs: list[str]  # glob patterns
    output: str
    mapper: str | None  # each of the three is a command or a class
    combiner: str | None
    reducer: str | None
    files: list[Shipped]
    archives: list[Shipped]
    folder: Path | None = None  # of the job that this is a step of

    @property
    def reducers(self) -> int:
        return self.conf.get_int("mapreduce.job.reduces", 1)

    @property
    def reads_lines(self) -> bool:
        return reads_lines(self.conf)


def reads_lines(conf: Conf) -> bool:
    """Whether each line of the input is a record."""
    name = conf.get("mapred.input.format.class", classes.TEXT_INPUT)
    is_text = name in (classes.TEXT_INPUT, classes.KEY_VALUE_INPUT) or name.startswith(classes.LIB)
    return is_text and DELIMITER not in conf


def parse_job(arguments: Sequence[str]) -> StreamingJob:
    if arguments and arguments[0] in ("dumptb", "loadtb"):
        raise Unsupported(f"The typed-bytes tool {arguments[0]}")
    flags = read_flags(arguments)
    for required in ("input", "output"):
        if not flags[required]:
            raise UsageError(f"-{required} is required. `streamkit streaming -help` lists the options.")
    conf = _configuration(flags)
    # Hadoop takes any other name without a slash, such as localhost:9000, for a NameNode.
    if not re.fullmatch(r"local|file:/.*", java_trim(conf.get("fs.defaultFS", "local"))):
        raise Unsupported(f"The file system {conf.get('fs.defaultFS')}")
    for value in flags["libjars"][:1]:
        require_jars(value)
    for path in flags["tokenCacheFile"][:1]:
        shipped("-tokenCacheFile", path)

    packaged = [shipped("-file", path) for path in flags["file"]]
    files, archives = _cached(flags, conf, "files", "cacheFile"), _cached(flags, conf, "archives", "cacheArchive")
    mapper, combiner, reducer = (
        _command(flags[flag][0], packaged) if flags[flag] else conf.get_class(f"mapred.{flag}.class") or None
        for flag in ("mapper", "combiner", "reducer")
    )
    if reducer == "NONE":
        conf["mapreduce.job.reduces"] = "0"
    reducers = conf.get_int("mapreduce.job.reduces", 1)
    if reducers < 0:
        raise UsageError(f"The number of reducers cannot be {reducers}.")
    if not reducers:
        combiner = reducer = None
    elif reducer and reducer.lower() == "aggregate":
        combiner, reducer = classes.AGGREGATE_COMBINER, classes.AGGREGATE_REDUCER
    elif reducer == classes.IDENTITY_REDUCER:
        reducer = None
    for phase, command in (("map", mapper), ("combine", combiner), ("reduce", reducer)):
        if command and not classes.is_class_name(command):
            conf[f"stream.{phase}.streamprocessor"] = quote_plus(os.fsencode(command), "*").replace("~", "%7E")

    base = conf.get("mapreduce.job.working.dir")
    *written, output = (refuse_unknown_default(conf.expand(value)) for value in [*flags["input"], flags["output"][0]])
    inputs = list(map(local_path, split_escaped(conf.get("mapreduce.input.fileinputformat.inputdir", ""))))
    inputs += [_under(base, piece) for value in written for piece in split_commas(value)]
    output = _under(base, output)
    return StreamingJob(conf, flags, inputs, output, mapper, combiner, reducer, files + packaged, archives)


def _under(base: str | None, path: str) -> str:
    return os.path.normpath(os.path.join(local_path(base), local_path(path))) if base else local_path(path)


def _configuration(flags: Flags) -> Conf:
    conf = Conf()
    if paths := flags["conf"] + flags["additionalconfspec"][:1]:
        from streamkit.job.conf_file import read_files  # which imports an XML parser

        conf |= read_files(paths)
    if flags["fs"]:
        conf["fs.defaultFS"] = flags["fs"][0]
    if flags["jt"] and flags["jt"][0].lower() == "local":
        conf["mapreduce.framework.name"] = "local"

    defined = {}
    for definition in flags["D"]:
        name, equals, value = definition.partition("=")
        if equals:
            conf[name] = defined[name] = value
    for definition in flags["jobconf"]:
        name, equals, value = definition.partition("=")
        if not equals:
            raise UsageError(f"-jobconf takes name=value, not {definition!r}.")
        if NEW_NAMES.get(name) not in defined:
            conf[name] = value
    _apply_streaming_flags(flags, conf)
    for name, value in conf.items():
        if control := re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", name + value):
            raise UsageError(
                f"The property {name} holds the control character {control[0]!r}, which Hadoop cannot write "
                "into job.xml. Let the scripts translate it to a tab."
            )
    return conf


def _apply_streaming_flags(flags: Flags, conf: Conf) -> None:
    first = {name: values[0] for name, values in flags.items() if values}
    if "dfs" in first:
        conf["fs.defaultFS"] = first["dfs"]
    if "numReduceTasks" in first:
        if "x" in first["numReduceTasks"].lower():
            raise UsageError("-numReduceTasks takes a decimal number.")
        conf["mapreduce.job.reduces"] = str(parse_int(first["numReduceTasks"], "-numReduceTasks"))
    if "io" in first:
        for stream in STREAMS:
            conf[stream] = first["io"]
    if "partitioner" in first:
        conf["mapred.partitioner.class"] = first["partitioner"]
    conf["mapred.input.format.class"] = _input_format(first.get("inputformat"), "inputreader" in first)
    if "inputreader" in first:
        reader, *settings = first["inputreader"].split(",")
        conf["stream.recordreader.class"] = classes.STREAMING * ("." not in reader) + reader
        for name, _, value in (setting.partition("=") for setting in settings):
            conf[f"stream.recordreader.{name}"] = value
    conf["mapred.output.format.class"] = first.get("outputformat", classes.TEXT_OUTPUT)
    conf["stream.addenvironment"] = " ".join(["HADOOP_ROOT_LOGGER=", *flags["cmdenv"]])


def _input_format(name: str | None, has_reader: bool) -> str:
    """A record reader replaces two of the formats, and is ignored by the others."""
    if name and "." not in name:
        name = (classes.MAPRED if name in _SHORT_INPUT_FORMATS else classes.STREAMING) + name
    if has_reader and name in (None, classes.KEY_VALUE_INPUT, classes.MAPRED + "SequenceFileInputFormat"):
        return classes.STREAM_INPUT
    return name or classes.TEXT_INPUT


def _cached(flags: Flags, conf: Conf, generic: str, old: str) -> list[Shipped]:
    """Each of the two flags sets a property of its own, which counts only if the flag is absent."""
    entries = [entry for value in flags[old] for entry in shipped_from_uris(f"-{old}", value)]
    uris = [uri for value in flags[old] for uri in value.split(",")]
    if not all(uri.partition("#")[2] for uri in uris) or len({e.name.lower() for e in entries}) < len(entries):
        raise UsageError(f"Each -{old} needs a link name of its own, as in -{old} data.txt#data.")
    for flag, name in ((old, f"mapreduce.job.cache.{generic}"), (generic, f"tmp{generic}")):
        if not flags[flag] and (value := conf.get(name)):
            entries += shipped_from_uris(name, value)
    return entries + [entry for value in flags[generic][:1] for entry in shipped_from_uris(f"-{generic}", value)]


def _command(command: str, packaged: list[Shipped]) -> str:
    """A program shipped with -file lands in the task's folder, so Hadoop drops its directory."""
    program, space, rest = command.partition(" ")
    if os.path.isfile(program) and any(os.path.samefile(program, entry.path) for entry in packaged):
        return os.path.basename(program) + space + rest
    return command
