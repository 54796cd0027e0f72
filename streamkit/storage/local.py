"""This machine's file system. An input must hold the same bytes for as long as it is read."""

import errno
import os
import re
import shutil
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from streamkit.errors import DataError, LaunchError, StreamkitError
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.flags import misplaced_generic
from streamkit.hadoop.paths import escape_glob
from streamkit.reaper import remove_tree
from streamkit.storage import globs
from streamkit.storage.files import Entry, InputFile
from streamkit.units import KIB, MIB

_PROBES, _PROBE_SIZE = 16, 16 * KIB


def is_hidden(path: str) -> bool:
    return os.path.basename(path).startswith(("_", "."))


def list_inputs(patterns: Iterable[str], conf: Conf) -> list[InputFile]:
    """Return the files that match, in the order of the patterns and then by name."""
    files = []
    for pattern in patterns:
        try:
            matches = globs.expand(pattern)
        except OSError as error:
            raise LaunchError(f"The input {error.filename or pattern} cannot be read: {error.strerror}.") from None
        visible = [path for path in matches if not is_hidden(path)]
        if matches and not visible:
            raise LaunchError(f"Hadoop skips the input {pattern}, since its name starts with `_` or `.`. Rename it.")
        if not matches:
            raise LaunchError(f"The input {pattern} {_why_unmatched(pattern)}".rstrip())
        for path in visible:
            for file in _files_at(path, conf, depth=0):
                files.append(file)
                globs.refuse_too_many(len(files), pattern)
    return files


def _why_unmatched(pattern: str) -> str:
    if os.path.lexists(pattern):
        return f"is a pattern to Hadoop, and matches nothing. For the file of that name, write {escape_glob(pattern)}"
    if re.search(r"(?<!\\)[*?]", pattern):
        return "matches no file."
    return f"does not exist. {misplaced_generic(pattern) or ''}"


def _files_at(path: str, conf: Conf, depth: int) -> Iterator[InputFile]:
    try:
        status = os.stat(path)
        names = sorted(os.listdir(path)) if stat.S_ISDIR(status.st_mode) else []
        file = local_file(path, conf.block_size) if stat.S_ISREG(status.st_mode) else None
    except OSError as error:
        raise LaunchError(f"The input {path} cannot be read: {error.strerror}.") from None
    if file:
        if ":" in os.path.basename(path):
            raise StreamkitError(f"Hadoop cannot read a file with a colon in its name. Rename {path}.")
        yield file
    elif not stat.S_ISDIR(status.st_mode):
        raise LaunchError(f"The input {path} is a pipe or a device, which cannot be split. Save it to a file first.")
    elif not depth or conf.recursive:
        for name in names:
            if not is_hidden(name):
                yield from _files_at(os.path.join(path, name), conf, depth + 1)
    elif not conf.ignores_subfolders:
        raise LaunchError(f"{path} is a folder inside an input folder. To read it too, add -D {Conf.recursive}=true.")


class LocalFiles:
    def __init__(self, conf: Conf) -> None:
        self._conf = conf

    def list_inputs(self, patterns: Sequence[str]) -> list[InputFile]:
        return list_inputs(patterns, self._conf)

    def entries_in(self, path: str) -> list[Entry] | None:
        try:
            names = os.listdir(path)
        except (FileNotFoundError, NotADirectoryError):
            return [Entry("", False, 0, "")] if os.path.lexists(path) and not os.path.isdir(path) else None
        entries = []
        for name in names:
            with suppress(FileNotFoundError):
                status = os.lstat(os.path.join(path, name))
                entries.append(Entry(name, stat.S_ISREG(status.st_mode), status.st_size, version_of(status)))
        return entries

    def resolve(self, path: str) -> str:
        return os.path.realpath(path)

    def on_this_machine(self, path: str) -> str:
        return path

    def copy_permissions(self, source: str, target: str) -> None:
        with suppress(PermissionError):
            os.chown(target, -1, os.stat(source).st_gid)
            os.chown(target, os.stat(source).st_uid, -1)
        with suppress(PermissionError):  # Some file systems have no modes.
            shutil.copystat(source, target)  # This copies access control lists too.
            os.utime(target)

    def move(self, source: str, target: str) -> bool:
        if os.path.lexists(target):
            return False
        os.makedirs(os.path.dirname(target), exist_ok=True)
        try:
            os.rename(source, target)
        except OSError as error:
            # Another run has taken the target, or has already moved the source.
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOENT):
                raise
            return False
        return True

    def remove(self, path: str) -> None:
        remove_tree(path)

    def read(self, path: str) -> bytes | None:
        return Path(path).read_bytes() if os.path.exists(path) else None

    def write(self, path: str, content: bytes) -> None:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(f"{path}.new", "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(file.name, path)


def local_file(path: str, block_size: int = 32 * MIB) -> InputFile:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        status = os.fstat(descriptor)
        probe = _probe(descriptor, status.st_size)
    finally:
        os.close(descriptor)
    return InputFile(path, status.st_size, version_of(status), block_size, partial(_opened, path, status, probe))


def local_parts(folder: str | Path) -> list[InputFile]:
    """Return the parts of an output folder in the order of their numbers."""
    paths = sorted(Path(folder).glob("part-*"), key=lambda path: (len(path.name), path.name))
    return [local_file(str(path)) for path in paths]


@contextmanager
def _opened(path: str, listed: os.stat_result, probe: int) -> Iterator[BinaryIO]:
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
