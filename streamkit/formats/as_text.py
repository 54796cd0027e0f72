"""Any file that a job can read or write, as text."""

from collections.abc import Iterator
from pathlib import Path

from streamkit.formats.codecs import codec_of
from streamkit.formats.containers import AVRO_MAGIC, SEQUENCE_MAGIC
from streamkit.formats.reading import Reading, refuse
from streamkit.formats.registry import input_format
from streamkit.formats.signatures import HEAD_SIZE, kind_of
from streamkit.formats.source import open_source
from streamkit.formats.splits import Split
from streamkit.formats.stamps import InputFile
from streamkit.formats.writables import NULL
from streamkit.job import classes
from streamkit.job.conf import Conf
from streamkit.shuffle.java_text import java_strings
from streamkit.shuffle.strings import join
from streamkit.units import MIB

CONTAINERS = {SEQUENCE_MAGIC: classes.MAPRED + "SequenceFileInputFormat", AVRO_MAGIC: classes.AVRO_INPUT}


def text_of(file: InputFile, with_nulls: bool = True) -> Iterator[bytes]:
    """A SequenceFile or an Avro file is known by its first bytes, and compressed text by its suffix.

    `hadoop fs -text` prints a SequenceFile's absent values as `(null)`. Without them, it gives a step's own lines.
    """
    whole = Split(file, 0, file.size)
    with file.opened() as raw:
        head = raw.read(HEAD_SIZE)
    container = CONTAINERS.get(head[:4])
    if container == classes.AVRO_INPUT and not (kind_of(head) or file.path.endswith(".avro")):
        container = None  # text with Hive's separator can start so too
    if container:
        conf = Conf({"mapred.input.format.class": container})
        for records in input_format(conf).read(whole, Reading(conf, warn=refuse)):
            keys, values, (key, value) = records.pairs()
            if container == classes.AVRO_INPUT or (value is NULL and not with_nulls):
                yield join(key.as_text(keys), b"\n").data.tobytes()
            else:
                yield join(
                    java_strings(key.as_text(keys)), b"\t", java_strings(value.as_text(values)), b"\n"
                ).data.tobytes()
        return
    buffer = memoryview(bytearray(min(MIB, 100 * file.size + 4096)))
    with open_source(whole, codec_of(file.path), refuse) as source:
        while count := source.read_into(buffer):
            yield buffer[:count].tobytes()


def read_parts(folder: Path) -> Iterator[bytes]:
    for path in sorted(folder.glob("part-*"), key=lambda path: (len(path.name), path.name)):
        yield from text_of(InputFile.at(str(path)), with_nulls=False)
