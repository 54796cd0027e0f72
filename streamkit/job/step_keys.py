"""Reading job.toml's values: tables whose errors say where and what, and a step's formats and order."""

import codecs
import re
import shlex
from collections.abc import Iterable
from typing import Any, TypeVar

from streamkit.errors import UsageError, did_you_mean
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.keyspec import parse_key_options
from streamkit.job.model import Formats, Ordering
from streamkit.tables.base import READERS, Settings

T = TypeVar("T")

_KINDS = {str: "a string in quotes", int: "a whole number", bool: "true or false", list: "a list", dict: "a table"}


class Table:
    def __init__(self, values: dict[str, Any], place: str) -> None:
        self.values = values
        self.place = place

    def error(self, message: str) -> UsageError:
        return UsageError(f"{self.place}: {message}")

    def allow_only(self, keys: Iterable[str]) -> None:
        allowed = list(keys)
        for key in self.values:
            if key not in allowed:
                advice = did_you_mean(key, allowed) or f" The keys here are {', '.join(allowed)}."
                raise self.error(f"unknown key `{key}`.{advice}")

    def get(self, key: str, kind: type[T]) -> T | None:
        value: T | None = self.values.get(key)
        if value is not None and type(value) is not kind:
            raise self.error(f"`{key}` must be {_KINDS[kind]}, not {value!r}.")
        return value

    def count(self, key: str, least: int) -> int | None:
        value = self.get(key, int)
        if value is not None and value < least:
            raise self.error(f"`{key}` must be at least {least}, not {value}.")
        return value

    def strings(self, key: str) -> list[str]:
        return self._one_or_many(key, str, "a list of strings")

    def tables(self, key: str) -> list["Table"]:
        values = self._one_or_many(key, dict, f"a table, as in {key} = {{ ... }}")
        return [Table(value, f"{self.place}, {key}") for value in values]

    def settings(self, key: str) -> dict[str, str]:
        """Return a table's values as text. TOML nests an unquoted dotted name, so its parts are joined again."""
        settings: dict[str, str] = {}
        inner = Table(self.get(key, dict) or {}, f"{self.place}, {key}")
        for name, value in inner.values.items():
            if isinstance(value, dict):
                settings |= {f"{name}.{rest}": text for rest, text in inner.settings(name).items()}
            elif isinstance(value, list):
                raise inner.error(f"`{name}` must be one value, not a list.")
            else:
                settings[name] = str(value).lower() if isinstance(value, bool) else str(value)
        return settings

    def _one_or_many(self, key: str, kind: type[T], wanted: str) -> list[T]:
        given = self.values.get(key, [])
        values = given if isinstance(given, list) else [given]
        if not all(isinstance(value, kind) for value in values):
            raise self.error(f"`{key}` must be {wanted}.")
        return values


_NO_OFFSETS = {"stream.map.input.ignoreKey": "true"}
_NO_VALUES = {"stream.map.input": "keyonlytext"}
INPUTS = {
    "text": (classes.TEXT_INPUT, {}),
    "key_value": (classes.KEY_VALUE_INPUT, {}),
    "n_lines": (classes.N_LINES_INPUT, _NO_OFFSETS),
    "combine": (classes.COMBINE_INPUT, _NO_OFFSETS),
    "sequence": (classes.MAPRED + "SequenceFileAsTextInputFormat", {}),
    "avro": (classes.AVRO_INPUT, _NO_VALUES),
    **dict.fromkeys(READERS, (classes.TABLE_INPUT, _NO_OFFSETS)),
    "files": (classes.FILES_INPUT, _NO_OFFSETS | {Conf.least_records_to_skip: "0"}),  # A mapper may stop early.
    "xml": (classes.STREAM_INPUT, _NO_VALUES | {Conf.record_reader: classes.XML_READER}),
}
OUTPUTS = {"text": classes.TEXT_OUTPUT, "sequence": classes.SEQUENCE_OUTPUT, "avro": classes.AVRO_OUTPUT}
CODECS = {"gzip": "Gzip", "bzip2": "BZip2", "deflate": "Default", "snappy": "Snappy", "lz4": "Lz4", "zstd": "ZStandard"}
_CSV_KEYS = ("header", "delimiter", "encoding")
FORMAT_KEYS = ("input_format", "columns", *_CSV_KEYS, "xml", "output_format", "compress")


