"""The site's configuration, and the properties that keep its defaults from changing a job's data."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from streamkit.cluster.client import Client
from streamkit.errors import StreamkitError, UsageError
from streamkit.job.aliases import NEW_NAMES
from streamkit.job.arguments import Options, step_properties
from streamkit.job.model import Job

_COMPRESS = "mapreduce.output.fileoutputformat.compress"
_TRUNCATE = "stream.jobconf.truncate.limit"
# Hadoop's own defaults, which `run` follows.
_PINS = {
    _COMPRESS: "false",
    f"{_COMPRESS}.codec": "org.apache.hadoop.io.compress.DefaultCodec",
    f"{_COMPRESS}.type": "RECORD",
    "mapreduce.output.textoutputformat.separator": "\t",
    "mapreduce.fileoutputcommitter.marksuccessfuljobs": "true",
    "mapreduce.input.fileinputformat.input.dir.recursive": "false",
    "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs": "false",
    "mapreduce.input.keyvaluelinerecordreader.key.value.separator": "\t",
    "mapreduce.input.lineinputformat.linespermap": "1",
    "mapreduce.input.linerecordreader.line.maxlength": str(2**31 - 1),
    "mapreduce.map.output.key.field.separator": "\t",
    "mapreduce.fieldsel.data.field.separator": "\t",
    "mapreduce.map.failures.maxpercent": "0",
    "mapreduce.reduce.failures.maxpercent": "0",
    "mapreduce.map.skip.maxrecords": "0",
    "mapreduce.reduce.skip.maxgroups": "0",
    "mapreduce.client.output.filter": "FAILED",
    "stream.non.zero.exit.is.failure": "true",
    "stream.stderr.reporter.prefix": "reporter:",
    **{f"stream.num.{task}.output.key.fields": "1" for task in ("map", "reduce")},
    **{f"stream.{task}.{end}.field.separator": "\t" for task in ("map", "reduce") for end in ("input", "output")},
}
# These change data by being set at all, and a command line cannot unset a property.
_UNPINNABLE = (
    *("textinputformat.record.delimiter", "mapreduce.input.pathFilter.class", "stream.map.input.ignoreKey"),
    *("stream.map.input", "stream.map.output", "stream.reduce.input", "stream.reduce.output"),
    *("mapred.combiner.class", "mapred.partitioner.class", "mapred.reducer.class"),
    *("mapreduce.job.output.key.comparator.class", "mapreduce.job.output.group.comparator.class"),
    "mapreduce.input.fileinputformat.inputdir",
)
# Every property becomes a variable of the script, and Linux refuses one of 128 KiB. A character takes up to 3 bytes.
_LONGEST_VARIABLE = 40_000


class Setting(NamedTuple):
    value: str
    is_final: bool
    file: Path


def read_site(client: Client) -> dict[str, Setting]:
    site: dict[str, Setting] = {}
    files = client.conf_files()
    for name in ("core-site.xml", "mapred-site.xml", "yarn-site.xml", "hdfs-site.xml"):
        for key, setting in _settings(files[name]) if name in files else ():
            if key not in site or not site[key].is_final:
                site[key] = setting
    return site


def pins(job: Job, options: Options, only_for: Mapping[str, Setting] | None = None) -> dict[str, str]:
    """Return the defaults of a submitted job. To keep printed commands short, `only_for` names their site."""
    own = [value for step in job.steps for value in (step.properties | options.properties).values()]
    needed = {name: value for name, value in _PINS.items() if only_for is None or name in (_COMPRESS, *only_for)}
    return needed | {_TRUNCATE: str(max([_LONGEST_VARIABLE, *map(len, own)]))}


def refuse_what_cannot_be_pinned(job: Job, options: Options, site: Mapping[str, Setting]) -> None:
    for step in job.steps:
        wanted = step_properties(job, step, options, {})
        for name in (name for name in (*_PINS, *_UNPINNABLE) if name in site):
            value, is_final, file = site[name]
            if name not in wanted or (is_final and wanted[name] != value):
                raise UsageError(
                    f"{file} sets {name} to {value!r}, which would change the data of step {step.name} and cannot be "
                    "undone by a job. Point HADOOP_CONF_DIR at a copy without it, or give the same value with -D."
                )


def write_site(path: Path, properties: Mapping[str, str], base: Path | None = None) -> None:
    root = _parse(base) if base else ElementTree.Element("configuration")
    for name, value in properties.items():
        element = ElementTree.SubElement(root, "property")
        ElementTree.SubElement(element, "name").text = name
        ElementTree.SubElement(element, "value").text = value
    ElementTree.ElementTree(root).write(path, "utf-8")


def _settings(file: Path, including: tuple[Path, ...] = ()) -> Iterator[tuple[str, Setting]]:
    for element in _parse(file).iter():
        if element.tag.endswith("}include"):
            included = (file.parent / element.get("href", "").removeprefix("file:")).resolve()
            if included.is_file() and included not in including:
                yield from _settings(included, (*including, included))
        elif element.tag.rpartition("}")[2] == "property":
            name, value, final = (
                element.findtext(f"{{*}}{f}") or element.get(f, "") for f in ("name", "value", "final")
            )
            if value:
                yield NEW_NAMES.get(name.strip(), name.strip()), Setting(value, final.strip() == "true", file)


def _parse(file: Path) -> ElementTree.Element:
    try:
        return ElementTree.parse(file).getroot()
    except ElementTree.ParseError as error:
        raise StreamkitError(f"Hadoop's configuration {file} cannot be read: {error}.") from None
