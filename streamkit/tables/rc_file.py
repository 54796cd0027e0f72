r"""Reading Hive's RCFile, which pyarrow cannot. Its columns have no names or types, and `\N` stands for a null.

    file:   "RCF" 1, is compressed, [codec], metadata, 16 bytes of sync marker, row groups
    group:  [int32 -1, sync marker], int32 key size + columns' size, int32 key size, int32 stored key size, key, columns
    key:    rows, and for each column: stored size, plain size, size of its lengths, the lengths of its values

The key's numbers are Hadoop's variable-length integers. The key and each column are compressed apart.
"""

from __future__ import annotations

import bz2
import io
import struct
import zlib
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from streamkit.tables.base import Settings, TableError
from streamkit.tables.columnar import in_pieces, reading, split_starts
from streamkit.tables.lines import pick_columns

_MAGIC = b"RCF\x01"
# Old versions of Hive start the file as a SequenceFile of these two classes.
_OLD_MAGIC = b"SEQ\x06-org.apache.hadoop.hive.ql.io.RCFile$KeyBuffer/org.apache.hadoop.hive.ql.io.RCFile$ValueBuffer"
_SYNC_ESCAPE, _SYNC_SIZE = -1, 16


class _Header(NamedTuple):
    unpack: Callable[[bytes], bytes]
    columns: int
    sync: bytes
    size: int


class _Group(NamedTuple):
    place: int  # where the group starts, with its sync marker
    key_at: int
    columns_at: int
    end: int


class _Column(NamedTuple):
    at: int
    stored_size: int
    lengths: bytes


def cuts(file: BinaryIO, name: str, size: int, settings: Settings, split_size: int) -> list[int]:
    with reading(name, "RCFile"):
        header = _header(file, name)
        _wanted(header, settings, name)  # This reports a missing column before any task starts.
        if size <= split_size:
            return [0]
        return split_starts((group.place for group in _groups(file, header, size, 0, size)), split_size)


def batches(file: BinaryIO, name: str, size: int, start: int, end: int, settings: Settings) -> Iterator[pa.RecordBatch]:
    """Yield a split's rows. `start` must be one of the file's cuts."""
    with reading(name, "RCFile"):
        header = _header(file, name)
        wanted = _wanted(header, settings, name)
        for group in _groups(file, header, size, start, end):
            rows, columns = _key(file, header, group)
            arrays = [_values(file, header, columns[number], rows) for number in wanted]
            yield from in_pieces(pa.RecordBatch.from_arrays(arrays, names=[str(number + 1) for number in wanted]))


def _wanted(header: _Header, settings: Settings, name: str) -> list[int]:
    if not settings.columns:
        return list(range(header.columns))
    return pick_columns([str(number + 1) for number in range(header.columns)], settings, name)


def _header(file: BinaryIO, name: str) -> _Header:
    file.seek(0)
    head = file.read(len(_OLD_MAGIC))
    if head.startswith(_MAGIC):
        file.seek(len(_MAGIC))
    elif head != _OLD_MAGIC:
        raise TableError(f"{name} is not an RCFile.")
    # The old header has a second flag, for a kind of compression that RCFile never uses.
    is_compressed = _exactly(file, 2 if head == _OLD_MAGIC else 1)[0]
    codec = _text(file).rpartition(".")[2] if is_compressed else ""
    if codec not in _CODECS:
        raise TableError(f"{name} is compressed with {codec!r}. An RCFile may use {', '.join(filter(None, _CODECS))}.")
    metadata = {_text(file): _text(file) for _ in range(_int32(file))}
    columns = int(metadata.get("hive.io.rcfile.column.number", 0))
    if not 0 <= columns < 1 << 20:
        raise ValueError(f"it claims {columns:,} columns")
    return _Header(_CODECS[codec], columns, _exactly(file, _SYNC_SIZE), file.tell())


def _groups(file: BinaryIO, header: _Header, size: int, start: int, end: int) -> Iterator[_Group]:
    place = max(start, header.size)
    while place < min(end, size):
        file.seek(place)
        total = _int32(file)
        if total == _SYNC_ESCAPE:
            if _exactly(file, _SYNC_SIZE) != header.sync:
                raise ValueError(f"the sync marker at byte {place:,} is wrong")
            total = _int32(file)
        key_size, stored_key_size = _int32(file), _int32(file)
        columns_at = file.tell() + stored_key_size
        group = _Group(place, file.tell(), columns_at, columns_at + total - key_size)
        if not group.key_at < group.columns_at <= group.end <= size:
            raise ValueError(f"the row group at byte {place:,} does not fit in the file")
        yield group
        place = group.end


