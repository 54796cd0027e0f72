"""Any file that a job can read or write, as text."""

from collections.abc import Iterator
from pathlib import Path

from streamkit.formats.codecs import codec_of
from streamkit.formats.containers import AVRO_MAGIC, SEQUENCE_MAGIC
from streamkit.formats.listing import InputFile
from streamkit.formats.reading import Reading, refuse
from streamkit.formats.registry import input_format
from streamkit.formats.source import open_source
from streamkit.formats.splits import Split
from streamkit.job import classes
from streamkit.job.conf import Conf
from streamkit.shuffle.strings import join
from streamkit.units import MIB

CONTAINERS = {SEQUENCE_MAGIC: classes.MAPRED + "SequenceFileAsTextInputFormat", AVRO_MAGIC: classes.AVRO_INPUT}


def text_of(file: InputFile) -> Iterator[bytes]:
    """A SequenceFile or an Avro file is known by its first bytes, and compressed text by its suffix."""
    whole = Split(file, 0, file.size)
    with file.opened() as raw:
        container = CONTAINERS.get(raw.read(4))
    if container:
        conf = Conf({"mapred.input.format.class": container})
        for records in input_format(conf).read(whole, Reading(conf, warn=refuse)):
            keys, values, _ = records.pairs()
            yield (
                join(keys, b"\n") if container == classes.AVRO_INPUT else join(keys, b"\t", values, b"\n")
            ).data.tobytes()
        return
    buffer = memoryview(bytearray(min(MIB, 100 * file.size + 4096)))
    with open_source(whole, codec_of(file.path), refuse) as source:
        while count := source.read_into(buffer):
            yield buffer[:count].tobytes()


def read_parts(folder: Path) -> Iterator[bytes]:
    for path in sorted(folder.glob("part-*"), key=lambda path: (len(path.name), path.name)):
        yield from text_of(InputFile.at(str(path)))
