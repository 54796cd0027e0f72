"""A job's output folder, which appears whole or not at all, on any file system."""

import errno
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from posixpath import basename, dirname, join
from typing import BinaryIO

from streamkit.errors import LaunchError, StreamkitError, naming
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.paths import SCHEME, is_remote
from streamkit.hadoop.wording import setting
from streamkit.reaper import remove_tree
from streamkit.storage.files import Entry, Files, InputFile
from streamkit.storage.layout import REJECTS, VALUE_FOLDER
from streamkit.storage.local_files import LocalFiles

_PART = re.compile(r"part-([mr]-)?(\d{5,})(\.(?:gz|bz2|deflate|snappy|lz4|zst|avro))?")
_MARKERS = ("_SUCCESS", "_streamkit.json")


def needed_here(shipped: Iterable[str], job_folder: Path | None = None) -> dict[str, str]:
    """Return the paths that a job needs on this machine besides its input, each with a description."""
    needed = {os.getcwd(): "the current folder"} | ({str(job_folder): "the job"} if job_folder else {})
    return needed | {
        path if is_remote(path) else os.path.join(job_folder or "", path): "a file of the job" for path in shipped
    }


class Destination:
    def __init__(
        self, files: Files, path: str, overwrite: bool, needed: Mapping[str, str], inputs: list[InputFile]
    ) -> None:
        """Refuse an output that could not be published, or that holds an input or something that is `needed`."""
        self._files = files
        self._overwrite = overwrite
        path = path.rstrip("/") or path
        self.path = files.resolve(path) if overwrite else path
        entries = files.entries_in(self.path)
        if entries is not None and overwrite:
            self._refuse_holding({**needed, **{file.path: "the input" for file in inputs}})
        self._refuse_unless_replaceable(entries)
        if entries is not None and (local := files.on_this_machine(self.path)):
            _refuse_immovable(local)

    def beside(self, purpose: str) -> str:
        """Return a hidden name next to the output."""
        name = os.fsdecode(os.fsencode(basename(self.path))[:150])
        return join(dirname(self.path), f".{name}.{purpose}")

    def publish(self, folder: str) -> None:
        """Rename a finished folder into place. If that fails, the folder is kept, and the error says where."""
        try:
            self._move_into_place(folder)
        except (OSError, StreamkitError) as error:
            if not (kept := self._keep(folder)):
                raise
            cause = f"{self.path} cannot be made: {error.strerror}." if isinstance(error, OSError) else error
            raise LaunchError(f"{cause} The finished result is kept in {kept}.") from None

    def _move_into_place(self, folder: str) -> None:
        """Rename the folder to the output. An earlier output is removed only once the new one is there."""
        files = self._files
        while not files.move(folder, self.path):
            if files.entries_in(folder) is None:
                raise LaunchError(f"The result was removed from {folder} before it could be moved to {self.path}.")
            self._refuse_unless_replaceable(files.entries_in(self.path))
            old = self.beside(f"replaced-{os.urandom(6).hex()}")
            if not files.move(self.path, old):
                continue
            try:
                files.copy_permissions(old, folder)
                if files.move(folder, self.path):
                    return
            finally:
                # The old output goes back, unless this run's output or another's has taken its place.
                if not files.move(old, self.path) and files.entries_in(self.path) is not None:
                    files.remove(old)

    def _keep(self, folder: str) -> str | None:
        kept = self.beside(f"finished-{os.urandom(6).hex()}")
        with suppress(OSError, StreamkitError):
            return kept if self._files.move(folder, kept) else None
        with suppress(OSError, StreamkitError):
            if local := self._files.on_this_machine(folder):
                return str(shutil.copytree(local, join(tempfile.mkdtemp(prefix="streamkit-result-"), "output")))
        return None

    def _refuse_holding(self, needed: Mapping[str, str]) -> None:
        files = self._files
        here = files.on_this_machine(self.path)

        @cache
        def is_inside(path: str) -> bool:
            """On this machine a folder is known by its inode, since it may have many names."""
            if not here:
                return f"{SCHEME.sub('', path)}/".startswith(SCHEME.sub("", self.path).rstrip("/") + "/")
            with suppress(OSError):
                if os.path.samefile(path, here):
                    return True
            return dirname(path) != path and is_inside(dirname(path))

        for path, what in needed.items():
            if here and is_remote(path):
                continue
            # The path may be a link in the output, or a link to something in it.
            for name in (files.resolve(path), files.resolve(dirname(path) or ".")):
                if is_inside((here and files.on_this_machine(name)) or name):
                    raise LaunchError(
                        f"The output {self.path} will not be overwritten, since it holds {what} ({path})."
                    )

    def _everything(self) -> list[Entry]:
        return self._files.entries_under(self.path)

    def _refuse_unless_replaceable(self, entries: list[Entry] | None) -> None:
        if entries is None:
            return
        if not self._overwrite:
            raise LaunchError(
                f"The output {self.path} already exists. Choose another, or replace it with "
                f"{setting(Conf.overwrite, 'true')}."
            )
        name = _foreign_name(entries)
        if name is None and any(entry.is_folder for entry in entries):
            name = _foreign_name(self._everything())
        if name is not None:
            fault = f"it holds {name}" if name else "it is a file"
            raise LaunchError(f"{self.path} will not be overwritten: {fault}, so it is not just a job's output.")


