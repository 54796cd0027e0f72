"""The file systems that a command can name: the real disk, the stand-in for HDFS, and remote stores.

Every method takes a normalized path from the top of its own file system, such as `/user/me/books`.
"""

import grp
import os
import pwd
import stat
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, Protocol

from streamkit.errors import StreamkitError
from streamkit.hadoop.paths import canonical
from streamkit.storage import globs, stand_in

if TYPE_CHECKING:
    from streamkit.storage.files import InputFile
    from streamkit.storage.stores import Info


class Status(NamedTuple):
    mode: int  # It has the kind of file and the permissions, as in `os.stat`.
    size: int
    modified: int  # nanoseconds
    owner: str
    group: str

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


class Place(Protocol):
    prefix: str  # A path's URI starts with this.

    def home(self) -> str:
        """Return the folder in which relative paths start."""

    def identity(self, path: str) -> str:
        """Return a name that is the same for every way to reach a file."""

    def is_link(self, path: str) -> bool: ...

    def status(self, path: str) -> Status | None: ...

    def children(self, path: str) -> dict[str, Status | None]:
        """Return the names in a folder, each with its status if the listing gave that."""

    def glob(self, pattern: str) -> list[str]: ...

    def opened(self, path: str, until: int = 0) -> AbstractContextManager[BinaryIO]:
        """Open a file. The bytes before `until` may be fetched ahead."""

    def input_file(self, path: str) -> "InputFile": ...

    def write(self, path: str, chunks: Iterable[bytes], replace: bool) -> None:
        """Write a whole file or nothing."""

    def append(self, path: str, chunks: Iterable[bytes]) -> None: ...

    def make_folder(self, path: str) -> None:
        """Make a folder and its parents."""

    def remove(self, path: str) -> None:
        """Remove a file or a tree. A link is removed, and what it leads to is kept."""

    def move(self, source: str, target: str) -> None: ...

    def set_mode(self, path: str, mode: int) -> None: ...

    def set_time(self, path: str, modified: int) -> None: ...


class Disk:
    prefix = "file:"

    def on_disk(self, path: str) -> str:
        return path

    def home(self) -> str:
        return os.getcwd()

    def identity(self, path: str) -> str:
        return os.path.realpath(self.on_disk(path))

    def is_link(self, path: str) -> bool:
        return os.path.islink(self.on_disk(path))

    def status(self, path: str) -> Status | None:
        for look in (os.stat, os.lstat):  # Only the second finds a link that leads nowhere.
            with suppress(FileNotFoundError, NotADirectoryError):
                found = look(self.on_disk(path))
                size = 0 if stat.S_ISDIR(found.st_mode) else found.st_size
                return Status(found.st_mode, size, found.st_mtime_ns, *self.owners(found))
        return None

    def owners(self, found: os.stat_result) -> tuple[str, str]:
        with suppress(KeyError):
            return pwd.getpwuid(found.st_uid).pw_name, grp.getgrgid(found.st_gid).gr_name
        return str(found.st_uid), str(found.st_gid)

    def exists(self, path: str) -> bool:
        return globs.DISK.exists(self.on_disk(path))

    def names_in(self, path: str) -> list[str]:
        return globs.DISK.names_in(self.on_disk(path))

    def children(self, path: str) -> dict[str, Status | None]:
        return dict.fromkeys(self.names_in(path))

    def glob(self, pattern: str) -> list[str]:
        return globs.expand(pattern, self)

    def opened(self, path: str, until: int = 0) -> AbstractContextManager[BinaryIO]:
        return open(self.on_disk(path), "rb")

    def input_file(self, path: str) -> "InputFile":
        from streamkit.storage.local import local_file

        return local_file(self.on_disk(path))

    def write(self, path: str, chunks: Iterable[bytes], replace: bool) -> None:
        target = self.on_disk(path)
        if _is_stream(target):
            self.append(path, chunks)
            return
        partial = _partial_name(target)
        try:
            with open(partial, "xb") as file:
                file.writelines(chunks)
            if not replace and os.path.lexists(target):
                raise StreamkitError(f"`{path}': File exists")
            os.replace(partial, target)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(partial)

    def append(self, path: str, chunks: Iterable[bytes]) -> None:
        with open(self.on_disk(path), "ab") as file:
            for chunk in chunks:
                file.write(chunk)
                file.flush()

    def make_folder(self, path: str) -> None:
        os.makedirs(self.on_disk(path), exist_ok=True)

    def remove(self, path: str) -> None:
        if self.is_link(path) or not os.path.isdir(self.on_disk(path)):
            os.unlink(self.on_disk(path))
        else:
            import shutil

            shutil.rmtree(self.on_disk(path))

    def move(self, source: str, target: str) -> None:
        import shutil

        shutil.move(self.on_disk(source), self.on_disk(target))

    def set_mode(self, path: str, mode: int) -> None:
        os.chmod(self.on_disk(path), mode)

    def set_time(self, path: str, modified: int) -> None:
        os.utime(self.on_disk(path), ns=(modified, modified))


def _partial_name(path: str) -> str:
    """Return a name beside a file for its unfinished copy. Jobs pass over it, because it starts with a dot."""
    return os.path.join(os.path.dirname(path), f".{os.urandom(6).hex()}._COPYING_")


