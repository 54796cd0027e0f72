"""Finding the files that Hadoop would misread, or read slowly, without a word."""

from collections.abc import Sequence
from pathlib import Path

from streamkit.diagnose.observations import refuse_loss
from streamkit.errors import DataError
from streamkit.events import Observe
from streamkit.formats.codecs.table import BZIP2, codec_of, is_splittable
from streamkit.formats.signatures import AVRO, HEAD_SIZE, SEQUENCE, TAIL_SIZE, avro_skips, kind_of
from streamkit.formats.source import open_source
from streamkit.formats.splits import Split
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.storage.files import InputFile
from streamkit.storage.inputs import input_patterns
from streamkit.storage.local import list_inputs
from streamkit.units import MIB

_HUGE = 32 * MIB
_MOST_DECOMPRESSED = 20  # A look inside a bzip2 file costs a whole block.


def inspect_sizes(files: list[InputFile], workers: int, observe: Observe) -> None:
    fair_share = sum(file.size for file in files) / workers
    for file in files:
        if file.size > max(_HUGE, fair_share) and not is_splittable(file.path):
            observe("unsplittable", path=file.path)


def inspect_contents(files: list[InputFile], conf: Conf, observe: Observe) -> None:
    """Judge each file by its first and last bytes."""
    decompressed = 0
    for file in files:
        if conf.input_format == classes.AVRO_INPUT and avro_skips(file.path, conf):
            observe("skipped Avro", path=file.path)
        if conf.input_format == classes.AVRO_INPUT or "SequenceFile" in conf.input_format:
            continue
        codec = codec_of(file.path)
        with file.opened() as raw:
            head, tail = raw.read(HEAD_SIZE), b""
            if file.size > HEAD_SIZE and not codec:
                raw.seek(file.size - TAIL_SIZE)
                tail = raw.read(TAIL_SIZE)
        if head and not file.size:
            observe("size 0", path=file.path)
        if codec and conf.input_format == classes.STREAM_INPUT and conf.record_reader == classes.XML_READER:
            observe("compressed XML", path=file.path)
        if codec is BZIP2 and head and not head.startswith(b"BZh"):
            observe("not bzip2", path=file.path)
        elif codec:
            decompressed += codec is BZIP2
            head = _decompressed_head(file) if codec is not BZIP2 or decompressed <= _MOST_DECOMPRESSED else b""
        if content := kind_of(head, tail):
            binary = "container" if content in (SEQUENCE, AVRO) else "not text"
            observe("wide text" if content.startswith("UTF") else binary, path=file.path, content=content)


def _decompressed_head(file: InputFile) -> bytes:
    head = bytearray(HEAD_SIZE)
    try:
        with open_source(Split(file, 0, file.size), codec_of(file.path)) as source:
            return bytes(head[: source.read_into(memoryview(head))])
    except DataError:
        return b""  # The map that reads the file will name the fault.


def readable_inputs(names: Sequence[str], conf: Conf, spool: Path | None) -> tuple[list[str], list[InputFile]]:
    """Return the patterns and the files of a job folder's input on this machine, unless Hadoop would misread one."""
    patterns = input_patterns(names, spool)
    files = list_inputs(patterns, conf)
    inspect_contents(files, conf, refuse_loss)
    return patterns, files