def _foreign_name(entries: list[Entry]) -> str | None:
    """Return the name of an entry that no job wrote. One job's parts are all named alike, and numbered from 0."""
    styles = set()
    for entry in sorted(entries):
        folder, own = dirname(entry.name), basename(entry.name)
        name = own[1:-4] if re.fullmatch(r"\..+\.crc", own) else own
        part = None if folder == REJECTS else _PART.fullmatch(name)
        if not (_is_own_folder(entry.name) if entry.is_folder else entry.is_file and (part or _is_extra(folder, name))):
            return entry.name
        if part and name == own:
            styles.add((part[1], part[3]))
            if len(styles) > 1 or (len(part[2]) > 5 and int(part[2]) >= len(entries)):
                return entry.name
    return None


def _is_own_folder(path: str) -> bool:
    return path == REJECTS or all(map(VALUE_FOLDER.fullmatch, path.split("/")))


def _is_extra(folder: str, name: str) -> bool:
    """Say whether a file that is no part may lie in that folder of an output."""
    return name == ".DS_Store" or (name.endswith(".tsv") if folder == REJECTS else not folder and name in _MARKERS)


def _refuse_immovable(folder: str) -> None:
    """An output is replaced by renaming it, so find out now what would forbid that."""
    parent, reason = dirname(folder), ""
    owners = os.stat(parent).st_uid, os.stat(folder).st_uid
    if _is_mount_point(folder):
        reason = "it is a mount point"
    elif not os.access(folder, os.W_OK):
        reason = "it is write-protected"
    elif os.stat(parent).st_mode & stat.S_ISVTX and os.geteuid() not in (0, *owners):
        reason = "it belongs to another user"
    if reason:
        raise LaunchError(f"The output {folder} cannot be replaced: {reason}. Name another, such as {folder}/result.")


def _is_mount_point(folder: str) -> bool:
    """`ismount` misses a bind mount within one file system. Linux refuses any rename out of one, even of no file."""
    absent = os.urandom(12).hex()
    try:
        os.rename(join(folder, absent), join(dirname(folder), absent))
    except OSError as error:
        if error.errno == errno.EXDEV:
            return True
    return os.path.ismount(folder)


def destination_at(
    path: str, conf: Conf, overwrite: bool, needed: Mapping[str, str], inputs: list[InputFile]
) -> Destination:
    """Return the destination of a job that runs on this machine, for a located path."""
    if is_remote(path):
        from streamkit.storage.store_output import StoreDestination

        return StoreDestination(path, conf, overwrite, needed, inputs)
    return Destination(LocalFiles(conf), os.path.abspath(path), overwrite, needed, inputs)


def make_holder(destination: Destination, remove_at_exit: Callable[[str], None]) -> Path:
    """Make a hidden folder beside the output, from which a rename can publish a result."""
    output = destination.path
    nearest = next(folder for folder in Path(destination.beside("holder")).parents if os.path.lexists(folder))
    holder = nearest / f".streamkit-{os.urandom(6).hex()}"
    remove_at_exit(str(holder))
    try:
        holder.mkdir(0o700)  # The output that it will replace may be private.
    except OSError as error:
        raise StreamkitError(f"The output {output} cannot be made in {nearest}: {error.strerror}.") from None
    return holder


class Staging:
    """Each attempt writes in a folder of its own. Only the files of accepted attempts are published."""

    def __init__(self, destination: Destination, remove_at_exit: Callable[[str], None]) -> None:
        self._destination = destination
        self._holder = make_holder(destination, remove_at_exit)
        self._parts = self._holder / "output"
        self._parts.mkdir()

    def attempt_folder(self, attempt: str) -> str:
        """Make the folder for an attempt's part, and for any files that its script adds."""
        (self._holder / attempt).mkdir(exist_ok=True)
        return f"{self._holder}/{attempt}"

    @contextmanager
    def create(self, attempt: str, name: str) -> Iterator[BinaryIO]:
        path = f"{self.attempt_folder(attempt)}/{name}"
        with naming(path), open(path, "wb") as file:
            yield file

    def accept(self, attempt: str) -> None:
        if (self._holder / attempt).is_dir():
            _move_into(str(self._holder / attempt), str(self._parts))

    def discard(self, attempt: str) -> None:
        remove_tree(str(self._holder / attempt))

    def publish(self, mark_success: bool) -> None:
        if mark_success:
            (self._parts / "_SUCCESS").touch()
        self._destination.publish(str(self._parts))

    def close(self) -> None:
        remove_tree(str(self._holder))


def _move_into(source: str, target: str) -> None:
    for entry in list(os.scandir(source)):
        destination = os.path.join(target, entry.name)
        if entry.is_dir(follow_symlinks=False):
            os.makedirs(destination, exist_ok=True)  # Another attempt may be making it too.
            _move_into(entry.path, destination)
        else:
            os.replace(entry.path, destination)
    os.rmdir(source)