def _key(file: BinaryIO, header: _Header, group: _Group) -> tuple[int, list[_Column]]:
    """Return a group's number of rows, and where its columns are."""
    file.seek(group.key_at)
    key = io.BytesIO(header.unpack(_exactly(file, group.columns_at - group.key_at)))
    rows, at, columns = _number(key), group.columns_at, []
    for _ in range(header.columns):
        stored_size, _plain_size = _number(key), _number(key)
        columns.append(_Column(at, stored_size, _exactly(key, _number(key))))
        at += stored_size
    if at != group.end:
        raise ValueError(f"the columns of the row group at byte {group.place:,} do not fill it")
    return rows, columns


def _values(file: BinaryIO, header: _Header, column: _Column, rows: int) -> pa.Array:
    file.seek(column.at)
    data = header.unpack(_exactly(file, column.stored_size)) if column.stored_size else b""
    offsets = np.concatenate([[0], np.cumsum(_lengths(column.lengths, rows))])
    if offsets[-1] != len(data):
        raise ValueError(f"the values at byte {column.at:,} do not have their stated lengths")
    values = pa.Array.from_buffers(
        pa.string(), rows, [None, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data)]
    )
    return pc.if_else(pc.equal(values, "\\N"), pa.scalar(None, pa.string()), values)


def _lengths(encoded: bytes, rows: int) -> Any:
    """Expand a column's lengths. A negative number ~n repeats the length before it n more times: 7, ~2 is 7, 7, 7."""
    numbers = _numbers(encoded)
    is_run = numbers < 0
    counts = np.where(is_run, ~numbers, 1)
    lengths = np.where(is_run, np.roll(numbers, 1), numbers)
    if counts.sum() != rows or (lengths < 0).any():
        raise ValueError("a column does not have a value for each row")
    return np.repeat(lengths, counts)


def _numbers(encoded: bytes) -> Any:
    """Decode variable-length integers of up to 32 bits, all at once.

    A first byte from -112 up is the number. One from -113 down to -120 says that 1 to 8 bytes follow, and one from
    -121 down says the same of a number whose bits are inverted.
    """
    size = len(encoded)
    signed = np.frombuffer(encoded + bytes(4), np.int8).astype(np.int64)
    following = np.where(signed >= -112, 0, np.where(signed >= -120, -112, -120) - signed)
    if not following.any():
        return signed[:size]
    # `jump` leads from a number's start to the next one's. Each round doubles its reach, and the starts that are known.
    starts, jump = np.zeros(1, np.int64), np.minimum(np.arange(len(signed)) + 1 + following, size)
    while starts[-1] < size:
        starts, jump = np.concatenate([starts, jump[starts]]), jump[jump]
    starts = starts[starts < size]
    first, following, numbers = signed[starts], following[starts], np.zeros(len(starts), np.int64)
    for byte in range(1, 5):
        numbers = np.where(following >= byte, numbers << 8 | signed[starts + byte] & 255, numbers)
    return np.where(first >= -112, first, np.where(first >= -120, numbers, ~numbers))


def _number(file: BinaryIO) -> int:
    """Read one variable-length integer that is a size or a count."""
    (first,) = struct.unpack("b", _exactly(file, 1))
    if -116 <= first < -112:
        return int.from_bytes(_exactly(file, -112 - first), "big")
    if first < 0:
        raise ValueError("a size is out of range")
    return int(first)


def _int32(file: BinaryIO) -> int:
    return int.from_bytes(_exactly(file, 4), "big", signed=True)


def _text(file: BinaryIO) -> str:
    return _exactly(file, _number(file)).decode(errors="replace")


def _exactly(file: BinaryIO, count: int) -> bytes:
    data = file.read(max(count, 0))
    if len(data) != count:
        raise ValueError("it ends too early")
    return data


def _unpack_snappy(data: bytes) -> bytes:
    """Undo Hadoop's framing: a frame is the int32 size of its content and then chunks, each after its int32 size."""
    source, chunks = io.BytesIO(data), []
    while source.tell() < len(data):
        left = _int32(source)
        while left > 0:
            chunk, size = _exactly(source, _int32(source)), 0
            # A chunk starts with the size of its content, seven bits to a byte.
            for number, byte in enumerate(chunk[:4]):
                size |= (byte & 127) << 7 * number
                if byte < 128:
                    break
            chunks.append(pa.decompress(chunk, size, "snappy", asbytes=True))
            left -= size
    return b"".join(chunks)


_CODECS: dict[str, Callable[[bytes], bytes]] = {
    "": bytes,
    "DefaultCodec": zlib.decompress,
    "DeflateCodec": zlib.decompress,
    "GzipCodec": lambda data: zlib.decompress(data, 31),
    "BZip2Codec": bz2.decompress,
    "SnappyCodec": _unpack_snappy,
}
