"""AvroAsTextInputFormat and AvroTextOutputFormat, on fastavro."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import islice
from typing import Any, BinaryIO

from zlib_ng import zlib_ng

from streamkit.columns.lines import RecordTooLong
from streamkit.columns.records import Batch, Pairs
from streamkit.columns.strings import Spans
from streamkit.columns.writables import TEXTS, Types
from streamkit.errors import DataError, StreamkitError, UsageError
from streamkit.formats.base import InputFormat, Reading, Records, corrupt, sync_mark
from streamkit.formats.codecs.table import output_codec
from streamkit.formats.helper_process import HelperProcess
from streamkit.formats.signatures import AVRO_MAGIC, avro_skips
from streamkit.formats.source import find_in_file
from streamkit.formats.splits import Split, file_splits
from streamkit.formats.text_output import text_lines
from streamkit.hadoop.conf import Conf
from streamkit.shuffle.pipeline import BlockMap
from streamkit.storage.files import InputFile
from streamkit.units import KIB, MIB

try:
    import fastavro

    from streamkit.formats.avro.maps import MapOrder
    from streamkit.formats.avro.schema import shape_and_stand_in
    from streamkit.formats.avro.text import datums_as_text
except ImportError:
    raise UsageError("Avro needs fastavro, the `avro` extra: run `pip install fastavro`.") from None

_SYNC_SIZE = 16
_WORTH_A_PROCESS = 2 * MIB
_CODECS = ("null", "deflate", "snappy", "bzip2", "xz", "zstandard")  # those of Java's Avro
# A null takes one byte in a block, and over a hundred on its way to text. Its field's name takes none in the block,
# so the size of the schema limits the datums in a batch too.
_BATCH_BYTES, _BATCH_NAMES = 384 * KIB, 16 * MIB
_HEADER = {
    "type": "record",
    "name": "Header",
    "fields": [
        {"name": "magic", "type": {"type": "fixed", "name": "Magic", "size": 4}},
        {"name": "meta", "type": {"type": "map", "values": "bytes"}},
        {"name": "sync", "type": {"type": "fixed", "name": "Sync", "size": _SYNC_SIZE}},
    ],
}


def _splits(files: list[InputFile], conf: Conf) -> Iterator[Split]:
    return file_splits([file for file in files if not avro_skips(file.path, conf)], conf, lambda _: True)


class _BlockPrinter:
    """Turns a split's blocks, taken in order, into the text of each datum."""

    def __init__(self, header: dict[str, Any]) -> None:
        self._shape, stand_in = shape_and_stand_in(json.loads(header["meta"]["avro.schema"]))
        self._map_order = MapOrder()
        self._most = min(_BATCH_NAMES // len(header["meta"]["avro.schema"]) + 1, 50_000)
        self._batches: Iterator[list[Any]] = iter(())
        self._header = io.BytesIO()
        meta = header["meta"] | {"avro.schema": json.dumps(stand_in).encode()}
        fastavro.schemaless_writer(self._header, _HEADER, header | {"meta": meta})

    def __call__(self, blocks: bytes) -> Spans | None:
        """Return the first batch of these blocks. Given no bytes, return the next batch, or None after the last."""
        if blocks:
            self._batches = self._decode(self._header.getvalue() + blocks)
        data = next(self._batches, None)
        return datums_as_text(self._shape, data, self._map_order.start_block(len(data))) if data else None

    def _decode(self, file: bytes) -> Iterator[list[Any]]:
        data: list[Any] = []
        size = 0
        block: Any
        for block in fastavro.block_reader(io.BytesIO(file), return_named_type=True, handle_unicode_errors="replace"):
            content, done, datums = block.bytes_.getvalue(), 0, iter(block)
            end = block.offset + block.size - _SYNC_SIZE
            if block.codec == "snappy" and zlib_ng.crc32(content).to_bytes(4) != file[end - 4 : end]:
                raise ValueError("a block has a wrong checksum")  # which fastavro does not compare
            while some := list(islice(datums, self._most if len(content) <= _BATCH_BYTES else 1)):
                data += some
                size, done = size + block.bytes_.tell() - done, block.bytes_.tell()
                if size >= _BATCH_BYTES or len(data) >= self._most:
                    yield data
                    data, size = [], 0
            if done < len(content):
                raise ValueError("a block holds more than its records")
        yield data


def _read(split: Split, reading: Reading) -> Iterator[Records]:
    with split.file.opened() as file:
        with _as_damage(split, 0):
            header, header_size = _read_header(file, split.file.size)
            printer = _BlockPrinter(header)
        _require_codec(header["meta"].get("avro.codec", b"null").decode(errors="replace"), split.file.path, DataError)
        position = find_in_file(file, header["sync"], max(split.start, header_size - _SYNC_SIZE), split.end)
        with HelperProcess(printer) if split.length > _WORTH_A_PROCESS else nullcontext(printer) as print_blocks:
            while position < min(split.end, split.file.size - _SYNC_SIZE):
                with _as_damage(split, position):
                    blocks = _blocks(file, position + _SYNC_SIZE, split, reading.max_record)
                    position += len(blocks)
                    while (keys := print_blocks(blocks)) is not None:
                        pairs = Pairs(keys, Spans.repeated(b"", keys.size), TEXTS)
                        yield Records.of(pairs, min(position - split.start, split.length))
                        blocks = b""


def _require_codec(codec: str, subject: str, error: type[StreamkitError]) -> None:
    if codec not in _CODECS:
        raise error(f"{subject} has the codec {codec}, but Hadoop's Avro has only {', '.join(_CODECS)}.")


@contextmanager
def _as_damage(split: Split, position: int) -> Iterator[None]:
    try:
        yield
    except StreamkitError:
        raise
    except MemoryError:
        raise DataError(f"{split.file.path} has an Avro block too large for memory, near byte {position}.") from None
    except RecursionError:
        raise DataError(
            f"{split.file.path} has Avro data nested too deeply for streamkit, near byte {position}. "
            "Run this job on a real Hadoop with `mapred streaming`."
        ) from None
    except Exception as fault:  # fastavro raises every kind on damaged data
        raise corrupt(split.file.path, "Avro file", position, str(fault) or "it ends too early") from None


def _read_header(file: BinaryIO, file_size: int) -> tuple[dict[str, Any], int]:
    """The header and its size."""
    start = io.BytesIO(file.read(16 * MIB if file_size > MIB else -1))
    header: Any = fastavro.schemaless_reader(start, _HEADER, None)
    if header["magic"] != AVRO_MAGIC:
        raise ValueError("it does not start with Obj and version 1")
    return header, start.tell()


def _blocks(file: BinaryIO, start: int, split: Split, max_record: int) -> bytes:
    """About a megabyte of whole blocks. A block is of the split in which the sync mark before it starts."""
    end = start
    while end - start < MIB and end < min(split.end + _SYNC_SIZE, split.file.size):
        file.seek(end)
        count, size = (int(str(fastavro.schemaless_reader(file, "long", None))) for _ in range(2))
        end = file.tell() + size + _SYNC_SIZE
        if not (size >= 0 and count >= 0 and end <= split.file.size):
            raise ValueError(f"a block claims {count:,} records in {size:,} bytes")
        if max(size, count) > max_record:
            raise RecordTooLong(f"The input {split.file.path}, in its block at byte {file.tell()},", max_record)
    file.seek(start)
    return file.read(end - start)


FORMAT = InputFormat(_splits, _read)


class AvroOutput:
    """Each record is a `bytes` datum that holds its line of text."""

    suffix = ".avro"
    separator = None

    def __init__(self, conf: Conf, declared: Types) -> None:
        self._separator = conf.output_separator
        codec = output_codec(conf)
        by_hadoops = codec.name if codec and codec.name in ("snappy", "bzip2") else "deflate"
        self._codec = (conf.avro_codec or by_hadoops) if codec else "null"
        _require_codec(self._codec, "avro.output.codec", UsageError)
        self._level = conf.avro_deflate_level

    def write(self, file: BinaryIO, batches: Iterator[Batch], block_map: BlockMap) -> None:
        def data() -> Iterator[bytes]:
            for batch in batches:
                lines = text_lines(batch, self._separator).spans
                yield from lines._replace(lengths=lines.lengths - 1).pack().to_arrow().to_pylist()

        sync = sync_mark(file)
        level = self._level if self._codec == "deflate" else None
        fastavro.writer(file, "bytes", data(), self._codec, 64_000, sync_marker=sync, codec_compression_level=level)
