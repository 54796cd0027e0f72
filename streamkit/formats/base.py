"""The interfaces of input and output formats, and the formats by their class names."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, NamedTuple, Protocol

from streamkit.columns.records import Batch, Pairs
from streamkit.columns.strings import Bytes
from streamkit.columns.writables import Types
from streamkit.errors import DataError
from streamkit.events import Observe
from streamkit.formats.splits import Split, in_map_order
from streamkit.hadoop import classes
from streamkit.hadoop.classes import MAPRED
from streamkit.hadoop.conf import Conf
from streamkit.shuffle.pipeline import BlockMap
from streamkit.storage.files import InputFile
from streamkit.units import MIB


class Reading(NamedTuple):
    conf: Conf
    max_record: int = 256 * MIB
    observe: Observe = lambda kind, **facts: None  # is told of data that Hadoop would silently lose


class Records(NamedTuple):
    """Some of a split's records. They are cut into keys and values only if `pairs` is called."""

    size: int
    progress: int  # bytes of the split that have been read
    pairs: Callable[[], Pairs]
    value_lines: Bytes | None = None  # the values as lines, if the input already has them in that form
    continues: bool = False  # whether `value_lines` is more of a record that has been counted already

    @classmethod
    def of(cls, pairs: Pairs, progress: int) -> "Records":
        return cls(pairs.keys.size, progress, lambda: pairs)


class InputFormat(NamedTuple):
    splits: Callable[[list[InputFile], Conf], Iterable[Split]]
    read: Callable[[Split, Reading], Iterator[Records]]
    # Numbers the maps. Hadoop's order would shuffle the parts of a format whose splits are uneven.
    order: Callable[[Iterable[Split]], list[Split]] = in_map_order


def corrupt(path: str, kind: str, offset: int, fault: object) -> DataError:
    return DataError(f"{path} is not a valid {kind}, at byte {offset}: {fault}.")


class OutputFormat(Protocol):
    """Writes part files. It is made from a job's Conf and its declared output types."""

    @property
    def suffix(self) -> str: ...

    @property
    def separator(self) -> bytes | None:
        """The separator if the format is plain lines, and else None. With one, a batch's row may hold many lines."""

    def write(self, file: BinaryIO, batches: Iterator[Batch], block_map: BlockMap) -> None: ...


def sync_mark(file: BinaryIO) -> bytes:
    """Return a sync mark. Hadoop's is random, but this one keeps a part's bytes the same from run to run."""
    import hashlib  # Jobs that write text start sooner without it.

    return hashlib.blake2b(os.path.basename(file.name).encode(), digest_size=16).digest()


INPUT_FORMATS = {
    classes.TEXT_INPUT: "text.TEXT_FORMAT",
    classes.KEY_VALUE_INPUT: "text.KEY_VALUE_FORMAT",
    classes.N_LINES_INPUT: "text_splits.N_LINES_FORMAT",
    classes.COMBINE_INPUT: "text_splits.COMBINE_FORMAT",
    MAPRED + "SequenceFileInputFormat": "sequence.reader.FORMAT",
    MAPRED + "SequenceFileAsTextInputFormat": "sequence.reader.AS_TEXT_FORMAT",
    classes.FILES_INPUT: "whole_files.FORMAT",
    classes.AVRO_INPUT: "avro.files.FORMAT",
    classes.TABLE_INPUT: "table_input.FORMAT",
    classes.STREAM_INPUT: "text.KEY_VALUE_FORMAT",  # unless it is given one of the record readers
}
RECORD_READERS = {classes.XML_READER: "xml.FORMAT", MAPRED + "LineRecordReader": "text.KEY_VALUE_FORMAT"}
OUTPUT_FORMATS = {
    classes.TEXT_OUTPUT: "text.TextOutput",
    classes.MULTIPLE_TEXT_OUTPUT: "text.TextOutput",
    classes.NULL_OUTPUT: "text.TextOutput",  # It is never asked to write.
    classes.SEQUENCE_OUTPUT: "sequence.writer.SequenceOutput",
    classes.AVRO_OUTPUT: "avro.files.AvroOutput",
}


def input_format(conf: Conf) -> InputFormat:
    name = conf.input_format
    place = classes.look_up(INPUT_FORMATS, name, "the input format")
    if reader := conf.record_reader:
        of_reader = classes.look_up(RECORD_READERS, reader, "the record reader")
        place = of_reader if name == classes.STREAM_INPUT else place
    found: InputFormat = classes.load("formats", place)
    return found


def output_format(conf: Conf, declared: Types) -> OutputFormat:
    place = classes.look_up(OUTPUT_FORMATS, conf.output_format, "the output format")
    made: OutputFormat = classes.load("formats", place)(conf, declared)
    return made
