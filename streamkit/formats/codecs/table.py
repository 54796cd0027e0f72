"""Compression codecs. Hadoop chooses one by a file's suffix, never by its content."""

import struct
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import BinaryIO, NamedTuple

from zlib_ng import zlib_ng as zlib

from streamkit.formats.codecs import bzip2
from streamkit.formats.codecs.blocks import LZ4, SNAPPY, Framing, Zstd
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.shuffle.pipeline import BlockMap
from streamkit.units import KIB, MIB

_PACKAGE = classes.HADOOP + "io.compress."
_GZIP_HEADER, _ZLIB_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff", b"\x78\x9c"
_LAST_BLOCK = b"\x03\0"  # the empty block that ends a deflate stream
_LEVELS = {"NO_COMPRESSION": 0, "BEST_SPEED": 1, "BEST_COMPRESSION": 9} | {
    name: level for level, name in enumerate(("TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT"), 2)
}


class Codec(NamedTuple):
    name: str
    suffix: str
    # It yields chunks of bounded size, and raises ValueError on data that is corrupt or cut short.
    decompress: Callable[[BinaryIO], Iterator[bytes]]
    compress: Callable[[Conf, Iterable[memoryview], BlockMap], Iterator[bytes]]  # makes one stream of the blocks
    window_bits: int = 0  # zlib's `wbits` for deflate and gzip, and 0 for other codecs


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

    def compress(conf: Conf, blocks: Iterable[memoryview], block_map: BlockMap) -> Iterator[bytes]:
        """Deflate the blocks in parallel, as pigz does. Each is flushed to a whole byte, so they form one stream."""
        is_gzip = window_bits > 15
        checksum, size = int(not is_gzip), 0

        def summed() -> Iterator[memoryview]:
            nonlocal checksum, size
            for block in blocks:
                checksum, size = (zlib.crc32 if is_gzip else zlib.adler32)(block, checksum), size + len(block)
                yield block

        yield _GZIP_HEADER if is_gzip else _ZLIB_HEADER
        yield from block_map(partial(_deflated, zlib_level(conf)), summed())
        yield _LAST_BLOCK + (struct.pack("<II", checksum, size % 2**32) if is_gzip else checksum.to_bytes(4))

    return Codec(name, suffix, decompress, compress, window_bits)


def zlib_level(conf: Conf) -> int:
    return _LEVELS.get(conf.zlib_level, -1)


def _deflated(level: int, block: memoryview) -> bytes:
    compressor = zlib.compressobj(level, wbits=-15)
    return compressor.compress(block) + compressor.flush(zlib.Z_SYNC_FLUSH)


def _block_codec(name: str, suffix: str, framing: Framing | Zstd) -> Codec:
    return Codec(name, suffix, framing.decompress, lambda _, blocks, block_map: block_map(framing.compress, blocks))


DEFLATE = _zlib_codec("deflate", ".deflate", 15)
BZIP2 = Codec("bzip2", ".bz2", bzip2.decompress, lambda _, blocks, __: bzip2.compress(blocks))
CODECS = {
    _PACKAGE + "DefaultCodec": DEFLATE,
    _PACKAGE + "DeflateCodec": DEFLATE,
    _PACKAGE + "GzipCodec": _zlib_codec("gzip", ".gz", 31),
    _PACKAGE + "BZip2Codec": BZIP2,
    _PACKAGE + "SnappyCodec": _block_codec("snappy", ".snappy", SNAPPY),
    _PACKAGE + "Lz4Codec": _block_codec("lz4", ".lz4", LZ4),
    _PACKAGE + "ZStandardCodec": _block_codec("zstd", ".zst", Zstd()),
}


def codec_of(path: str) -> Codec | None:
    return next((codec for codec in CODECS.values() if path.lower().endswith(codec.suffix)), None)


def is_splittable(path: str) -> bool:
    return codec_of(path) in (None, BZIP2)


def output_codec(conf: Conf) -> Codec | None:
    if not conf.compresses:
        return None
    return classes.look_up(CODECS, conf.codec, "a codec")
