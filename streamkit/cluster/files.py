"""The cluster's file system, through `hadoop fs`. Each call starts a JVM, so there are as few as can be."""

import os
import posixpath
import re
from collections.abc import Sequence
from functools import cached_property
from urllib.parse import quote

from streamkit.cluster.client import Client
from streamkit.errors import LaunchError, StreamkitError, UsageError
from streamkit.job.backend import Listed
from streamkit.job.paths import SCHEME

_ROW = re.compile(r"^([-d])[-rwxtT]{9}\+? +\S+ +\S+ +\S* +(\d+) (\d{4}-\d\d-\d\d \d\d:\d\d) (.*)$", re.MULTILINE)
_ABSENT = "No such file or directory"


def literal(path: str) -> str:
    """`hadoop fs` takes every path for a pattern, so only those that cannot be one are moved or removed."""
    if character := re.search(r"[*?\[\]{}\\,#%$]", path):
        raise UsageError(f"Hadoop would misread the {character[0]} in {path}. Choose a plainer name for the output.")
    return path


class ClusterFiles:
    def __init__(self, client: Client, recursive: bool) -> None:
        self._client = client
        self._recursive = recursive
        self._listings: dict[tuple[str, ...], list[Listed]] = {}

    @cached_property
    def is_local(self) -> bool:
        """Whether the default file system is this machine's, as it is in Hadoop's local mode."""
        return bool(re.search(r"^file:", self._fs("-df", "/"), re.MULTILINE))

    def qualified(self, path: str) -> str:
        """A path that means the same from any folder."""
        if SCHEME.match(path):
            return path
        return os.path.abspath(path) if self.is_local else posixpath.normpath(path).replace("-", "./-", path[0] == "-")

    def list_inputs(self, patterns: Sequence[str]) -> list[Listed]:
        if tuple(patterns) not in self._listings:
            code, rows, log = self._call("-ls", *["-R"] * self._recursive, *patterns)
            if code:
                advice = " Paths are the cluster's; --local-paths uploads them from this machine." * (_ABSENT in log)
                raise LaunchError(f"The input cannot be listed: {_complaint(log)}.{advice}")
            self._listings[tuple(patterns)] = [
                Listed(path, int(size), changed)
                for kind, size, changed, path in _ROW.findall(rows)
                if kind == "-" and not posixpath.basename(path).startswith(("_", "."))
            ]
        return self._listings[tuple(patterns)]

    def names_in(self, path: str) -> list[str] | None:
        code, rows, log = self._call("-ls", literal(path))
        if code and _ABSENT in log:
            return None
        _check(code, log)
        names = [posixpath.basename(listed) for *_, listed in _ROW.findall(rows)]
        return names if not names or re.search(r"^Found \d+ items", rows, re.MULTILINE) else [""]

    def resolve(self, path: str) -> str:
        if path.startswith("file:") or (self.is_local and not SCHEME.match(path)):
            return "file://" * path.startswith("file:") + os.path.realpath(SCHEME.sub("", path))
        return path if SCHEME.match(path) else posixpath.normpath(posixpath.join(self._home, path))

    def move(self, source: str, target: str) -> bool:
        if self._exists(target):
            return False
        code, _, log = self._call("-mv", literal(source), literal(target))
        if code and _ABSENT in log:
            if not self._exists(source):
                return False
            self._fs("-mkdir", "-p", posixpath.dirname(target))
            code, _, log = self._call("-mv", source, target)
        _check(code, log)
        # Had a rival made the target just now, the source would have gone inside it.
        if self._exists(inside := posixpath.join(target, posixpath.basename(source))):
            self._fs("-mv", inside, source)
            return False
        return True

    def remove(self, path: str) -> None:
        self._fs("-rm", "-r", "-f", "-skipTrash", literal(path))

    def read(self, path: str) -> bytes | None:
        code, content, _ = self._call("-cat", literal(path))
        return None if code else os.fsencode(content)

    def write(self, path: str, content: bytes) -> None:
        self._fs("-put", "-f", "-", literal(path), stdin=content)

    def upload(self, folder: str, target: str) -> None:
        self._fs("-mkdir", "-p", posixpath.dirname(literal(target)))
        self._fs("-put", f"file://{quote(folder)}", target)

    def download(self, source: str, folder: str) -> None:
        self._fs("-get", literal(source), f"file://{quote(folder)}")

    @cached_property
    def _home(self) -> str:
        """No command prints it, but -stat gives the name of each of its ancestors. Empty if it is not there."""
        names: list[str] = []
        while name := self._call("-stat", "%n", "/".join([".."] * len(names)) or ".")[1].strip():
            names.insert(0, name)
        return "/" + "/".join(names) if names else ""

    def _exists(self, path: str) -> bool:
        return not self._call("-test", "-e", literal(path))[0]

    def _fs(self, *arguments: str, stdin: bytes = b"") -> str:
        code, output, log = self._call(*arguments, stdin=stdin)
        _check(code, log)
        return output

    def _call(self, *arguments: str, stdin: bytes = b"") -> tuple[int, str, str]:
        return self._client.call("hadoop", "fs", *self._client.generic, *arguments, stdin=stdin)


def _check(code: int, log: str) -> None:
    if code:
        raise StreamkitError(f"`hadoop fs` failed: {_complaint(log)}")


def _complaint(log: str) -> str:
    """The last line that is not part of a stack trace or of the usage text."""
    own: list[str] = re.findall(r"^-?[a-z]+: .*", log, re.MULTILINE)
    return (own or [line for line in log.splitlines() if line[:1].strip()] or ["it said nothing"])[-1]
