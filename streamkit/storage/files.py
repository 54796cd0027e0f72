"""What the rest of streamkit needs from a file system."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import BinaryIO, NamedTuple, Protocol


class InputFile(NamedTuple):
    path: str
    size: int
    version: str  # differs if the file was modified
    block_size: int
    # Opens the file for seeking and reading. Leaving the block raises an error if the file changed meanwhile.
    # It may be given the offset up to which the file will be read in order, and a store then fetches that far ahead.
    opened: Callable[..., AbstractContextManager[BinaryIO]]
    # Asks a store for the object's ETag. Its times count whole seconds, so `version` can miss a quick change.
    tag: Callable[[], str] | None = None

    @property
    def identity(self) -> tuple[str, int, str]:
        return self.path, self.size, self.version


class Entry(NamedTuple):
    """One name in a folder."""

    name: str
    is_file: bool  # a regular file, and so neither a folder nor a link
    size: int
    changed: str
    is_folder: bool = False  # a real one, and not a link to one


def walk(entries_in: Callable[[str], list[Entry] | None], folder: str) -> list[Entry]:
    """Return everything in a folder at any depth, named from that folder. Links are not followed."""
    found = list(entries_in(folder) or ())
    for entry in found:  # The list grows as it is read.
        if entry.is_folder:
            inside = entries_in(f"{folder}/{entry.name}") or ()
            found += [inner._replace(name=f"{entry.name}/{inner.name}") for inner in inside]
    return found


class Files(Protocol):
    """A file system. Paths are absolute and are never patterns, except in `list_inputs`.

    A method that cannot tell its answer raises an error. It never guesses that nothing is there.
    """

    def list_inputs(self, patterns: Sequence[str]) -> list[InputFile]:
        """Return the files that a job with those inputs would read."""

    def entries_in(self, path: str) -> list[Entry] | None:
        """Return everything in a folder, or None if nothing is at the path. A file gives one entry with no name."""

    def entries_under(self, folder: str) -> list[Entry]:
        """Return everything in a folder at any depth, with names such as `dt=1` and `dt=1/part-00000`."""

    def resolve(self, path: str) -> str:
        """Return the path with its symbolic links followed."""

    def on_this_machine(self, path: str) -> str | None:
        """Return the name that `os` has for the path, or None if it lies on another file system."""

    def move(self, source: str, target: str) -> bool:
        """Rename, making parent folders, unless the target exists. Say whether it did."""

    def copy_permissions(self, source: str, target: str) -> None:
        """Give one folder the mode of another, and its group where that is allowed."""

    def remove(self, path: str) -> None: ...

    def read(self, path: str) -> bytes | None:
        """Return a file's content, or None if there is no such file."""

    def write(self, path: str, content: bytes) -> None:
        """Replace a file, making parent folders. No reader sees a part of the content."""
