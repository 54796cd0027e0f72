"""Writing a SequenceFile, in the layout that reader.py describes."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from zlib_ng import zlib_ng

from streamkit.columns import vints
from streamkit.columns.records import Batch, Pairs
from streamkit.columns.strings import Spans, Strings, join, stack
from streamkit.columns.writables import TEXT, Types, fixed_width
from streamkit.errors import DataError, UsageError
from streamkit.formats.base import sync_mark
from streamkit.formats.codecs.table import output_codec, zlib_level
from streamkit.formats.sequence.reader import ESCAPE, SYNC_INTERVAL
from streamkit.formats.signatures import SEQUENCE_MAGIC
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.wording import setting
from streamkit.shuffle.pipeline import BlockMap


class SequenceOutput:
    suffix = ""
    separator = None

    def __init__(self, conf: Conf, declared: Types) -> None:
        self._conf = conf
        self._types = declared
        kind = conf.compression_type
        self._codec = output_codec(conf) if kind != "NONE" else None
        if self._codec and kind not in ("RECORD", "BLOCK"):
            raise UsageError(f"The compression type must be NONE, RECORD or BLOCK, in capitals, not {kind}.")
        self._in_blocks = bool(self._codec) and kind == "BLOCK"

    def write(self, file: BinaryIO, batches: Iterator[Batch], block_map: BlockMap) -> None:
        sync = sync_mark(file)
        names = _texts([self._types.key.name, self._types.value.name])
        codec = _texts([self._conf.codec] if self._codec else [])
        file.write(SEQUENCE_MAGIC + names + bytes([bool(codec), self._in_blocks]) + codec + bytes(4) + sync)
        write_all = self._write_blocks if self._in_blocks else self._write_records
        write_all(file, ESCAPE + sync, self._encoded(batches))

    def _encoded(self, batches: Iterator[Batch]) -> Iterator[tuple[Spans, Spans]]:
        for keys, values, types in map(Pairs.of, batches):
            if types != self._types:
                raise DataError(
                    f"The records are {types.key} and {types.value}, but the SequenceFile was declared to hold "
                    f"{self._types.key} and {self._types.value}: "
                    f"add {setting('mapreduce.job.output.key.class', types.key.name)} "
                    f"{setting('mapreduce.job.output.value.class', types.value.name)}."
                )
            yield types.key.encode(keys), types.value.encode(values)

    def _write_records(self, file: BinaryIO, sync: bytes, columns: Iterator[tuple[Spans, Spans]]) -> None:
        """Write records, with a sync mark before the first one that starts SYNC_INTERVAL bytes after the last mark."""
        last_sync = 0
        for keys, values in columns:
            if self._codec:
                values = Strings.of(list(map(self._compressed, values.pack().to_arrow().to_pylist()))).spans
            heads = fixed_width((keys.lengths + values.lengths).astype(np.int64) << 32 | keys.lengths)
            data, offsets = join(heads.spans, keys, values)
            done = 0
            while done < len(data):
                if file.tell() >= last_sync + SYNC_INTERVAL:
                    file.write(sync)
                    last_sync = file.tell()
                due = np.int32(min(done + last_sync + SYNC_INTERVAL - file.tell(), len(data)))
                stop = int(offsets[offsets.searchsorted(due)])
                file.write(data[done:stop].data)
                done = stop

    def _write_blocks(self, file: BinaryIO, sync: bytes, columns: Iterator[tuple[Spans, Spans]]) -> None:
        """Write blocks, each of which ends with the record that brings it to the job's block size."""
        size = max(self._conf.sequence_block_size, 1)

        def write(keys: Spans, values: Spans) -> None:
            file.write(sync + _vint(keys.size))
            for spans in (vints.encode(keys.lengths), keys, vints.encode(values.lengths), values):
                compressed = self._compressed(spans.pack().data.tobytes())
                file.write(_vint(len(compressed)) + compressed)

        held = (Spans.repeated(b"", 0),) * 2
        for more in columns:
            keys, values = (stack(pair).spans for pair in zip(held, more, strict=True))
            totals, first = np.cumsum(keys.lengths + values.lengths), 0
            while (last := int(totals.searchsorted((totals[first - 1] if first else 0) + size))) < keys.size:
                write(keys.pick(slice(first, last + 1)), values.pick(slice(first, last + 1)))
                first = last + 1
            held = keys.pick(slice(first, None)), values.pick(slice(first, None))
        if held[0].size:
            write(*held)

    def _compressed(self, data: bytes) -> bytes:
        codec = self._codec
        assert codec
        if not codec.window_bits:
            return b"".join(codec.compress(self._conf, [memoryview(data)], map))
        if len(data) < 256:  # Setting up zlib's usual tables for each short value would be slower than Hadoop.
            return zlib_ng.compress(data, 1, codec.window_bits - 6)
        return zlib_ng.compress(data, zlib_level(self._conf), codec.window_bits)


def _vint(value: int) -> bytes:
    return vints.encode(np.array([value])).item(0)


def _texts(texts: list[str]) -> bytes:
    return b"".join(TEXT.encode(Strings.of([text.encode()]).spans).item(0) for text in texts)
