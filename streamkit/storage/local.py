"""Files on this machine. An input must hold the same bytes for as long as it is read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from streamkit.errors import DataError
from streamkit.storage.files import InputFile
from streamkit.storage.layout import is_part, part_order
from streamkit.units import KIB, MIB

_PROBES, _PROBE_SIZE = 16, 16 * KIB


def local_file(path: str, block_size: int = 32 * MIB) -> InputFile:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        status = os.fstat(descriptor)
        probe = _probe(descriptor, status.st_size)
    finally:
        os.close(descriptor)
    return InputFile(path, status.st_size, version_of(status), block_size, partial(_opened, path, status, probe))


def local_parts(folder: str | Path) -> list[InputFile]:
    """Return the parts of an output folder in the order of their folders and numbers."""
    names = [str(path.relative_to(folder)) for path in Path(folder).rglob("part-*") if not path.is_dir()]
    return [local_file(str(Path(folder, name))) for name in sorted(filter(is_part, names), key=part_order)]


@contextmanager
def _opened(path: str, listed: os.stat_result, probe: int, until: int = 0) -> Iterator[BinaryIO]:
    """Verify the file before and after it is read. A change explains any other error, so it replaces that error."""
    try:
        file = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise DataError(f"The input {path} can no longer be read: {error.strerror}.") from None
    with file:
        _verify(file, listed, probe)
        try:
            yield file
        except Exception:
            _verify(file, listed, probe)
            raise
        _verify(file, listed, probe)


def _verify(file: BinaryIO, listed: os.stat_result, probe: int) -> None:
    """Raise an error if the file has changed. A log may grow, if samples of its listed bytes are the same."""
    now = os.fstat(file.fileno())
    is_unwritten = (now.st_size, now.st_mtime_ns) == (listed.st_size, listed.st_mtime_ns)
    if now.st_ino == listed.st_ino and (is_unwritten or now.st_size > listed.st_size):
        is_untouched = is_unwritten and now.st_ctime_ns == listed.st_ctime_ns
        if is_untouched or _probe(file.fileno(), listed.st_size) == probe:
            return
    change = "shrank" if now.st_size < listed.st_size else "was rewritten"
    change = change if now.st_ino == listed.st_ino else "was replaced"
    raise DataError(f"The input {file.name} {change} while the job ran. Run it again once the file is complete.")


def version_of(status: os.stat_result) -> str:
    """Return a text that changes with the file. A program can set its mtime back, but not its ctime."""
    return f"{status.st_mtime_ns} {status.st_ctime_ns}"


def _probe(descriptor: int, size: int) -> int:
    """Hash the first `size` bytes if they are few, or else their start, their end and places between.

    The value holds within this process only. A CRC would not do: data that ends in its own CRC always has the same.
    """
    starts = (*range(0, size, max(size // _PROBES, _PROBE_SIZE)), max(size - _PROBE_SIZE, 0))
    return hash(tuple(os.pread(descriptor, min(_PROBE_SIZE, size - start), start) for start in starts))


def cache_folder() -> Path:
    """Return the folder for files that outlive a run and can be lost without harm."""
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "streamkit"
