"""Any file that a job can read or write, as text."""

from collections.abc import Iterable, Iterator

from streamkit.columns.java_text import java_strings
from streamkit.columns.strings import join
from streamkit.columns.writables import NULL
from streamkit.events import Observe
from streamkit.formats.base import Reading, input_format
from streamkit.formats.codecs.table import codec_of
from streamkit.formats.signatures import AVRO_MAGIC, HEAD_SIZE, SEQUENCE_MAGIC, kind_of
from streamkit.formats.source import open_source
from streamkit.formats.splits import Split
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.storage.files import InputFile
from streamkit.units import MIB

CONTAINERS = {SEQUENCE_MAGIC: classes.MAPRED + "SequenceFileInputFormat", AVRO_MAGIC: classes.AVRO_INPUT}


def text_of(file: InputFile, observe: Observe, with_nulls: bool = True) -> Iterator[bytes]:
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
        conf = Conf({Conf.input_format: container})
        for records in input_format(conf).read(whole, Reading(conf, observe=observe)):
            keys, values, (key, value) = records.pairs()
            if container == classes.AVRO_INPUT or (value is NULL and not with_nulls):
                yield join(key.as_text(keys), b"\n").data.tobytes()
            else:
                yield join(
                    java_strings(key.as_text(keys)), b"\t", java_strings(value.as_text(values)), b"\n"
                ).data.tobytes()
        return
    buffer = memoryview(bytearray(min(MIB, 100 * file.size + 4096)))
    with open_source(whole, codec_of(file.path), observe) as source:
        while count := source.read_into(buffer):
            yield buffer[:count].tobytes()


def text_of_parts(parts: Iterable[InputFile], observe: Observe) -> Iterator[bytes]:
    """Yield a job's result as the lines that its last script printed."""
    for part in parts:
        yield from text_of(part, observe, with_nulls=False)
