"""Printing any file that a job can read or write as text, as `hadoop fs -text` does."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

from streamkit.columns.java_text import java_strings
from streamkit.columns.strings import join
from streamkit.columns.writables import NULL
from streamkit.events import Observe
from streamkit.formats.base import Reading, input_format
from streamkit.formats.codecs.table import codec_of
from streamkit.formats.signatures import AVRO_MAGIC, HEAD_SIZE, SEQUENCE_MAGIC, TABLE_FORMATS, TAIL_SIZE, kind_of
from streamkit.formats.splits import Split, open_source
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.storage.files import InputFile
from streamkit.tables.base import Settings
from streamkit.units import MIB

_SEQUENCE_INPUT = classes.MAPRED + "SequenceFileInputFormat"


def text_of(file: InputFile, observe: Observe, with_nulls: bool = True) -> Iterator[bytes]:
    """Yield a file's text. Compressed text is known by its suffix, and other formats by their magic numbers.

    A SequenceFile's NullWritable values are printed as `(null)`, unless `with_nulls` is false.
    """
    whole, reading = Split(file, 0, file.size), Reading(Conf(), observe=observe)
    with file.opened() as raw:
        head = raw.read(HEAD_SIZE)
        table_format = _table_format(raw, head, file)
    if table_format:
        conf = Conf({Conf.input_format: classes.TABLE_INPUT, Conf.table: Settings(table_format).to_json()})
        for records in input_format(conf).read(whole, Reading(conf, observe=observe)):
            yield join(records.pairs().values, b"\n").data.tobytes()
    elif head.startswith(SEQUENCE_MAGIC):
        for records in input_format(Conf({Conf.input_format: _SEQUENCE_INPUT})).read(whole, reading):
            keys, values, (key, value) = records.pairs()
            if value is NULL and not with_nulls:
                lines = join(key.as_text(keys), b"\n")
            else:
                lines = join(java_strings(key.as_text(keys)), b"\t", java_strings(value.as_text(values)), b"\n")
            yield lines.data.tobytes()
    # Text that has Hive's separator can start with Avro's magic number too.
    elif head.startswith(AVRO_MAGIC) and (kind_of(head) or file.path.endswith(".avro")):
        for records in input_format(Conf({Conf.input_format: classes.AVRO_INPUT})).read(whole, reading):
            yield join(records.pairs().keys, b"\n").data.tobytes()
    else:
        buffer = memoryview(bytearray(min(MIB, 100 * file.size + 4096)))
        with open_source(whole, codec_of(file.path), observe) as source:
            while count := source.read_into(buffer):
                yield buffer[:count].tobytes()


def _table_format(raw: BinaryIO, head: bytes, file: InputFile) -> str | None:
    """Return the `input_format` of a Parquet file, an ORC file or an RCFile, and None for any other file."""
    if not head.startswith((b"PAR", b"ORC", b"RCF", SEQUENCE_MAGIC)):
        return None
    if head.startswith(b"ORC") and file.path.endswith(".orc"):  # A cut ORC file may have no other sign.
        return "orc"
    raw.seek(max(file.size - TAIL_SIZE, len(head)))
    return TABLE_FORMATS.get(kind_of(head, raw.read(TAIL_SIZE)) or "")


def text_of_parts(parts: Iterable[InputFile], observe: Observe) -> Iterator[bytes]:
    """Yield a job's result as the lines that its last script printed."""
    for part in parts:
        yield from text_of(part, observe, with_nulls=False)