def _is_stream(path: str) -> bool:
    """Say whether a path is a device, a pipe or an open descriptor, which a rename must not replace."""
    is_special = os.path.exists(path) and not os.path.isfile(path)
    return is_special or path in ("/dev/stdout", "/dev/stderr") or path.startswith(("/dev/fd/", "/proc/self/fd/"))


class StandIn(Disk):
    prefix = stand_in.NAME_NODE

    def on_disk(self, path: str) -> str:
        return stand_in.on_disk(path)

    def home(self) -> str:
        return stand_in.absolute(".")

    def owners(self, found: os.stat_result) -> tuple[str, str]:
        return stand_in.user(), "supergroup"

    def write(self, path: str, chunks: Iterable[bytes], replace: bool) -> None:
        with _umask_of_hdfs():
            super().write(path, chunks, replace)

    def make_folder(self, path: str) -> None:
        with _umask_of_hdfs():
            super().make_folder(path)

    def set_mode(self, path: str, mode: int) -> None:
        """The top folder stays private. The user keeps the use of every folder, as the superuser of HDFS does."""
        if self.identity(path) != stand_in.root():
            super().set_mode(path, mode | (stat.S_IRWXU if os.path.isdir(self.on_disk(path)) else stat.S_IRUSR))


@contextmanager
def _umask_of_hdfs() -> Iterator[None]:
    before = os.umask(0o022)
    try:
        yield
    finally:
        os.umask(before)


class Remote:
    """A bucket or a WebHDFS server. Owners and permissions are neither read nor set there."""

    def __init__(self, prefix: str) -> None:
        from streamkit.storage.stores import store_of

        self.prefix = prefix
        self.is_hdfs = prefix.startswith(("webhdfs:", "swebhdfs:"))
        self.store = store_of(prefix + "/")

    def home(self) -> str:
        return stand_in.home()

    def identity(self, path: str) -> str:
        return canonical(self.prefix + path)

    def is_link(self, path: str) -> bool:
        return False

    def status(self, path: str) -> Status | None:
        info = self.store.info(self.prefix + path)
        return _status_of(info) if info else None

    def children(self, path: str) -> dict[str, Status | None]:
        folder = self.prefix + path.rstrip("/") + "/"
        found = {info.uri.removeprefix(folder): info for info in self.store.children(self.prefix + path)}
        for name in found:
            if name in ("", ".", "..") or "/" in name:  # A key can hold such a name, which would lead elsewhere.
                raise StreamkitError(f"`{folder}{name}': Invalid path name")
        return {name: _status_of(info) for name, info in found.items()}

    def glob(self, pattern: str) -> list[str]:
        return [info.uri.removeprefix(self.prefix) or "/" for info in self.store.glob(self.prefix + pattern)]

    def opened(self, path: str, until: int = 0) -> AbstractContextManager[BinaryIO]:
        return self.store.opened(self.prefix + path, until)

    def input_file(self, path: str) -> "InputFile":
        if info := self.store.info(self.prefix + path):
            return self.store.input_file(info)
        raise StreamkitError(f"`{self.prefix}{path}': No such file or directory")

    def write(self, path: str, chunks: Iterable[bytes], replace: bool) -> None:
        """A failed upload removes its object, so one that replaces a file is made under another name."""
        target = self.prefix + path
        if not (replace and self.store.info(target)):
            self.store.write(target, chunks)
            return
        partial = self.prefix + _partial_name(path)
        self.store.write(partial, chunks)
        if self.is_hdfs:  # HDFS does not rename onto a file.
            self.store.remove(target)
        try:
            self.store.move(partial, target)
        except StreamkitError as error:
            raise StreamkitError(f"{error} The new content is in {partial}.") from None

    def append(self, path: str, chunks: Iterable[bytes]) -> None:
        raise StreamkitError(f"`{self.prefix}{path}': Append is not supported on a remote store")

    def make_folder(self, path: str) -> None:
        self.store.make_folder(self.prefix + path)

    def remove(self, path: str) -> None:
        self.store.remove(self.prefix + path)

    def move(self, source: str, target: str) -> None:
        """Move one file at a time. A folder is removed only when nothing is left in it."""
        status = self.status(source)
        if not (status and status.is_folder):
            self.store.move(self.prefix + source, self.prefix + target)
            return
        self.make_folder(target)
        for name in self.children(source):
            self.move(f"{source}/{name}", f"{target}/{name}")
        if self.status(source) and not self.children(source):
            self.remove(source)

    def set_mode(self, path: str, mode: int) -> None:
        """Object stores have no permissions, so Hadoop does nothing there. A real HDFS has them."""
        if self.is_hdfs:
            raise StreamkitError(f"`{self.prefix}{path}': Permissions cannot be set over WebHDFS")

    def set_time(self, path: str, modified: int) -> None:
        pass


def _status_of(info: "Info") -> Status:
    mode = stat.S_IFDIR | 0o777 if info.is_folder else stat.S_IFREG | 0o666
    return Status(mode, 0 if info.is_folder else info.size, info.modified, stand_in.user(), stand_in.user())
