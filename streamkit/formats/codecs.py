"""Compression codecs. Hadoop chooses one by a file's suffix, never by its content."""

from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple, Protocol

from zlib_ng import zlib_ng as zlib

from streamkit.formats import bzip2
from streamkit.formats.block_codecs import LZ4, SNAPPY, Zstd
from streamkit.job import classes
from streamkit.job.conf import Conf
from streamkit.units import KIB, MIB

_PACKAGE = classes.HADOOP + "io.compress."
_LEVELS = {"NO_COMPRESSION": 0, "BEST_SPEED": 1, "BEST_COMPRESSION": 9} | {
    name: level for level, name in enumerate(("TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT"), 2)
}


class Compressor(Protocol):
    def compress(self, data: memoryview, /) -> bytes: ...
    def flush(self) -> bytes: ...


class Codec(NamedTuple):
    name: str
    suffix: str
    # Yields chunks of bounded size, and raises ValueError on data that is corrupt or cut short.
    decompress: Callable[[BinaryIO], Iterator[bytes]]
    compressor: Callable[[Conf], Compressor]
    window_bits: int = 0  # as zlib takes them, if it reads this codec


def _zlib_codec(name: str, suffix: str, window_bits: int) -> Codec:
    def decompress(file: BinaryIO) -> Iterator[bytes]:
        if not (pending := file.read(256 * KIB)):
            raise ValueError("it is empty")
        while pending:
            member = zlib.decompressobj(window_bits)
            while not member.eof:
                data = pending or file.read(256 * KIB)
                try:
                    chunk = member.decompress(data, MIB)
                except zlib.error as error:  # type: ignore[misc]
                    raise ValueError(str(error).rpartition(": ")[2]) from None
                if not data and not chunk and not member.eof:
                    raise ValueError("it ends too early")
                pending = member.unconsumed_tail
                yield chunk
            pending = member.unused_data or file.read(256 * KIB)

    def compressor(conf: Conf) -> Compressor:
        return zlib.compressobj(_LEVELS.get(conf.get("zlib.compress.level", ""), -1), wbits=window_bits)

    return Codec(name, suffix, decompress, compressor, window_bits)


DEFLATE = _zlib_codec("deflate", ".deflate", 15)
BZIP2 = Codec("bzip2", ".bz2", bzip2.decompress, bzip2.compressor)
DEFAULT_CODEC = _PACKAGE + "DefaultCodec"
CODECS = {
    DEFAULT_CODEC: DEFLATE,
    _PACKAGE + "DeflateCodec": DEFLATE,
    _PACKAGE + "GzipCodec": _zlib_codec("gzip", ".gz", 31),
    _PACKAGE + "BZip2Codec": BZIP2,
    _PACKAGE + "SnappyCodec": Codec("snappy", ".snappy", SNAPPY.decompress, lambda _: SNAPPY),
    _PACKAGE + "Lz4Codec": Codec("lz4", ".lz4", LZ4.decompress, lambda _: LZ4),
    _PACKAGE + "ZStandardCodec": Codec("zstd", ".zst", Zstd.decompress, lambda _: Zstd()),
}


def codec_of(path: str) -> Codec | None:
    return next((codec for codec in CODECS.values() if path.lower().endswith(codec.suffix)), None)


def is_splittable(path: str) -> bool:
    return codec_of(path) in (None, BZIP2)


def output_codec(conf: Conf) -> Codec | None:
    if not conf.get_bool("mapreduce.output.fileoutputformat.compress", False):
        return None
    return classes.look_up(CODECS, output_codec_class(conf), "a codec")


def output_codec_class(conf: Conf) -> str:
    return conf.get_class("mapreduce.output.fileoutputformat.compress.codec", DEFAULT_CODEC)
