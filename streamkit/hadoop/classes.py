"""Names of the Java classes that command lines mention, and looking them up in a table."""

import re
from collections.abc import Mapping
from importlib import import_module
from typing import Any, TypeVar

from streamkit.errors import Unsupported, UsageError, closest

T = TypeVar("T")

HADOOP = "org.apache.hadoop."
MAPRED = HADOOP + "mapred."
LIB = MAPRED + "lib."

TEXT_INPUT = MAPRED + "TextInputFormat"
TEXT_OUTPUT = MAPRED + "TextOutputFormat"
KEY_VALUE_INPUT = MAPRED + "KeyValueTextInputFormat"
SEQUENCE_OUTPUT = MAPRED + "SequenceFileOutputFormat"
COMBINE_INPUT = LIB + "CombineTextInputFormat"
NULL_OUTPUT = LIB + "NullOutputFormat"
MULTIPLE_TEXT_OUTPUT = LIB + "MultipleTextOutputFormat"
TABLE_INPUT = "streamkit.TableInputFormat"  # It stands for `streamkit.tables`, and Hadoop has no such class.
FILES_INPUT = "streamkit.WholeFileInputFormat"  # Hadoop has no such class either.
AVRO_INPUT = "org.apache.avro.mapred.AvroAsTextInputFormat"
AVRO_OUTPUT = "org.apache.avro.mapred.AvroTextOutputFormat"
STREAMING = HADOOP + "streaming."
STREAM_INPUT = STREAMING + "StreamInputFormat"
XML_READER = STREAMING + "StreamXmlRecordReader"
AGGREGATE_REDUCER = LIB + "aggregate.ValueAggregatorReducer"
AGGREGATE_COMBINER = LIB + "aggregate.ValueAggregatorCombiner"
TOTAL_ORDER_PARTITIONER = LIB + "TotalOrderPartitioner"
CUT_POINTS = "_partition.lst"  # where TotalOrderPartitioner looks, in the task's folder
N_LINES_INPUT = LIB + "NLineInputFormat"
HASH_PARTITIONER = LIB + "HashPartitioner"
KEY_FIELD_PARTITIONER = LIB + "KeyFieldBasedPartitioner"
KEY_FIELD_COMPARATOR = LIB + "KeyFieldBasedComparator"
KEY_FIELD_COMPARATORS = (KEY_FIELD_COMPARATOR, HADOOP + "mapreduce.lib.partition.KeyFieldBasedComparator")
IDENTITY_MAPPER = LIB + "IdentityMapper"
IDENTITY_REDUCER = LIB + "IdentityReducer"

_CODEC_NAMES = {"gz": "Gzip", "bz2": "BZip2", "bzip": "BZip2", "zlib": "Default", "zstd": "ZStandard"}
_WITHOUT_A_CLASS = {
    "a partitioner": "Leave it out, and have the mapper print what must meet in one reducer as the key, before a tab.",
    "the input format": "Leave it out, and parse the lines in the mapper.",
    "the output format": "Leave it out, and have the last script print the lines as you want them.",
}


def is_class_name(command: str) -> bool:
    """Say whether a -mapper, -combiner or -reducer looks like a Java class rather than a program."""
    return bool(re.fullmatch(r"([a-z_]\w*\.)+[A-Z][\w$]*[a-z][\w$]*", command)) and not command.endswith(".Rscript")


def load(package: str, place: str) -> Any:
    """Import and return what a table names as "module.name". A job thus loads only the modules that it needs."""
    module, _, name = place.rpartition(".")
    return getattr(import_module(f"streamkit.{package}.{module}"), name)


def look_up(table: Mapping[str, T], name: str, what: str) -> T:
    if name in table:
        return table[name]
    by_short_name = {known.rpartition(".")[2]: known for known in reversed(list(table))}
    short = name.rpartition(".")[2]
    as_codec = _CODEC_NAMES.get(short.lower(), short) + "Codec"
    if meant := closest(as_codec, by_short_name, likeness=1):
        raise UsageError(f"Hadoop cannot use {name}, as {what} goes by its class. Did you mean {by_short_name[meant]}?")
    if meant := closest(short, by_short_name, likeness=0.92):
        raise UsageError(f"Hadoop Streaming cannot use {name} as {what}. Did you mean {by_short_name[meant]}?")
    written = name.removeprefix(STREAMING)
    if what in _WITHOUT_A_CLASS and not re.fullmatch(r"([\w$]+\.)*[A-Z][\w$]+", written):
        raise UsageError(f"Hadoop takes only a Java class as {what}, and {written} is none. {_WITHOUT_A_CLASS[what]}")
    raise Unsupported(f"The Java class {name}, as {what},")


def is_script(command: str | None) -> bool:
    return command is not None and not is_class_name(command)
