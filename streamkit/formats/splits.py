"""Cutting files into the byte ranges that maps read, and reading one as a stream, decompressed if need be."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import BinaryIO, NamedTuple

from streamkit.columns.lines import reader_of
from streamkit.errors import DataError, LaunchError
from streamkit.events import Observe
from streamkit.formats.codecs import bzip2
from streamkit.formats.codecs.table import BZIP2, Codec
from streamkit.hadoop.conf import Conf
from streamkit.storage.files import InputFile

MOST_SPLITS = 1_000_000


class Split(NamedTuple):
    file: InputFile
    start: int
    length: int
    more: tuple["Split", ...] = ()  # further splits for the same map, from CombineTextInputFormat

    @property
    def size(self) -> int:
        return self.length + sum(other.length for other in self.more)

    @property
    def end(self) -> int:
        return self.start + self.length

    def __str__(self) -> str:
        text = f"{self.file.path}, bytes {self.start} to {self.end}"
        return f"{text}, and {len(self.more)} more" if self.more else text


def file_splits(
    files: list[InputFile], conf: Conf, splittable: Callable[[str], bool], least: int = 1
) -> Iterator[Split]:
    """Split files as FileInputFormat does. Hadoop's local mode (-jt local) ignores mapreduce.job.maps."""
    goal = sum(file.size for file in files) // (1 if conf.is_local_mode else conf.maps or 1)
    smallest = max(conf.smallest_split, least)
    for file in files:
        size = max(smallest, min(goal, file.block_size))
        start = 0
        if file.size > size and splittable(file.path):
            while (file.size - start) / size > 1.1:
                yield Split(file, start, size)
                start += size
        yield Split(file, start, file.size - start)


def in_map_order(splits: Iterable[Split]) -> list[Split]:
    """Return the splits in the order in which Hadoop numbers its maps, which is largest first."""
    listed = list(islice(splits, MOST_SPLITS + 1))
    if len(listed) > MOST_SPLITS:
        raise LaunchError(f"The input makes more than {MOST_SPLITS:,} maps. Ask for larger splits.")
    return sorted(listed, key=lambda split: -split.size)


_UNKNOWN = 1 << 62


class Source:
    """Reads from a split's start to the file's end, since the last record may lie beyond the split."""

    def __init__(self, file: BinaryIO, split: Split, codec: Codec | None, observe: Observe) -> None:
        self._file = file
        self._split = split
        self._codec = codec
        self._observe = observe
        self._file.seek(split.start)
        chunks = self._bzip2_blocks() if codec is BZIP2 else codec and codec.decompress(self._file)
        self._read_into = reader_of(chunks) if chunks else self._file.readinto  # type: ignore[attr-defined]
        # This many of the stream's bytes belong to the split. For bzip2, it is set before a later byte is read.
        self.own_bytes = _UNKNOWN if codec else split.length

    @property
    def progress(self) -> int:
        """How much of the split has been read, in bytes of the file."""
        return min(self._file.tell() - self._split.start, self._split.length)

    def read_into(self, view: memoryview) -> int:
        path = self._split.file.path
        try:
            count = self._read_into(view)
        except OSError as error:
            raise DataError(f"The input {path} cannot be read: {error.strerror}.") from None
        except ValueError as error:
            name = self._codec.name if self._codec else "text"
            raise DataError(f"{path} is not valid {name}: {error} (before byte {self._file.tell()}).") from None
        if not count and self._file.tell() < self._split.file.size:
            raise DataError(f"The input {path} shrank while the job ran. Run it again once the file is complete.")
        return count

    def _bzip2_blocks(self) -> Iterator[bytes]:
        """A block belongs to the split that contains its marker. The file's first block belongs to the first split."""
        first_marker, size = 4, 0
        if 0 < self._split.start <= first_marker:
            self._file.seek(first_marker + 1)
        for position, data in bzip2.blocks(self._file):
            if position >= max(self._split.end, first_marker + 1):
                self.own_bytes = min(self.own_bytes, size)
            size += len(data)
            yield data
        # At least one split reads to the end of the file, and it checks the file as a whole.
        fault = bzip2.fault_between_blocks(self._file)
        self._file.seek(0, os.SEEK_END)
        if fault:
            self._observe("damaged bzip2", path=self._split.file.path, fault=fault)


@contextmanager
def open_source(split: Split, codec: Codec | None, observe: Observe = lambda kind, **facts: None) -> Iterator[Source]:
    with split.file.opened(split.end) as file:
        yield Source(file, split, codec, observe)


def find_in_file(file: BinaryIO, mark: bytes, start: int, stop: int) -> int:
    """Return the first position from `start` to `stop` at which the mark starts, or `stop` if there is none."""
    for position in range(start, stop, 1 << 18):
        file.seek(position)
        if (found := file.read(min(1 << 18, stop - position) + len(mark) - 1).find(mark)) >= 0:
            return position + found
    return stop
