"""A command's arguments as files and folders, each with the name under which Hadoop would print it."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from streamkit.errors import StreamkitError, UsageError
from streamkit.fs_shell.places import Disk, Place, Remote, StandIn, Status
from streamkit.hadoop.paths import SCHEME, escape_glob, is_remote
from streamkit.storage import stand_in
from streamkit.units import MIB

MISSING = "No such file or directory"
LOCAL = "file:///"


class PathError(StreamkitError):
    def __init__(self, shown: object, problem: str) -> None:
        super().__init__(f"`{shown}': {problem}")


class Item:
    """A path in a place. Nothing need be there."""

    def __init__(self, place: Place, path: str, shown: str, parent: "Item | None" = None) -> None:
        self.place, self.path, self.shown = place, path, shown
        self.parent = parent  # This is the folder that it was found in, unless it is an argument.

    def __str__(self) -> str:
        return self.shown

    @cached_property
    def status(self) -> Status | None:
        return self.place.status(self.path)

    @cached_property
    def identity(self) -> str:
        return self.place.identity(self.path).rstrip("/")

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def uri(self) -> str:
        return self.place.prefix + self.path

    @property
    def is_folder(self) -> bool:
        return bool(self.status and self.status.is_folder)

    @property
    def found(self) -> Status:
        """The status of an item that must exist."""
        if not self.status:
            raise PathError(self, MISSING)
        return self.status

    def folder(self) -> "Item":
        path = posixpath.dirname(self.path)
        return Item(self.place, path, self.place.prefix + path)

    def child(self, name: str) -> "Item":
        shown = name if self.shown == "." else posixpath.join(self.shown, name)
        return Item(self.place, posixpath.join(self.path, name), shown, self)

    def children(self) -> list["Item"]:
        above = self.parent
        while above:
            if above.identity == self.identity:
                raise PathError(self, "Too many levels of symbolic links")
            above = above.parent
        items = []
        for name, status in sorted(self.place.children(self.path).items()):
            items.append(self.child(name))
            if status:
                items[-1].status = status
        return items

    def holds(self, other: "Item") -> bool:
        return f"{other.identity}/".startswith(f"{self.identity}/")

    def require_file(self) -> None:
        if self.found.is_folder:
            raise PathError(self, "Is a directory")

    def require_its_folder(self) -> None:
        if not self.folder().is_folder:
            raise PathError(self, f"{MISSING}: `{self.uri}'")

    def chunks(self) -> Iterator[bytes]:
        self.require_file()
        with self.place.opened(self.path, self.found.size) as file:
            while chunk := file.read(MIB):
                yield chunk


def place_of(uri: str) -> Place:
    scheme = SCHEME.match(uri)
    if scheme and scheme[0] in ("file:", "file://", "file://localhost"):
        return Disk()
    if uri.startswith("hdfs:"):
        if not stand_in.is_active():
            raise StreamkitError("hdfs:// is known only under `streamkit env`. For a real cluster, use webhdfs://.")
        return StandIn()
    if scheme and is_remote(uri):
        return Remote(scheme[0])
    if uri.startswith("file:"):
        raise StreamkitError(f"Wrong FS: {uri}, expected: {LOCAL}")
    raise StreamkitError(f'No FileSystem for scheme "{uri.partition(":")[0]}"')


def _parse(text: str, default: str) -> tuple[Place, str, str]:
    """Return an argument's place, its scheme and host as written, and its path as written."""
    if not text:
        raise UsageError("Can not create a Path from an empty string")
    if scheme := SCHEME.match(text):
        return place_of(text), scheme[0], text[scheme.end() :] or "/"
    return place_of(default), "", text


def _normal(path: str) -> str:
    return posixpath.normpath("/" + path.lstrip("/"))


def literal(text: str, default: str) -> Item:
    """Return the item that an argument names when it is not read as a pattern."""
    place, _, path = _parse(text, default)
    return Item(place, _normal(path if path.startswith("/") else f"{place.home()}/{path}"), text)


def is_pattern(text: str) -> bool:
    return bool(re.search(r"[*?\[{]", re.sub(r"\\.", "", text)))


def matches(text: str, default: str) -> list[Item]:
    """Return what a pattern matches. An argument without wildcards gives one item, even if nothing is there."""
    place, scheme, pattern = _parse(text, default)
    is_relative = not pattern.startswith("/")
    if is_pattern(pattern):
        start = escape_glob(place.home()) if is_relative else ""
        paths = place.glob(f"{start}/{pattern.lstrip('/')}")
    else:
        item = literal(re.sub(r"\\(.)", r"\1", text), default)
        if not item.status:
            return [item]
        paths = [item.path]
    if scheme:
        return [Item(place, path, (scheme if "//" in scheme else scheme + "//") + path) for path in paths]
    return [Item(place, path, posixpath.relpath(path, place.home()) if is_relative else path) for path in paths]
