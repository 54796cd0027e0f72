"""Reading a SequenceFile, which is a header followed by either records or blocks.

header   SEQ, version 6, key class, value class, is compressed, is in blocks, [codec], metadata, sync mark
record   int32 length of key and value, int32 length of key, key, value; between some records, -1 and the sync mark
block    -1, sync mark, vint number of records, then key lengths, keys, value lengths and values, each compressed
"""

import io
import struct
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO, NamedTuple

import numpy as np

from streamkit.columns import vints
from streamkit.columns.records import Pairs
from streamkit.columns.strings import Bytes, Spans, Strings, as_bytes, follow, offsets_of, windows
from streamkit.columns.writables import TEXTS, WRITABLES, Types
from streamkit.formats.base import InputFormat, Reading, Records, corrupt
from streamkit.formats.codecs.table import CODECS, Codec
from streamkit.formats.signatures import SEQUENCE_MAGIC
from streamkit.formats.splits import Split, file_splits, find_in_file
from streamkit.hadoop import classes
from streamkit.storage.files import InputFile
from streamkit.units import MIB, format_size

ESCAPE = b"\xff\xff\xff\xff"  # the length of -1 that announces a sync mark
SYNC_INTERVAL = 100 << 10
_SYNC_SIZE = 20


class _Header(NamedTuple):
    types: Types
    codec: Codec | None
    in_blocks: bool
    sync: bytes


class _Reader:
    """Every length is checked against the file and the record limit before anything is allocated."""

    def __init__(self, file: BinaryIO, of: InputFile, max_record: int) -> None:
        self._file = file
        self._size = of.size
        self._max_record = max_record
        self.position = 0  # where the records or the block being read start

    def read(self, split: Split) -> Iterator[Pairs]:
        header = self._header()
        if split.start > self._file.tell():
            self._file.seek(find_in_file(self._file, header.sync, split.start + 4, split.end + 4) - len(ESCAPE))
        if self._file.tell() >= split.end:
            return
        for keys, values in (self._blocks if header.in_blocks else self._records)(header, split.end):
            yield Pairs(header.types.key.decode(keys), header.types.value.decode(values), header.types)

    def _header(self) -> _Header:
        if self._file.read(len(SEQUENCE_MAGIC)) != SEQUENCE_MAGIC:
            raise ValueError("it does not start with SEQ and version 6")
        names = self._string(), self._string()
        is_compressed, in_blocks = self._bytes(2)
        codec_name = self._string() if is_compressed else None
        for _ in range(2 * struct.unpack(">I", self._bytes(4))[0]):
            self._string()
        sync = self._bytes(16)
        types = Types(*(classes.look_up(WRITABLES, name, "a SequenceFile's key or value") for name in names))
        codec = classes.look_up(CODECS, codec_name, "a codec") if codec_name is not None else None
        return _Header(types, codec, bool(in_blocks and codec), sync)

    def _records(self, header: _Header, end: int) -> Iterator[tuple[Spans, Spans]]:
        """Yield keys and values, about a megabyte at a time, up to the first sync mark at or after `end`."""
        self.position, wanted = self._file.tell(), MIB
        while self.position < self._size:
            self._file.seek(self.position)
            data = as_bytes(self._bytes(min(wanted, self._size - self.position), limited=False))
            starts, ends, key_lengths = _whole_entries(data, header.sync)
            if not len(starts):
                wanted = self._length_of_first(data)
                continue
            syncs = starts[key_lengths < 0]
            past_the_end = syncs[syncs + self.position >= end]
            rows = (key_lengths >= 0) & (starts < past_the_end.min(initial=len(data)))
            value_starts = (starts + 8 + key_lengths)[rows]
            keys = Spans(data, starts[rows] + 8, key_lengths[rows])
            values = Spans(data, value_starts, ends[rows] - value_starts)
            if keys.size:
                yield from self._inflated(header.codec, keys, values) if header.codec else [(keys, values)]
            if len(past_the_end):
                return
            self.position, wanted = self.position + int(ends[-1]), MIB

    def _length_of_first(self, data: Bytes) -> int:
        """Return the size of a first record that `data` holds only part of, or raise if it is damaged."""
        length, key_length = struct.unpack(">ii", data[:8].tobytes()) if len(data) >= 8 else (len(data), 0)
        if length == -1:
            raise ValueError("a sync mark is damaged or cut short")
        if not 0 <= key_length <= length or length + 8 <= len(data):
            raise ValueError("a record's lengths are impossible")
        self._check(length, self._size - self.position - 8)
        return int(length) + 8

    def _inflated(self, codec: Codec, keys: Spans, values: Spans) -> Iterator[tuple[Spans, Spans]]:
        """Decompress each value. They are yielded a megabyte at a time, since they may grow a thousandfold."""
        plain, size = [], 0
        for done, value in enumerate(values.pack().to_arrow().to_pylist(), 1):
            plain.append(self._decompressed(codec, value))
            size += len(plain[-1])
            if size >= MIB or done == values.size:
                yield keys.pick(slice(done - len(plain), done)), Strings.of(plain).spans
                plain, size = [], 0

    def _decompressed(self, codec: Codec, data: bytes) -> bytes:
        content = bytearray()
        for chunk in codec.decompress(io.BytesIO(data)):
            content += chunk
            self._check_size(len(content))
        return bytes(content)

    def _blocks(self, header: _Header, end: int) -> Iterator[tuple[Spans, Spans]]:
        assert header.codec
        while (position := self._file.tell()) < self._size:
            self.position = position
            if self._bytes(_SYNC_SIZE) != ESCAPE + header.sync:
                raise ValueError("a sync mark is damaged")
            if position >= end:  # The mark is checked first, since the next split would skip a damaged one.
                return
            count = self._vint()
            keys, values = (self._column(header.codec, count) for _ in range(2))
            if count:
                yield keys, values

    def _column(self, codec: Codec, count: int) -> Spans:
        """Read a block's keys or its values: first their lengths, and then their bytes."""
        encoded, data = (as_bytes(self._decompressed(codec, self._bytes(self._vint()))) for _ in range(2))
        if len(encoded) > 16 * MIB:
            raise ValueError("a block has too many records")
        lengths = vints.decode_all(encoded)
        if len(lengths) != count or ((lengths < 0) | (lengths > len(data))).any() or lengths.sum() != len(data):
            raise ValueError("a block's lengths do not match its content")
        return Strings(data, offsets_of(lengths)).spans

    def _string(self) -> str:
        return self._bytes(self._vint()).decode(errors="replace")

    def _vint(self) -> int:
        first, at_start = self._bytes(1), np.zeros(1, np.intp)
        encoded = first + self._bytes(int(vints.sizes_at(as_bytes(first), at_start)[0]) - 1)
        return int(vints.decode(as_bytes(encoded), at_start)[0])

    def _bytes(self, count: int, limited: bool = True) -> bytes:
        if limited:
            self._check(count, self._size - self._file.tell())
        if len(data := self._file.read(count)) < count:
            raise ValueError("it shrank while the job ran")
        return data

    def _check(self, length: int, available: int) -> None:
        if not 0 <= length <= available:
            raise ValueError(f"it claims {length:,} bytes where {max(available, 0):,} are left")
        self._check_size(length)

    def _check_size(self, length: int) -> None:
        if length > self._max_record + 2 * MIB:  # A block may hold its usual megabyte as well as the longest record.
            raise ValueError(f"a record is longer than streamkit.max.record, {format_size(self._max_record)}")


