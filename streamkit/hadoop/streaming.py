"""One Hadoop Streaming job as a value, and its command line."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import quote, quote_plus, unquote

from streamkit.errors import UsageError
from streamkit.hadoop import classes
from streamkit.hadoop.aliases import NEW_NAMES
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.configuration import parse_int
from streamkit.hadoop.flags import FlagValues, read_flags
from streamkit.hadoop.pasted import paste_fault
from streamkit.hadoop.paths import existing_path, local_path

STREAMS = ("stream.map.input", "stream.map.output", "stream.reduce.input", "stream.reduce.output")
_SHORT_NAMES = (
    "TextInputFormat",
    "KeyValueTextInputFormat",
    "SequenceFileInputFormat",
    "SequenceFileAsTextInputFormat",
)


class Shipped(NamedTuple):
    """A file that Hadoop copies to the tasks."""

    path: str  # a URI's scheme may come first, and nothing in it is percent-encoded
    name: str  # in the task's folder

    @classmethod
    def of(cls, path: str | Path, name: str = "") -> Self:
        """Return the entry for an absolute path on this machine."""
        return cls(f"file://{path}", name or os.path.basename(path))

    @classmethod
    def parse(cls, flag: str, uris: str) -> list[Self]:
        """Read a list such as `a/b.txt,c#d`."""
        if re.search(r", | ,", uris):
            raise UsageError(f"Write {flag} with no space beside a comma: {re.sub(' *, *', ',', uris)}")
        entries = []
        for uri in uris.rstrip(",").split(","):
            if bad := re.search(r'[\s"<>\\^`{|}\[\]]|%(?![0-9a-fA-F]{2})', uri):
                raise UsageError(f"Hadoop reads {flag} {uri!r} as a URI, so write {bad[0]!r} as %{ord(bad[0]):02X}.")
            path, name = (unquote(part, errors="surrogateescape") for part in uri.partition("#")[::2])
            entries.append(cls(path, name or os.path.basename(path.rstrip("/"))))
        return entries

    def uri(self, always_named: bool = False) -> str:
        path, name = (quote(part, safe="/:@*", errors="surrogateescape") for part in self)
        return path if self.name == os.path.basename(self.path) and not always_named else f"{path}#{name}"


@dataclass(frozen=True)
class StreamingJob:
    """All that a command line says. It is tied to no machine: paths are as written, and need not exist here."""

    inputs: list[str]  # patterns
    output: str
    mapper: str | None = None  # each of the three is a command or a Java class
    combiner: str | None = None
    reducer: str | None = None
    reducers: int = 1
    properties: dict[str, str] = field(default_factory=dict)
    variables: list[str] = field(default_factory=list)  # NAME=VALUE, for -cmdenv
    input_format: str = classes.TEXT_INPUT
    output_format: str = classes.TEXT_OUTPUT
    partitioner: str | None = None
    lazy_output: bool = False
    # The client uploads these three kinds from its own disk.
    files: list[Shipped] = field(default_factory=list)
    archives: list[Shipped] = field(default_factory=list)
    libjars: list[Shipped] = field(default_factory=list)
    # These two kinds already lie on the job's file system.
    cached_files: list[Shipped] = field(default_factory=list)
    cached_archives: list[Shipped] = field(default_factory=list)

    @property
    def commands(self) -> dict[str, str]:
        roles = {"mapper": self.mapper, "combiner": self.combiner, "reducer": self.reducer}
        return {role: command for role, command in roles.items() if command is not None}

    @cached_property
    def conf(self) -> Conf:
        """The configuration that Hadoop's client makes of the job, and that scripts see as variables."""
        conf = Conf(self.properties) | {
            Conf.reducers: str(self.reducers),
            Conf.input_format: self.input_format,
            Conf.output_format: self.output_format,
            Conf.variables: " ".join(["HADOOP_ROOT_LOGGER=", *self.variables]),
        }
        if self.partitioner:
            conf[Conf.partitioner] = self.partitioner
        for phase, command in (("map", self.mapper), ("combine", self.combiner), ("reduce", self.reducer)):
            if command and classes.is_script(command):
                conf[f"stream.{phase}.streamprocessor"] = quote_plus(os.fsencode(command), "*").replace("~", "%7E")
        return conf

    def to_argv(self) -> list[str]:
        """Return the arguments of `mapred streaming`. Generic options come first, as Hadoop requires."""
        uploaded = {"files": self.files, "archives": self.archives, "libjars": self.libjars}
        flags: list[tuple[str, str | None]] = [
            *((flag, ",".join(entry.uri() for entry in entries)) for flag, entries in uploaded.items() if entries),
            *(("D", f"{name}={value}") for name, value in self.properties.items()),
            *(("input", pattern) for pattern in self.inputs),
            ("output", self.output or None),
            ("inputformat", None if self.input_format == classes.TEXT_INPUT else self.input_format),
            ("outputformat", None if self.output_format == classes.TEXT_OUTPUT else self.output_format),
            *(("cacheFile", entry.uri(always_named=True)) for entry in self.cached_files),
            *(("cacheArchive", entry.uri(always_named=True)) for entry in self.cached_archives),
            *self.commands.items(),
            ("partitioner", self.partitioner),
            ("numReduceTasks", str(self.reducers)),
            *(("cmdenv", variable) for variable in self.variables),
        ]
        words = [word for flag, value in flags if value is not None for word in (f"-{flag}", value)]
        return [*words, "-lazyOutput"] if self.lazy_output else words

    @classmethod
    def from_argv(cls, arguments: Sequence[str]) -> Self:
        """Read the arguments of `mapred streaming`, and the files that -conf and -file name."""
        try:
            return cls._parse(arguments)
        except UsageError as error:
            if fault := paste_fault(arguments):
                raise UsageError(fault) from error
            raise

    @classmethod
    def _parse(cls, arguments: Sequence[str]) -> Self:
        flags = read_flags(arguments)
        for required in ("input", "output"):
            if not flags[required]:
                slips = "".join(f" Hadoop takes {word} for an input." for word in flags["input"] if word[:1] == "-")
                raise UsageError(f"-{required} is required.{slips} `streamkit streaming -help` lists the options.")
        first = {name: values[0] for name, values in flags.items() if values}  # Hadoop ignores a repeat.
        conf = _properties(flags, first)
        if "x" in first.get("numReduceTasks", "").lower():
            raise UsageError("-numReduceTasks takes a decimal number.")
        reducers = parse_int(first["numReduceTasks"], "-numReduceTasks") if "numReduceTasks" in first else conf.reducers
        packaged = [Shipped.of(existing_path("-file", path)) for path in flags["file"]]
        if "tokenCacheFile" in first:
            existing_path("-tokenCacheFile", first["tokenCacheFile"])

        def command(role: str) -> str | None:
            return _unpackaged(first[role], packaged) if role in first else None

        def uploaded(flag: str) -> list[Shipped]:
            return Shipped.parse(f"-{flag}", first[flag]) if flag in first else []

        if packaged and "files" not in first and "tmpfiles" in conf:  # -file does not hide this property.
            first["files"] = conf.get("tmpfiles")
        return cls(
            inputs=flags["input"],
            output=first["output"],
            mapper=command("mapper"),
            combiner=command("combiner"),
            reducer=command("reducer"),
            reducers=reducers,
            properties=conf.as_written(),
            variables=flags["cmdenv"],
            input_format=_input_format(first.get("inputformat"), "inputreader" in first),
            output_format=first.get("outputformat", classes.TEXT_OUTPUT),
            partitioner=first.get("partitioner"),
            lazy_output="lazyOutput" in first,
            files=uploaded("files") + packaged,
            archives=uploaded("archives"),
            libjars=uploaded("libjars"),
            cached_files=_cached("-cacheFile", flags["cacheFile"]),
            cached_archives=_cached("-cacheArchive", flags["cacheArchive"]),
        )