def read_formats(table: Table, implied: str) -> tuple[Formats, dict[str, str]]:
    """Return a step's formats, and the properties that they need. `implied` is its default input format."""
    marks = table.settings("xml")
    formats = Formats(
        _choice(table, "input_format", list(INPUTS)) or ("xml" if marks else implied),
        _choice(table, "output_format", list(OUTPUTS)) or "text",
    )
    if (formats.input == "xml" or marks) and (formats.input, sorted(marks)) != ("xml", ["begin", "end"]):
        raise table.error(
            'XML input needs its marks, and no other format has any: xml = { begin = "<p>", end = "</p>" }.'
        )
    properties = INPUTS[formats.input][1] | {f"stream.recordreader.{name}": mark for name, mark in marks.items()}
    if settings := _table_settings(table, formats.input):
        formats = formats._replace(table=settings)
        properties[Conf.table] = settings.to_json()
    if formats.output == "sequence":
        properties["mapreduce.job.output.key.class"] = classes.HADOOP + "io.Text"
    if codec := _choice(table, "compress", list(CODECS)):
        if formats.output == "avro" and codec not in ("deflate", "snappy", "bzip2"):
            raise table.error(f"Hadoop compresses Avro with deflate, snappy or bzip2, not {codec}.")
        properties[Conf.compresses] = "true"
        properties[Conf.codec] = f"{classes.HADOOP}io.compress.{CODECS[codec]}Codec"
        properties[Conf.compression_type] = "BLOCK"
    return formats, properties


def _table_settings(table: Table, input_format: str) -> Settings | None:
    for key in _CSV_KEYS:
        if key in table.values and input_format != "csv":
            raise table.error(f'`{key}` is only for input_format = "csv".')
    columns = table.get("columns", list)
    if input_format not in READERS:
        if columns is not None:
            raise table.error(f"`columns` needs an `input_format` that has them: {', '.join(READERS)}.")
        return None
    if columns == [] or not all(type(each) is str or (type(each) is int and each > 0) for each in columns or ()):
        raise table.error('`columns` must list names, or numbers from 1, as in columns = ["symbol", "close"].')
    header = table.get("header", bool) is not False
    if not header and any(type(each) is str for each in columns or ()):
        raise table.error("with `header = false` the columns have no names, so `columns` must list numbers from 1.")
    delimiter, encoding = table.get("delimiter", str) or "", table.get("encoding", str) or ""
    if len(delimiter.encode()) > 1 or delimiter in ('"', "\r", "\n"):
        raise table.error('`delimiter` must be one ASCII character, as in ";" or "\\t", and no quote or line break.')
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, UnicodeError):
        raise table.error(f'there is no encoding {encoding!r}. Common ones are "cp1252" and "utf-16".') from None
    return Settings(input_format, tuple(columns or ()), header, delimiter, encoding and codecs.lookup(encoding).name)


def _choice(table: Table, key: str, choices: list[str]) -> str | None:
    value = table.get(key, str)
    if value is not None and value not in choices:
        raise table.error(f"`{key}` must be one of {', '.join(choices)}.{did_you_mean(value, choices)}")
    return value


_FIRST_FIELD = "-k1,1"


def read_ordering(partition: str, sort: str) -> Ordering | None:
    """Read a step's `partition` and `sort`. If one is missing, it follows from the other."""
    (partition, partition_separator), (sort, sort_separator) = _normalised(partition), _normalised(sort)
    if not partition and not sort:
        return None
    if partition and "-k" not in partition:
        raise UsageError(f'`partition` must name fields, as in "{_FIRST_FIELD}".')
    if partition_separator and sort_separator and partition_separator != sort_separator:
        raise UsageError("`partition` and `sort` must use one separator.")
    first_sorted = next((re.sub("[nr]", "", word) for word in sort.split() if word.startswith("-k")), _FIRST_FIELD)
    separator = partition_separator or sort_separator or "\t"
    return Ordering(partition or first_sorted, sort or partition, partition or _FIRST_FIELD, separator)


def _normalised(options: str) -> tuple[str, str]:
    """Return sort(1)'s options in Hadoop's spelling, and the separator if -t gives one."""
    kept, separator = [], ""
    try:
        words = iter(shlex.split(options))
    except ValueError:
        raise UsageError(f"{options!r} has a quote that is not closed.") from None
    for word in words:
        match = re.fullmatch(r"-([nr]*)(?:([kt])(.*))?", word, re.DOTALL)
        if not match or word == "-":
            raise UsageError(f"Hadoop has no sort option {word}. It has -k, -n, -r and -t.")
        kept += [f"-{flag}" for flag in "nr" if flag in match[1]]
        value = match[2] and (match[3] or next(words, ""))
        if match[2] == "t":
            if len(value.encode()) != 1:
                raise UsageError("-t takes one ASCII character. A tab is the default.")
            separator = value
        elif match[2]:
            specs = parse_key_options(f"-k{value or '?'}").specs
            if not specs[0].first_field or not specs[0].first_char or 0 < specs[0].last_field < specs[0].first_field:
                raise UsageError(f"-k{value} selects nothing. Fields count from 1, and the end comes last.")
            kept.append(f"-k{value}")
    return " ".join(kept), separator
