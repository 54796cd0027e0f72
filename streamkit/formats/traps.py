"""Files that Hadoop would misread, or read slowly, without a word."""

import os
from collections.abc import Iterable, Iterator, Sequence

from streamkit.errors import DataError
from streamkit.formats.codecs import BZIP2, codec_of, is_splittable
from streamkit.formats.containers import avro_skips
from streamkit.formats.listing import InputFile
from streamkit.formats.signatures import AVRO, HEAD_SIZE, SEQUENCE, TAIL_SIZE, kind_of
from streamkit.formats.source import open_source
from streamkit.formats.splits import Split
from streamkit.job import classes
from streamkit.job.conf import Conf

COMPRESSED_XML = "{} is compressed, and Hadoop's XML reader does not decompress: unpack it first."
_HUGE = 32 << 20
_MOST_DECOMPRESSED = 20  # a look inside a bzip2 file costs a whole block


def input_traps(files: Sequence[InputFile], conf: Conf, workers: int) -> Iterator[tuple[str, str]]:
    """Warnings, each with its topic."""
    for text in misreadings(files, conf):
        yield text, "input"  # the readers use this topic too, and may find the same fault
    fair_share = sum(file.size for file in files) / workers
    for file in files:
        if file.size > max(_HUGE, fair_share) and not is_splittable(file.path):
            yield (
                f"{file.path} cannot be split, so only one core maps it: unpack it, or cut it into several.",
                "one core",
            )


def misreadings(files: Iterable[InputFile], conf: Conf) -> Iterator[str]:
    """Say what is wrong with each such file, judging by its first bytes."""
    decompressed = 0
    reads = conf.get("mapred.input.format.class", classes.TEXT_INPUT)
    for file in files:
        if reads == classes.AVRO_INPUT and avro_skips(file.path, conf):
            yield f"Hadoop skips {file.path}, since its name does not end in .avro: rename it."
        if reads == classes.AVRO_INPUT or "SequenceFile" in reads:
            continue
        codec = codec_of(file.path)
        with file.opened() as raw:
            head, size = raw.read(HEAD_SIZE), os.fstat(raw.fileno()).st_size
            tail = os.pread(raw.fileno(), TAIL_SIZE, size - TAIL_SIZE) if size > HEAD_SIZE and not codec else b""
        if head and not size:
            yield f"{file.path} reports a size of 0, so Hadoop reads only its first line: copy it with `cat` first."
        if (
            codec
            and reads == classes.STREAM_INPUT
            and conf.get_class("stream.recordreader.class") == classes.XML_READER
        ):
            yield COMPRESSED_XML.format(file.path)
        if codec is BZIP2 and head and not head.startswith(b"BZh"):
            yield f"{file.path} is not bzip2, so Hadoop finds no records in it: take .bz2 off its name."
        elif codec:
            decompressed += codec is BZIP2
            head = _decompressed_head(file) if codec is not BZIP2 or decompressed <= _MOST_DECOMPRESSED else b""
        if kind := kind_of(head, tail):
            yield _not_text(file.path, kind)


def _not_text(path: str, kind: str) -> str:
    if kind.startswith("UTF"):
        return f"{path} is {kind}, which Hadoop misreads: convert it with `iconv -f {kind} -t UTF-8`."
    fix = "name its input format" if kind in (SEQUENCE, AVRO) else "unpack it or convert it to text first"
    return f"{path} holds {kind} data, which Hadoop reads as text under that name: {fix}."


def _decompressed_head(file: InputFile) -> bytes:
    head = bytearray(HEAD_SIZE)
    try:
        with open_source(Split(file, 0, file.size), codec_of(file.path)) as source:
            return bytes(head[: source.read_into(memoryview(head))])
    except DataError:
        return b""  # the map that reads it will say more
