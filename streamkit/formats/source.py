"""A split as a stream of bytes, decompressed if need be."""

from collections.abc import Iterator
from types import TracebackType
from typing import BinaryIO, Self

from streamkit.errors import DataError
from streamkit.formats import bzip2
from streamkit.formats.codecs import BZIP2, Codec
from streamkit.formats.splits import Split
from streamkit.shuffle.lines import reader_of

UNKNOWN = 1 << 62


class Source:
    """Reads from a split's start to the file's end, since the last record may lie beyond the split."""

    def __init__(self, split: Split, codec: Codec | None) -> None:
        self._split = split
        self._codec = codec
        self._file = open(split.file.path, "rb", buffering=0)  # noqa: SIM115
        self._file.seek(split.start)
        chunks = self._bzip2_blocks() if codec is BZIP2 else codec and codec.decompress(self._file)
        self._read_into = reader_of(chunks) if chunks else self._file.readinto
        # How many of the stream's bytes are the split's. It is known before a later byte is read.
        self.own_bytes = UNKNOWN if codec else split.length

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, trace: TracebackType | None) -> None:
        self._file.close()

    @property
    def progress(self) -> int:
        """How much of the split has been read, in bytes of the file."""
        return min(self._file.tell() - self._split.start, self._split.length)

    def origin(self, offset: int) -> tuple[int, int] | None:
        """The open file and the place in it of a byte of the stream, unless it was compressed."""
        return None if self._codec else (self._file.fileno(), self._split.start + offset)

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
        """A block is of the split in which its marker starts, but the first is always of the first."""
        first_marker, size = 4, 0
        if 0 < self._split.start <= first_marker:
            self._file.seek(first_marker + 1)
        for position, data in bzip2.blocks(self._file):
            if position >= max(self._split.end, first_marker + 1):
                self.own_bytes = min(self.own_bytes, size)
            size += len(data)
            yield data


def find_in_file(file: BinaryIO, mark: bytes, position: int, otherwise: int) -> int:
    """Where the mark first starts from `position` on."""
    while True:
        file.seek(position)
        window = file.read(1 << 18)
        if (found := window.find(mark)) >= 0:
            return position + found
        if len(window) < 1 << 18:
            return otherwise
        position += len(window) - len(mark)
