"""AvroAsTextInputFormat and AvroTextOutputFormat, on fastavro."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, BinaryIO

from zlib_ng import zlib_ng

from streamkit.columns.lines import RecordTooLong
from streamkit.columns.records import Batch, Pairs
from streamkit.columns.strings import Spans, Strings
from streamkit.columns.writables import TEXTS, Types
from streamkit.errors import DataError, StreamkitError, UsageError
from streamkit.formats.base import InputFormat, Reading, Records, corrupt, sync_mark
from streamkit.formats.codecs.table import output_codec
from streamkit.formats.helper_process import in_helper_process
from streamkit.formats.signatures import AVRO_MAGIC, avro_skips
from streamkit.formats.splits import Split, file_splits, find_in_file
from streamkit.formats.text import text_lines
from streamkit.hadoop.conf import Conf
from streamkit.shuffle.pipeline import BlockMap
from streamkit.storage.files import InputFile
from streamkit.units import MIB

try:
    import fastavro

    from streamkit.formats.avro.text import DatumPrinter
except ImportError:
    raise UsageError("Avro needs fastavro, the `avro` extra: run `pip install fastavro`.") from None

_SYNC_SIZE = 16
# Decoding and printing hold the GIL, so on threads all maps together would use one core and be slower than Hadoop.
# A split that is larger than this repays the start of a helper process.
_WORTH_A_PROCESS = 2 * MIB
_CODECS = ("null", "deflate", "snappy", "bzip2", "xz", "zstandard")  # the codecs of Java's Avro library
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
    """Turns a split's blocks, which must be given in order, into the text of each datum."""

    def __init__(self, header: dict[str, Any]) -> None:
        self._header = header
        self._printer = DatumPrinter(json.loads(header["meta"]["avro.schema"]))
        meta = header["meta"] | {"avro.schema": json.dumps(self._printer.stand_in).encode()}
        self._stand_in_header = io.BytesIO()
        fastavro.schemaless_writer(self._stand_in_header, _HEADER, header | {"meta": meta})

    def __reduce__(self) -> tuple[Any, ...]:
        """The printer cannot be pickled, so a helper process makes its own."""
        return _BlockPrinter, (self._header,)

    def __call__(self, blocks: bytes) -> Iterator[Strings]:
        """Yield about a megabyte of text at a time, since sparse data can print hundreds of times its size."""
        texts, size = [], 0
        for text in map(self._printer.text, _datums(self._stand_in_header.getvalue() + blocks)):
            texts.append(text)
            size += len(text) + 16
            if size >= MIB:
                yield Strings.of(texts)
                texts, size = [], 0
        if texts:
            yield Strings.of(texts)


def _datums(file: bytes) -> Iterator[Any]:
    """Decode a whole Avro file, with two checks for damage that fastavro does not make."""
    reader: Any = fastavro.block_reader(
        io.BytesIO(file), return_named_type=True, handle_unicode_errors="surrogateescape"
    )
    for block in reader:
        content, end = block.bytes_.getvalue(), block.offset + block.size - _SYNC_SIZE
        if block.codec == "snappy" and zlib_ng.crc32(content).to_bytes(4) != file[end - 4 : end]:
            raise ValueError("a block has a wrong checksum")
        yield from block
        if block.bytes_.tell() < len(content):
            raise ValueError("a block holds more than its records")


def _read(split: Split, reading: Reading) -> Iterator[Records]:
    with split.file.opened(split.end) as file:
        with _as_damage(split, 0):
            header, header_size = _read_header(file, split.file.size)
            printer = _BlockPrinter(header)
        _require_codec(header["meta"].get("avro.codec", b"null").decode(errors="replace"), split.file.path, DataError)
        position = find_in_file(file, header["sync"], max(split.start, header_size - _SYNC_SIZE), split.end)
        with in_helper_process(printer) if split.length > _WORTH_A_PROCESS else nullcontext(printer) as print_blocks:
            while position < min(split.end, split.file.size - _SYNC_SIZE):
                with _as_damage(split, position):
                    blocks = _blocks(file, position + _SYNC_SIZE, split, reading.max_record)
                    position += len(blocks)
                    for keys in print_blocks(blocks):
                        pairs = Pairs(keys.spans, Spans.repeated(b"", keys.size), TEXTS)
                        yield Records.of(pairs, min(position - split.start, split.length))


def _require_codec(codec: str, subject: str, error: type[StreamkitError]) -> None:
    if codec not in _CODECS:
        raise error(f"{subject} has the codec {codec}, but Hadoop's Avro has only {', '.join(_CODECS)}.")


@contextmanager
def _as_damage(split: Split, position: int) -> Iterator[None]:
    """Turn whatever decoding raises into an error that names the file and the position."""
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
    except Exception as fault:  # Damaged data makes fastavro raise errors of every kind.
        raise corrupt(split.file.path, "Avro file", position, str(fault) or "it ends too early") from None


def _read_header(file: BinaryIO, file_size: int) -> tuple[dict[str, Any], int]:
    """Return the file's header and its size in bytes."""
    start = io.BytesIO(file.read(16 * MIB if file_size > MIB else -1))
    header: Any = fastavro.schemaless_reader(start, _HEADER, None)
    if header["magic"] != AVRO_MAGIC:
        raise ValueError("it does not start with Obj and version 1")
    return header, start.tell()


def _blocks(file: BinaryIO, start: int, split: Split, max_record: int) -> bytes:
    """Read about a megabyte of whole blocks. A block belongs to the split in which the sync mark before it starts."""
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
    """Writes each record as a `bytes` datum that holds its line of text."""

    suffix = ".avro"
    separator = None

    def __init__(self, conf: Conf, declared: Types) -> None:
        self._separator = conf.output_separator
        codec = output_codec(conf)
        default = codec.name if codec and codec.name in ("snappy", "bzip2") else "deflate"
        self._codec = (conf.avro_codec or default) if codec else "null"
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