def _whole_entries(data: Bytes, sync: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the start, end and key length of each whole record or sync mark. A sync mark's key length is -1.

    A loop over short records would be slower than Hadoop. So this finds every position at which an entry could
    start, links each to the one at its end, and follows the links from position 0.
    """
    # Both of a record's lengths are under 512 MiB, which rules out most positions at once.
    is_small = data < 0x20
    places = np.flatnonzero((is_small[:-7] & is_small[4:-3]) | ((data[:-7] == 0xFF) & (data[4:-3] == sync[0])))
    lengths, key_lengths = windows(data, places, 8).view(">i4").astype(np.int64).T
    is_sync = lengths == -1
    is_sync[is_sync] = (windows(data, places[is_sync] + 4, 16) == as_bytes(sync)).all(axis=1)
    ends = places + np.where(is_sync, _SYNC_SIZE, lengths + 8)
    fits = (is_sync | ((key_lengths >= 0) & (key_lengths <= lengths))) & (ends <= len(data))
    places, ends, key_lengths = places[fits], ends[fits], np.where(is_sync, -1, key_lengths)[fits]
    if not len(places) or places[0]:
        return places[:0], ends[:0], key_lengths[:0]
    following = places.searchsorted(ends)
    following[places.take(following, mode="clip") != ends] = len(places)
    chain = follow(following)
    return places.take(chain), ends.take(chain), key_lengths.take(chain)


def read_sequence_file(split: Split, reading: Reading) -> Iterator[Records]:
    with split.file.opened(split.end) as file:
        reader = _Reader(file, split.file, reading.max_record)
        try:
            for pairs in reader.read(split):
                yield Records.of(pairs, min(file.tell() - split.start, split.length))
        except ValueError as fault:
            raise corrupt(split.file.path, "SequenceFile", reader.position, fault) from None


def _read_as_text(split: Split, reading: Reading) -> Iterator[Records]:
    for records in read_sequence_file(split, reading):
        keys, values, types = records.pairs()
        texts = Pairs(types.key.as_text(keys), types.value.as_text(values), TEXTS)
        yield Records.of(texts.as_java_strings(), records.progress)


_splits = partial(file_splits, splittable=lambda _: True, least=SYNC_INTERVAL)
FORMAT = InputFormat(_splits, read_sequence_file)
AS_TEXT_FORMAT = InputFormat(_splits, _read_as_text)
