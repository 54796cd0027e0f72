"""The input format of a step that reads tables. Its values are the lines that `streamkit.tables` makes."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import Any, BinaryIO, cast

import numpy as np

from streamkit.errors import DataError, UsageError
from streamkit.formats.base import InputFormat, Reading, Records
from streamkit.formats.codecs.table import codec_of
from streamkit.formats.splits import Source, Split, file_splits
from streamkit.formats.text import text_pairs
from streamkit.hadoop.conf import Conf
from streamkit.storage.files import InputFile
from streamkit.tables.base import Settings, TableError, reader_for
from streamkit.tables.lines import lines_of


def table_splits(files: list[InputFile], conf: Conf) -> Iterator[Split]:
    """Cut each file at the record boundaries that are nearest to where text would be cut."""
    settings = _settings(conf)
    for split in file_splits(files, conf, splittable=lambda path: not _is_compressed(path, settings)):
        file = split.file
        if split.length == file.size:
            yield split
        elif not split.start:
            with _as_data_errors(file.path), file.opened() as opened:
                starts = reader_for(settings.format).cuts(opened, file.path, file.size, settings, split.length)
            yield from (Split(file, start, end - start) for start, end in pairwise([*starts, file.size]))


def read_table(split: Split, reading: Reading) -> Iterator[Records]:
    """Yield a split's records as lines. A key is the line's offset among the split's lines, from the split's start."""
    settings, path = _settings(reading.conf), split.file.path
    with _as_data_errors(path), split.file.opened(split.end) as opened:
        file, size, end = opened, split.file.size, split.end
        if _is_compressed(path, settings):
            stream = _Decompressed(Source(opened, split, codec_of(path), reading.observe))
            file, size, end = cast(BinaryIO, io.BufferedReader(stream)), sys.maxsize, sys.maxsize
        offset = split.start
        for batch in reader_for(settings.format).batches(file, path, size, split.start, end, settings):
            if batch.num_rows:
                lines = np.frombuffer(lines_of(batch, settings), np.uint8)
                progress = min(max(opened.tell() - split.start, 0), split.length)
                yield Records(batch.num_rows, progress, partial(text_pairs, lines, offset, b"", None, False), lines)
                offset += len(lines)


def _settings(conf: Conf) -> Settings:
    if not conf.table:
        raise UsageError("Tables are read by a job folder's step, with `input_format` in its job.toml.")
    return Settings.from_json(conf.table)


def _is_compressed(path: str, settings: Settings) -> bool:
    """The other formats compress inside the file, whatever its name."""
    return settings.format == "csv" and codec_of(path) is not None


@contextmanager
def _as_data_errors(path: str) -> Iterator[None]:
    try:
        yield
    except TableError as error:
        raise DataError(str(error)) from None
    except OSError as error:
        raise DataError(f"The input {path} cannot be read: {error.strerror or error}.") from None


class _Decompressed(io.RawIOBase):
    def __init__(self, source: Source) -> None:
        self._source = source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._source.read_into(memoryview(buffer))


FORMAT = InputFormat(table_splits, read_table, order=list)
