"""Files that Hadoop would misread, or read slowly, without a word."""

from collections.abc import Iterable, Iterator, Sequence

from streamkit.errors import DataError
from streamkit.formats.codecs import BZIP2, codec_of, is_splittable
from streamkit.formats.containers import AVRO_MAGIC, SEQUENCE_MAGIC, avro_skips
from streamkit.formats.listing import InputFile
from streamkit.formats.source import Source
from streamkit.formats.splits import Split
from streamkit.job import classes
from streamkit.job.conf import Conf

_WIDE_BOMS = {b"\xff\xfe\0\0": "UTF-32", b"\0\0\xfe\xff": "UTF-32", b"\xff\xfe": "UTF-16", b"\xfe\xff": "UTF-16"}
_PACKED = {b"\x1f\x8b\x08": "gzip", b"PK\x03\x04": "zip", b"\xfd7zXZ\0": "xz", b"BZh91AY&SY": "bzip2"}
_CONTAINERS = {SEQUENCE_MAGIC: "a Sequence", AVRO_MAGIC: "an Avro"}
_HUGE = 32 << 20
_MOST_DECOMPRESSED = 20  # a look inside a bzip2 file costs a whole block


def input_traps(files: Sequence[InputFile], conf: Conf, workers: int) -> Iterator[tuple[str, str]]:
    """Warnings, each with its topic."""
    for text in misreadings(files, conf):
        yield text, "misread input"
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
        with open(file.path, "rb", buffering=0) as raw:
            head = raw.read(16)
        if codec is BZIP2 and head and not head.startswith(b"BZh"):
            yield f"{file.path} is not bzip2, so Hadoop finds no records in it: take .bz2 off its name."
        elif codec:
            decompressed += codec is BZIP2
            head = _decompressed_head(file) if codec is not BZIP2 or decompressed <= _MOST_DECOMPRESSED else b""
        if encoding := next((name for bom, name in _WIDE_BOMS.items() if head.startswith(bom)), None):
            yield f"{file.path} is {encoding}, which Hadoop misreads: convert it with `iconv -f {encoding} -t UTF-8`."
        if container := _CONTAINERS.get(head[:4]):
            yield f"{file.path} is {container} file, which would be read as text: name its input format."
        if packing := next((name for magic, name in _PACKED.items() if head.startswith(magic)), None):
            yield f"{file.path} holds {packing} data, which Hadoop reads as text under that name: unpack it first."


def _decompressed_head(file: InputFile) -> bytes:
    head = bytearray(16)
    try:
        with Source(Split(file, 0, file.size), codec_of(file.path)) as source:
            return bytes(head[: source.read_into(memoryview(head))])
    except DataError:
        return b""  # the map that reads it will say more
