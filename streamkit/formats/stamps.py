"""Telling whether a file still holds the bytes that it held when it was listed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple, Self

from streamkit.errors import DataError
from streamkit.units import KIB

_PROBES, _PROBE_SIZE = 16, 16 * KIB


class InputFile(NamedTuple):
    path: str
    size: int
    modified_ns: int
    stamp: tuple[int, int, int] | None = None  # the inode, its change time and `_probe`; None is never verified

    @classmethod
    def at(cls, path: str) -> Self:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            status = os.fstat(descriptor)
            stamp = status.st_ino, status.st_ctime_ns, _probe(descriptor, status.st_size)
        finally:
            os.close(descriptor)
        return cls(path, status.st_size, status.st_mtime_ns, stamp)

    @contextmanager
    def opened(self) -> Iterator[BinaryIO]:
        """Verify the file before and after it is read. A change explains any other error, so it replaces it."""
        try:
            file = open(self.path, "rb")  # noqa: SIM115
        except OSError as error:
            raise DataError(f"The input {self.path} can no longer be read: {error.strerror}.") from None
        with file:
            self.verify(file)
            try:
                yield file
            except Exception:
                self.verify(file)
                raise
            self.verify(file)

    def verify(self, file: BinaryIO) -> None:
        """A live log may grow, and a file may be given other permissions, if the probes find the same bytes."""
        if not self.stamp:
            return
        now, (inode, changed_ns, probe) = os.fstat(file.fileno()), self.stamp
        is_unwritten = (now.st_size, now.st_mtime_ns) == (self.size, self.modified_ns)
        if now.st_ino == inode and (is_unwritten or now.st_size > self.size):
            is_untouched = is_unwritten and now.st_ctime_ns == changed_ns
            if is_untouched or _probe(file.fileno(), self.size) == probe:
                return
        change = "was replaced" if now.st_ino != inode else "shrank" if now.st_size < self.size else "was rewritten"
        raise DataError(f"The input {self.path} {change} while the job ran. Run it again once the file is complete.")


def _probe(descriptor: int, size: int) -> int:
    """Hash the first `size` bytes if they are few, or else their start, their end and places between.

    The value holds within this process only. A CRC would not do: data that ends in its own CRC always has the same.
    """
    starts = (*range(0, size, max(size // _PROBES, _PROBE_SIZE)), max(size - _PROBE_SIZE, 0))
    return hash(tuple(os.pread(descriptor, min(_PROBE_SIZE, size - start), start) for start in starts))
