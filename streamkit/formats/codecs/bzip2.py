"""Reading bzip2 a block at a time, which lets a file be split. A block starts with a 48-bit marker, at any bit."""

import bz2
import os
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import BinaryIO

import numpy as np

from streamkit.units import MIB

_BLOCK, _END = 0x314159265359, 0x177245385090
_MARKER_BITS = 48
# Wherever a marker starts, it covers a pair of bytes at an even offset. This table maps each value that the first
# such pair can have to the marker, and to the number of the marker's bits that come before the pair.
_PARTS = {marker >> (32 - before) & 0xFFFF: (marker, before) for marker in (_BLOCK, _END) for before in range(16)}
_LARGEST_BLOCK = 4 * MIB  # far more than 900 kB can compress to


def compress(chunks: Iterable[memoryview]) -> Iterator[bytes]:
    compressor = bz2.BZ2Compressor(9)
    yield from map(compressor.compress, chunks)
    yield compressor.flush()


def decompress(file: BinaryIO) -> Iterator[bytes]:
    return (data for _, data in blocks(file))


def blocks(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """From the file's position on, yield where each block's marker starts and what the block holds."""
    base = file.tell()
    buffer = file.read(MIB)
    is_closed = True  # Like Hadoop, this skips whatever lies outside a block.
    while True:
        markers = _markers(buffer)
        for (start, kind), (end, _) in pairwise(markers):
            if kind == _BLOCK:
                yield base + start // 8, _decode(buffer, start, end)
        is_closed = markers[-1][1] == _END if markers else is_closed
        if not (more := file.read(MIB)):
            break
        done = max(len(buffer) - 8, 0) if is_closed or not markers else markers[-1][0] // 8
        base, buffer = base + done, buffer[done:] + more
        if len(buffer) > _LARGEST_BLOCK:
            raise ValueError("a block does not end")
    if not is_closed:
        raise ValueError("it ends too early")


def fault_between_blocks(file: BinaryIO) -> str | None:
    """Describe any damage to the file's structure, since `blocks` silently skips a block that has lost its marker.

    A file is a series of streams. Each is `BZh` and a digit, blocks, and an end marker. After a block's marker
    comes its checksum, and after the end marker a checksum of those checksums. Nothing is decompressed here.
    """

    def read_at(start: int, length: int) -> bytes:
        file.seek(start)
        return file.read(length)

    size = file.seek(0, os.SEEK_END)
    stream, combined, is_open = 0, 0, False  # `stream` is the byte at which the current or next one starts
    for base in range(0, size, MIB):
        buffer = read_at(base, MIB + 10)
        for bit, kind in _markers(buffer):
            if bit >= 8 * MIB:
                break
            if not is_open and (8 * base + bit != 8 * (stream + 4) or not re.match(b"BZh[1-9]", read_at(stream, 4))):
                return f"the stream at byte {stream} has a damaged start"
            if (after := base + (bit + _MARKER_BITS + 32 + 7) // 8) > size:
                return "it ends too early"
            checksum = _bits(buffer, bit + _MARKER_BITS, bit + _MARKER_BITS + 32)
            if kind == _BLOCK:
                combined, is_open = (combined << 1 & 0xFFFFFFFF | combined >> 31) ^ checksum, True
            elif checksum == combined:
                stream, combined, is_open = after, 0, False
            else:
                return f"the stream at byte {stream} has a wrong checksum"
    return f"what follows byte {stream} is not a whole stream" if stream < size else None


def _markers(buffer: bytes) -> list[tuple[int, int]]:
    """Return the first bit and the kind of each marker in the buffer."""
    pairs = np.frombuffer(buffer, ">u2", len(buffer) // 2)
    is_part = np.zeros(1 << 16, np.bool_)
    is_part[list(_PARTS)] = True
    found = []
    for place in np.flatnonzero(is_part.take(pairs)).tolist():
        marker, before = _PARTS[pairs[place]]
        bit = 16 * place - before
        if 0 <= bit <= 8 * len(buffer) - _MARKER_BITS and _bits(buffer, bit, bit + _MARKER_BITS) == marker:
            found.append((bit, marker))
    return found


def _bits(buffer: bytes, start: int, end: int) -> int:
    return int.from_bytes(buffer[start // 8 : (end + 7) // 8]) >> (-end % 8) & ((1 << end - start) - 1)


def _decode(buffer: bytes, start: int, end: int) -> bytes:
    """Decompress one block by wrapping it as a stream, whose checksum is then that of the block."""
    checksum = _bits(buffer, start + _MARKER_BITS, start + _MARKER_BITS + 32)
    length = end - start + _MARKER_BITS + 32
    stream = (_bits(buffer, start, end) << _MARKER_BITS + 32) | (_END << 32) | checksum
    try:
        return bz2.decompress(b"BZh9" + (stream << -length % 8).to_bytes((length + 7) // 8))
    except (OSError, ValueError):
        raise ValueError("a block is damaged") from None