def _properties(flags: FlagValues, first: dict[str, str]) -> Conf:
    """Gather the properties that the flags set, in the order in which Hadoop applies them."""
    conf = Conf()
    if paths := flags["conf"] + flags["additionalconfspec"][:1]:
        from streamkit.hadoop.conf_file import read_files  # It imports an XML parser.

        conf |= {name: setting.value for name, setting in read_files(map(local_path, paths)).items()}
    if "fs" in first:
        conf[Conf.file_system] = first["fs"]
    if first.get("jt", "").lower() == "local":
        conf[Conf.framework] = "local"
    defined = set()
    for name, _, value in (definition.partition("=") for definition in flags["D"] if "=" in definition):
        conf[name] = value
        defined.add(name)
    for definition in flags["jobconf"]:
        name, equals, value = definition.partition("=")
        if not equals:
            raise UsageError(f"-jobconf takes name=value, not {definition!r}.")
        if NEW_NAMES.get(name) not in defined:
            conf[name] = value
    if "dfs" in first:
        conf[Conf.file_system] = first["dfs"]
    if "io" in first:
        conf |= dict.fromkeys(STREAMS, first["io"])
    if "inputreader" in first:
        reader, *settings = first["inputreader"].split(",")
        conf[Conf.record_reader] = reader if "." in reader else classes.STREAMING + reader
        conf |= {f"stream.recordreader.{name}": value for name, _, value in (each.partition("=") for each in settings)}
    return conf


def _input_format(name: str | None, has_reader: bool) -> str:
    """Return the format's full class name. -inputreader replaces two formats, and the others ignore it."""
    if name and "." not in name:
        name = (classes.MAPRED if name in _SHORT_NAMES else classes.STREAMING) + name
    if has_reader and name in (None, classes.KEY_VALUE_INPUT, classes.MAPRED + "SequenceFileInputFormat"):
        return classes.STREAM_INPUT
    return name or classes.TEXT_INPUT


def _cached(flag: str, values: list[str]) -> list[Shipped]:
    entries = [entry for value in values for entry in Shipped.parse(flag, value)]
    are_named = all(uri.partition("#")[2] for value in values for uri in value.split(","))
    if not are_named or len({entry.name.lower() for entry in entries}) < len(entries):
        raise UsageError(f"Each {flag} needs a link name of its own, as in {flag} data.txt#data.")
    return entries


def _unpackaged(command: str, packaged: list[Shipped]) -> str:
    """A program shipped with -file lands in the task's folder, so Hadoop drops its directory."""
    program, space, rest = command.partition(" ")
    if os.path.isfile(program) and any(os.path.samefile(program, local_path(entry.path)) for entry in packaged):
        return os.path.basename(program) + space + rest
    return command
