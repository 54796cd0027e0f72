"""snappy and lz4 in Hadoop's own framing, and zstd.

A frame is the int32 size of its content, then chunks, each an int32 size and raw compressed bytes.
"""

import struct
import sys
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import pyarrow as pa

from streamkit.units import KIB, MIB

_CHUNK = 128 * KIB  # Hadoop's buffers take 256 KiB
_LARGEST_CHUNK = 64 * MIB


def _library(name: str) -> Any:
    import cramjam

    return getattr(cramjam, name)


class Framing:
    def __init__(self, pack: Callable[[memoryview], Any], unpack: Callable[[bytes, int], Any]) -> None:
        """`unpack` is told the most that a chunk can hold."""
        self._pack = pack
        self._unpack = unpack

    def decompress(self, file: BinaryIO) -> Iterator[bytes]:
        while head := file.read(4):
            left = _size(head)
            while left:
                size = _size(file.read(4))
                if size > _LARGEST_CHUNK or len(chunk := file.read(size)) < size:
                    raise ValueError(f"a chunk claims {size:,} bytes, which are not there")
                try:
                    content = bytes(self._unpack(chunk, min(left, _LARGEST_CHUNK, 255 * size)))
                except _library("DecompressionError"):
                    raise ValueError("a chunk is damaged") from None
                left -= len(content)
                yield content

    def compress(self, data: memoryview) -> bytes:
        frames = []
        for start in range(0, len(data), _CHUNK):
            chunk = data[start : start + _CHUNK]
            packed = bytes(self._pack(chunk))
            frames.append(struct.pack(">ii", len(chunk), len(packed)) + packed)
        return b"".join(frames)


def _size(field: bytes) -> int:
    if len(field) < 4:
        raise ValueError("it ends too early")
    return int.from_bytes(field)


def _unpack_snappy(chunk: bytes, most: int) -> Any:
    if _library("snappy").decompress_raw_len(chunk) > most:
        raise ValueError("a chunk is larger than its frame")
    return _library("snappy").decompress_raw(chunk)


def _unpack_lz4(chunk: bytes, most: int) -> Any:
    buffer = bytearray(most)
    return memoryview(buffer)[: _library("lz4").decompress_block_into(chunk, buffer, output_len=most)]


SNAPPY = Framing(lambda chunk: _library("snappy").compress_raw(chunk), _unpack_snappy)
LZ4 = Framing(lambda chunk: _library("lz4").compress_block(chunk, store_size=False), _unpack_lz4)


class Zstd:
    """Frames may follow each other, so each block is one."""

    @staticmethod
    def decompress(file: BinaryIO) -> Iterator[bytes]:
        return decompress_by_arrow("zstd", file)

    def compress(self, data: memoryview) -> bytes:
        """Unlike Arrow's, this library can add a checksum, by which a reader notices damage."""
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        return zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: True})


def decompress_by_arrow(codec: str, file: BinaryIO) -> Iterator[bytes]:
    try:
        stream = pa.CompressedInputStream(_Unclosed(file), codec)
        yield from iter(lambda: stream.read(MIB), b"")
    except (OSError, pa.ArrowException) as error:
        raise ValueError(str(error)) from None


class _Unclosed:
    """Arrow closes the file that it is given."""

    closed = False

    def __init__(self, file: BinaryIO) -> None:
        self.read = file.read

    def close(self) -> None:
        pass
