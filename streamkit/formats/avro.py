"""AvroAsTextInputFormat and AvroTextOutputFormat, on fastavro."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, BinaryIO

from streamkit.errors import DataError, StreamkitError, UsageError
from streamkit.formats.codecs import output_codec
from streamkit.formats.containers import AVRO_MAGIC, avro_skips
from streamkit.formats.helper_process import in_helper_process
from streamkit.formats.listing import InputFile
from streamkit.formats.reading import InputFormat, Reading, Records, corrupt
from streamkit.formats.source import find_in_file
from streamkit.formats.splits import Split, file_splits
from streamkit.formats.text_output import SEPARATOR, text_lines
from streamkit.formats.writables import TEXTS, Pairs, Types
from streamkit.formats.writing import Written, sync_mark
from streamkit.job.conf import Conf
from streamkit.shuffle.pipeline import BlockMap
from streamkit.shuffle.strings import Spans
from streamkit.units import MIB

try:
    import fastavro

    from streamkit.formats.avro_maps import MapOrder
    from streamkit.formats.avro_schema import shape_and_stand_in
    from streamkit.formats.avro_text import datums_as_text
except ImportError:
    raise UsageError("Avro needs fastavro, the `avro` extra: run `pip install fastavro`.") from None

_SYNC_SIZE = 16
_WORTH_A_PROCESS = 2 * MIB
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
        self._header = io.BytesIO()
        meta = header["meta"] | {"avro.schema": json.dumps(stand_in).encode()}
        fastavro.schemaless_writer(self._header, _HEADER, header | {"meta": meta})

    def __call__(self, blocks: bytes) -> Spans:
        file = io.BytesIO(self._header.getvalue() + blocks)
        data = list(fastavro.reader(file, return_named_type=True, handle_unicode_errors="replace"))
        return datums_as_text(self._shape, data, self._map_order.start_block(len(data)))


def _read(split: Split, reading: Reading) -> Iterator[Records]:
    with open(split.file.path, "rb") as file:
        with _as_damage(split, 0):
            header, header_size = _read_header(file, split.file.size)
            printer = _BlockPrinter(header)
        position = find_in_file(file, header["sync"], max(split.start, header_size - _SYNC_SIZE), split.file.size)
        with in_helper_process(printer) if split.length > _WORTH_A_PROCESS else nullcontext(printer) as print_blocks:
            while position < min(split.end, split.file.size - _SYNC_SIZE):
                with _as_damage(split, position):
                    blocks = _blocks(file, position + _SYNC_SIZE, split, reading.max_record)
                    keys = print_blocks(blocks)
                position += len(blocks)
                pairs = Pairs(keys, Spans.repeated(b"", keys.size), TEXTS)
                yield Records.of(pairs, min(position - split.start, split.length))


@contextmanager
def _as_damage(split: Split, position: int) -> Iterator[None]:
    try:
        yield
    except StreamkitError:
        raise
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
        if not (0 <= size <= max_record and 0 <= count <= max_record and end <= split.file.size):
            raise ValueError(f"a block claims {count:,} records in {size:,} bytes")
    file.seek(start)
    return file.read(end - start)


FORMAT = InputFormat(_splits, _read)


class AvroOutput:
    """Each record is a `bytes` datum that holds its line of text."""

    suffix = ".avro"
    separator = None

    def __init__(self, conf: Conf, declared: Types) -> None:
        self._separator = conf.get_bytes(SEPARATOR)
        codec = output_codec(conf)
        by_hadoops = codec.name if codec and codec.name in ("snappy", "bzip2") else "deflate"
        self._codec = conf.get("avro.output.codec", by_hadoops) if codec else "null"
        self._level = conf.get_int("avro.mapred.deflate.level", -1)

    def write(self, path: str, written: Iterator[Written], block_map: BlockMap) -> None:
        def data() -> Iterator[bytes]:
            for each in written:
                lines = text_lines(each, self._separator).spans
                yield from lines._replace(lengths=lines.lengths - 1).pack().to_arrow().to_pylist()

        sync = sync_mark(path)
        level = self._level if self._codec == "deflate" else None
        with open(path, "wb") as file:
            fastavro.writer(file, "bytes", data(), self._codec, 64_000, sync_marker=sync, codec_compression_level=level)
