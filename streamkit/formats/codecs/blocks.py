"""The snappy, lz4 and zstd codecs.

Hadoop puts snappy and lz4 in frames of its own. A frame is the int32 size of its content followed by chunks, and a
chunk is an int32 size followed by raw compressed bytes.
"""

import struct
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO, NamedTuple

import cramjam

from streamkit.units import KIB, MIB

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_CHUNK = 128 * KIB  # Hadoop cannot read a chunk that is larger than its 256 KiB buffer.
_LARGEST_CHUNK = 64 * MIB


class Framing(NamedTuple):
    pack: Callable[[memoryview], Any]
    unpack: Callable[[bytes, int], Any]  # is given a chunk and the largest size that its content may have

    def decompress(self, file: BinaryIO) -> Iterator[bytes]:
        while head := file.read(4):
            left = _size(head)
            while left:
                size = _size(file.read(4))
                if size > _LARGEST_CHUNK or len(chunk := file.read(size)) < size:
                    raise ValueError(f"a chunk claims {size:,} bytes, which are not there")
                try:
                    content = bytes(self.unpack(chunk, min(left, _LARGEST_CHUNK, 255 * size)))
                except cramjam.DecompressionError:
                    raise ValueError("a chunk is damaged") from None
                left -= len(content)
                yield content

    def compress(self, data: memoryview) -> bytes:
        frames = []
        for start in range(0, len(data), _CHUNK):
            chunk = data[start : start + _CHUNK]
            packed = bytes(self.pack(chunk))
            frames.append(struct.pack(">ii", len(chunk), len(packed)) + packed)
        return b"".join(frames)


def _size(field: bytes) -> int:
    if len(field) < 4:
        raise ValueError("it ends too early")
    return int.from_bytes(field)


def _unpack_snappy(chunk: bytes, most: int) -> Any:
    if cramjam.snappy.decompress_raw_len(chunk) > most:
        raise ValueError("a chunk is larger than its frame")
    return cramjam.snappy.decompress_raw(chunk)


def _unpack_lz4(chunk: bytes, most: int) -> Any:
    buffer = bytearray(most)
    return memoryview(buffer)[: cramjam.lz4.decompress_block_into(chunk, buffer, output_len=most)]


SNAPPY = Framing(cramjam.snappy.compress_raw, _unpack_snappy)
LZ4 = Framing(lambda chunk: cramjam.lz4.compress_block(chunk, store_size=False), _unpack_lz4)


class Zstd:
    """Each block is written as a frame of its own, with a checksum by which a reader notices damage."""

    def decompress(self, file: BinaryIO) -> Iterator[bytes]:
        try:
            yield from iter(partial(zstd.ZstdFile(file).read, MIB), b"")
        except (zstd.ZstdError, EOFError) as error:
            if file.tell():  # An empty file is valid.
                raise ValueError(str(error)) from None

    def compress(self, data: memoryview) -> bytes:
        return zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: True})
