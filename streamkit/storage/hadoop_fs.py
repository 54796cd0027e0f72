"""The cluster's file system, through `hadoop fs`. Each call starts a JVM, so calls are kept few."""

import os
import posixpath
import re
import shutil
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NoReturn

from streamkit.errors import LaunchError, StreamkitError, UsageError
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.paths import SCHEME, escape_glob
from streamkit.hadoop.wording import option
from streamkit.storage.files import Entry, InputFile
from streamkit.storage.hadoop_fs_output import (
    STAT_FORMAT,
    Status,
    is_local_file_system,
    listed_files,
    listed_tree,
    not_understood,
    octal_mode,
    statuses,
)
from streamkit.storage.layout import REJECTS
from streamkit.storage.links import plain_folder
from streamkit.storage.local_files import LocalFiles

_ABSENT = "': No such file or directory"
_DEEPEST_HOME = 16


def literal(path: str) -> str:
    """Return the path, or refuse it if `hadoop fs`, which takes every path for a pattern, could match another."""
    if character := re.search(r"[*?\[\]{}\\,#%$\n]", path):
        raise UsageError(f"Hadoop would misread the {character[0]} in {path}. Choose a plainer name for the output.")
    return path


class HadoopFiles:
    def __init__(self, call: Callable[..., tuple[int, str, str]], recursive: bool) -> None:
        """`call(*arguments, stdin=b"")` runs `hadoop fs`, and returns its exit code, stdout and stderr."""
        self._call = call
        self._here = LocalFiles(Conf())  # for local paths, since Hadoop hides their links and checksum files
        self._recursive = ["-R"] if recursive else []
        self._listings: dict[tuple[str, ...], list[InputFile]] = {}

    @cached_property
    def is_local(self) -> bool:
        """Whether the default file system is this machine's, as it is in Hadoop's local mode."""
        return is_local_file_system(self.run("-df", "/"))

    def qualified(self, path: str, is_pattern: bool = False) -> str:
        """Return a path that means the same from any folder, and has no trailing slash."""
        if scheme := SCHEME.match(path):
            return scheme[0] + posixpath.normpath("/" + path[scheme.end() :].lstrip("/"))
        if self.is_local:
            path = os.path.join(escape_glob(os.getcwd()) if is_pattern else os.getcwd(), path)
        path = posixpath.normpath(path)
        return f"./{path}" if path.startswith("-") else path

    def list_inputs(self, patterns: Sequence[str]) -> list[InputFile]:
        if tuple(patterns) not in self._listings:
            code, rows, log = self._call("-ls", *self._recursive, *patterns)
            if code:
                advice = f" Paths are the cluster's; {option('--local-paths')} uploads them from this machine."
                raise LaunchError(f"The input cannot be listed: {_complaint(log)}.{advice if _ABSENT in log else ''}")
            inside = [] if self._recursive else [f"{pattern}/*" for pattern in patterns]
            files = listed_files(rows, self._stat(*patterns, *inside, options=self._recursive))
            self._listings[tuple(patterns)] = [
                InputFile(path, file.size, str(file.modified), file.block_size, _unreadable)
                for path, file in files
                if file.name[0] not in "_." and posixpath.basename(posixpath.dirname(path)) != REJECTS
            ]
        return self._listings[tuple(patterns)]

    def entries_in(self, path: str) -> list[Entry] | None:
        if local := self.on_this_machine(path):
            return self._here.entries_in(local)
        if not (found := self._stat(literal(path), f"{path}/*")):
            return None
        inside = found[1:] if found[0].kind == "directory" else [found[0]._replace(name="")]
        return [_entry(each.name, each) for each in inside]

    def entries_under(self, folder: str) -> list[Entry]:
        if local := self.on_this_machine(folder):
            return self._here.entries_under(local)
        stated = self._stat(literal(folder), options=["-R"])[1:]
        rows = self.run("-ls", "-R", folder) if stated else ""
        return [_entry(name, status) for name, status in listed_tree(rows, stated)]

    def resolve(self, path: str) -> str:
        if local := self.on_this_machine(path):
            return ("file://" if path.startswith("file:") else "") + self._here.resolve(local)
        is_absolute = SCHEME.match(path) or path.startswith("/")
        resolved = self.qualified(path if is_absolute else posixpath.join(self._home, path))
        if resolved.startswith("../"):
            raise LaunchError(f"You have no home folder on the cluster. Give {path} as an absolute path.")
        return resolved

    def on_this_machine(self, path: str) -> str | None:
        if scheme := SCHEME.match(path):
            return path[scheme.end() :] if path.startswith("file:") else None
        return os.path.abspath(path) if self.is_local else None

    def move(self, source: str, target: str) -> bool:
        if self._exists(target):
            return False
        if self._call("-mv", literal(source), literal(target))[0]:
            if not self._exists(source) or self._exists(target):
                return False
            self.make_folder(posixpath.dirname(target) or ".")
            self.run("-mv", source, target)
        # If another run made the target just now, the source has gone inside it.
        if self._exists(inside := posixpath.join(target, posixpath.basename(source))):
            self.run("-mv", inside, source)
            return False
        return True

    def copy_permissions(self, source: str, target: str) -> None:
        if (local := self.on_this_machine(source)) and (local_target := self.on_this_machine(target)):
            return self._here.copy_permissions(local, local_target)
        self._call("-chgrp", self._status(literal(source)).group, literal(target))
        self.run("-chmod", octal_mode(self.run("-ls", "-d", source)), target)

    def remove(self, path: str) -> None:
        if local := self.on_this_machine(path):
            return self._here.remove(local)
        self.run("-rm", "-r", "-f", "-skipTrash", literal(path))

    def read(self, path: str) -> bytes | None:
        if local := self.on_this_machine(path):
            return self._here.read(local)
        with plain_folder() as folder:
            code, _, log = self._call("-get", literal(path), f"file://{folder}/copy")
            if code and _only_absent(log) and folder not in _complaint(log):
                return None
            _check(code, log)
            return Path(folder, "copy").read_bytes()

    def write(self, path: str, content: bytes) -> None:
        if local := self.on_this_machine(path):
            return self._here.write(local, content)
        self.make_folder(posixpath.dirname(path) or ".")
        self.run("-put", "-f", "-", literal(path), stdin=content)  # -put writes under another name and then renames.

    def make_folder(self, path: str) -> None:
        self.run("-mkdir", "-p", literal(path))

    def download(self, source: str, holder: str) -> Path:
        """Copy a folder of files into the new local folder `holder`, and return the copy. No partial copy is left."""
        os.makedirs(holder)
        try:
            self._copy_whole(source, Path(holder, "output"))
        except BaseException:
            shutil.rmtree(holder, ignore_errors=True)
            raise
        return Path(holder, "output")

    def _copy_whole(self, source: str, target: Path) -> None:
        with plain_folder() as folder:
            os.symlink(target.parent, f"{folder}/parent")
            self.run("-get", literal(source), f"file://{folder}/parent/{target.name}")
        for checksum in target.rglob(".*.crc"):
            checksum.unlink()
        there, here = (
            {(entry.name, entry.size) for entry in entries if entry.is_file and not entry.name.endswith(".crc")}
            for entries in (self.entries_under(source), self._here.entries_under(str(target)))
        )
        if there != here:
            raise StreamkitError(f"`hadoop fs -get` did not copy {min(there ^ here)[0]} of {source} whole.")

    @cached_property
    def _home(self) -> str:
        """The user's home folder. No command prints it, but -stat gives the name of each of its ancestors."""
        if not self._exists("."):
            return ""
        names: list[str] = []
        while name := self._status("/".join([".."] * len(names)) or ".").name:
            names.insert(0, name)
            if len(names) > _DEEPEST_HOME:
                raise StreamkitError("The home folder on the cluster cannot be found. Give absolute paths.")
        return "/" + "/".join(names)

    def _exists(self, path: str) -> bool:
        local = self.on_this_machine(path)
        return os.path.lexists(local) if local else bool(self._stat(literal(path)))

    def _status(self, pattern: str) -> Status:
        if not (found := self._stat(pattern)):
            raise StreamkitError(f"{pattern} is no longer on the cluster.")
        return found[0]

    def _stat(self, *patterns: str, options: Sequence[str] = ()) -> list[Status]:
        """Return all that the patterns match. The list is empty only if Hadoop says that nothing is there."""
        code, output, log = self._call("-stat", *options, STAT_FORMAT, *patterns)
        if not _only_absent(log):
            _check(code, log)
        found = statuses(output)
        if not found and f"`{patterns[0]}{_ABSENT}" not in log:
            raise not_understood("-stat", output)
        return found

    def run(self, *arguments: str, stdin: bytes = b"") -> str:
        """Run `hadoop fs`, which must succeed, and return its stdout."""
        code, output, log = self._call(*arguments, stdin=stdin)
        _check(code, log)
        return output


def _entry(name: str, status: Status) -> Entry:
    return Entry(name, status.kind == "regular file", status.size, str(status.modified), status.kind == "directory")


def _unreadable(until: int = 0) -> NoReturn:
    raise StreamkitError("A file on the cluster cannot be read from here.")


def _check(code: int, log: str) -> None:
    if code:
        raise StreamkitError(f"`hadoop fs` failed: {_complaint(log)}")


def _only_absent(log: str) -> bool:
    complaints = re.findall(r"^-?(?:stat|get): .*", log, re.MULTILINE)
    return bool(complaints) and all(line.endswith(_ABSENT) for line in complaints)


def _complaint(log: str) -> str:
    """Return the last line that is not part of a stack trace or of the usage text."""
    own: list[str] = re.findall(r"^-?[a-z]+: .*", log, re.MULTILINE)
    lines = [line for line in log.splitlines() if line[:1].strip() and not line.startswith("Picked up ")]
    return (own or lines or ["it said nothing"])[-1]
