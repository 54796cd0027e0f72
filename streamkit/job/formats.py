"""job.toml's short names for formats and codecs, as the flags and properties that they stand for."""

from typing import NamedTuple

from streamkit.errors import did_you_mean
from streamkit.job import classes
from streamkit.job.table import Table

_NO_OFFSETS = {"stream.map.input.ignoreKey": "true"}
_NO_VALUES = {"stream.map.input": "keyonlytext"}
INPUTS = {
    "text": (classes.TEXT_INPUT, {}),
    "key_value": (classes.KEY_VALUE_INPUT, {}),
    "n_lines": (classes.LIB + "NLineInputFormat", _NO_OFFSETS),
    "combine": (classes.LIB + "CombineTextInputFormat", _NO_OFFSETS),
    "sequence": (classes.MAPRED + "SequenceFileAsTextInputFormat", {}),
    "avro": (classes.AVRO_INPUT, _NO_VALUES),
    "xml": (classes.STREAM_INPUT, _NO_VALUES | {"stream.recordreader.class": classes.XML_READER}),
}
OUTPUTS = {"text": classes.TEXT_OUTPUT, "sequence": classes.SEQUENCE_OUTPUT, "avro": classes.AVRO_OUTPUT}
CODECS = {"gzip": "Gzip", "bzip2": "BZip2", "deflate": "Default", "snappy": "Snappy", "lz4": "Lz4", "zstd": "ZStandard"}
COMPRESS = "mapreduce.output.fileoutputformat.compress"
KEYS = ("input_format", "xml", "output_format", "compress")


class Formats(NamedTuple):
    input: str = "text"
    output: str = "text"

    @property
    def flags(self) -> list[str]:
        flags = ["-inputformat", INPUTS[self.input][0]] * (self.input != "text")
        return flags + ["-outputformat", OUTPUTS[self.output]] * (self.output != "text")


def read_formats(table: Table, earlier_outputs: set[str]) -> tuple[Formats, dict[str, str]]:
    """A step that reads other steps reads their format."""
    marks = table.settings("xml")
    implied = "xml" if marks else max(earlier_outputs, default="text")
    formats = Formats(
        _choice(table, "input_format", list(INPUTS)) or implied,
        _choice(table, "output_format", list(OUTPUTS)) or "text",
    )
    if len(earlier_outputs) > 1:
        raise table.error(f"a step has one input format, but its inputs are {' and '.join(sorted(earlier_outputs))}.")
    if (formats.input == "xml" or marks) and (formats.input, sorted(marks)) != ("xml", ["begin", "end"]):
        raise table.error(
            'XML input needs its marks, and no other format has any: xml = { begin = "<p>", end = "</p>" }.'
        )
    properties = INPUTS[formats.input][1] | {f"stream.recordreader.{name}": mark for name, mark in marks.items()}
    if formats.output == "sequence":
        properties["mapreduce.job.output.key.class"] = classes.HADOOP + "io.Text"
    if codec := _choice(table, "compress", list(CODECS)):
        if formats.output == "avro" and codec not in ("deflate", "snappy", "bzip2"):
            raise table.error(f"Hadoop compresses Avro with deflate, snappy or bzip2, not {codec}.")
        properties[COMPRESS] = "true"
        properties["mapreduce.output.fileoutputformat.compress.codec"] = (
            f"{classes.HADOOP}io.compress.{CODECS[codec]}Codec"
        )
        properties["mapreduce.output.fileoutputformat.compress.type"] = "BLOCK"
    return formats, properties


def _choice(table: Table, key: str, choices: list[str]) -> str | None:
    value = table.get(key, str)
    if value is not None and value not in choices:
        raise table.error(f"`{key}` must be one of {', '.join(choices)}.{did_you_mean(value, choices)}")
    return value
