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
from streamkit.job.conf import Conf, parse_int, read_xml
from streamkit.job.flags import Flags, read_flags
from streamkit.job.paths import Shipped, local_path, shipped, shipped_from_uris, split_commas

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

    @property
    def cmdenv(self) -> dict[str, str]:
        pairs = (word.partition("=") for word in self.conf.get("stream.addenvironment", "").split(" "))
        return {name: value for name, equals, value in pairs if name and equals}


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
    if not conf.get("fs.defaultFS", "file:").startswith(("file:", "local")):
        raise Unsupported(f"The file system {conf.get('fs.defaultFS')}")

    packaged = [shipped("-file", path) for path in flags["file"]]
    files, archives = _cached(flags, "files", "cacheFile"), _cached(flags, "archives", "cacheArchive")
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

    inputs = [local_path(piece) for value in flags["input"] for piece in split_commas(conf.expand(value))]
    output = local_path(conf.expand(flags["output"][0]))
    return StreamingJob(conf, flags, inputs, output, mapper, combiner, reducer, files + packaged, archives)


def _configuration(flags: Flags) -> Conf:
    conf, final = Conf(), set()
    for path in flags["conf"] + flags["additionalconfspec"][:1]:
        for name, value, is_final in read_xml(path):
            if name not in final:
                conf[name] = value
            if is_final:
                final.add(name)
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


def _cached(flags: Flags, generic: str, old: str) -> list[Shipped]:
    entries = [entry for value in flags[old] for entry in shipped_from_uris(f"-{old}", value)]
    uris = [uri for value in flags[old] for uri in value.split(",")]
    if not all(uri.partition("#")[2] for uri in uris) or len({e.name.lower() for e in entries}) < len(entries):
        raise UsageError(f"Each -{old} needs a link name of its own, as in -{old} data.txt#data.")
    return entries + [entry for value in flags[generic][:1] for entry in shipped_from_uris(f"-{generic}", value)]


def _command(command: str, packaged: list[Shipped]) -> str:
    """A program shipped with -file lands in the task's folder, so Hadoop drops its directory."""
    program, space, rest = command.partition(" ")
    if os.path.isfile(program) and any(os.path.samefile(program, entry.path) for entry in packaged):
        return os.path.basename(program) + space + rest
    return command
