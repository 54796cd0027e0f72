"""The local file system, as the step logic sees it."""

import errno
import os
import shutil
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from streamkit.errors import StreamkitError
from streamkit.formats.listing import list_inputs
from streamkit.job.backend import Entry, Listed
from streamkit.job.conf import Conf
from streamkit.local.reaper import remove_tree
from streamkit.local.scratch import Scratch
from streamkit.units import MIB


class LocalFiles:
    def __init__(self, conf: Conf) -> None:
        self._conf = conf

    def list_inputs(self, patterns: Sequence[str]) -> list[Listed]:
        return [
            Listed(file.path, file.size, _changed(os.stat(file.path))) for file in list_inputs(patterns, self._conf)
        ]

    def entries_in(self, path: str) -> list[Entry] | None:
        try:
            names = os.listdir(path)
        except (FileNotFoundError, NotADirectoryError):
            return [Entry("", False, 0, "")] if os.path.lexists(path) and not os.path.isdir(path) else None
        entries = []
        for name in names:
            with suppress(FileNotFoundError):
                status = os.lstat(os.path.join(path, name))
                entries.append(Entry(name, stat.S_ISREG(status.st_mode), status.st_size, _changed(status)))
        return entries

    def resolve(self, path: str) -> str:
        return os.path.realpath(path)

    def on_this_machine(self, path: str) -> str:
        return path

    def block_size(self, path: str) -> int:
        return self._conf.get_int("fs.local.block.size", 32 * MIB)

    def copy_permissions(self, source: str, target: str) -> None:
        with suppress(PermissionError):
            os.chown(target, -1, os.stat(source).st_gid)
            os.chown(target, os.stat(source).st_uid, -1)
        with suppress(PermissionError):  # some file systems have no modes
            shutil.copystat(source, target)  # with access control lists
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


def _changed(status: os.stat_result) -> str:
    """A program can set the modification time back, but not the time of the last change."""
    return f"{status.st_mtime_ns} {status.st_ctime_ns}"


def make_holder(output: str, scratch: Scratch) -> Path:
    """A hidden folder on the output's file system, which goes when the run ends."""
    nearest = next(folder for folder in Path(output).parents if os.path.lexists(folder))
    holder = nearest / f".streamkit-{os.urandom(6).hex()}"
    scratch.note("folder", str(holder))
    try:
        holder.mkdir(0o700)  # the output that it will replace may be private
    except OSError as error:
        raise StreamkitError(f"The output {output} cannot be made in {nearest}: {error.strerror}.") from None
    return holder
