"""This machine's file system, as the place where steps read and write."""

import errno
import os
import shutil
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from streamkit.hadoop.conf import Conf
from streamkit.reaper import remove_tree
from streamkit.storage.files import Entry, InputFile, walk
from streamkit.storage.listing import list_inputs
from streamkit.storage.local import version_of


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
                is_file, is_folder = stat.S_ISREG(status.st_mode), stat.S_ISDIR(status.st_mode)
                entries.append(Entry(name, is_file, status.st_size, version_of(status), is_folder))
        return entries

    def entries_under(self, folder: str) -> list[Entry]:
        return walk(self.entries_in, folder)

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
