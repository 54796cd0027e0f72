"""What the step logic needs from the place where a job runs."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from streamkit.job.events import Listener, StepResult


class Listed(NamedTuple):
    path: str
    size: int
    changed: str  # differs if the file was modified


class Entry(NamedTuple):
    """One name in a folder."""

    name: str
    is_file: bool  # a regular file, and so neither a folder nor a link
    size: int
    changed: str


class Files(Protocol):
    """A file system. Paths are absolute and are never patterns, except in `list_inputs`.

    A method that cannot tell its answer raises an error. It never guesses that nothing is there.
    """

    def list_inputs(self, patterns: Sequence[str]) -> list[Listed]:
        """Return the files that a job with those inputs would read."""

    def entries_in(self, path: str) -> list[Entry] | None:
        """Return everything in a folder, or None if nothing is at the path. A file gives one entry with no name."""

    def resolve(self, path: str) -> str:
        """Return the path with its symbolic links followed."""

    def on_this_machine(self, path: str) -> str | None:
        """Return the name that `os` has for the path, or None if it lies on another file system."""

    def block_size(self, path: str) -> int:
        """Return the size of the splits that Hadoop would cut this file into by default."""

    def move(self, source: str, target: str) -> bool:
        """Rename, making parent folders, unless the target exists. Say whether it did."""

    def copy_permissions(self, source: str, target: str) -> None:
        """Give one folder the mode of another, and its group where that is allowed."""

    def remove(self, path: str) -> None: ...

    def read(self, path: str) -> bytes | None:
        """Return a file's content, or None if there is no such file."""

    def write(self, path: str, content: bytes) -> None:
        """Replace a file, making parent folders. No reader sees a part of the content."""


class Backend(Protocol):
    @property
    def files(self) -> Files: ...

    def run(self, name: str, arguments: Sequence[str], listener: Listener) -> StepResult:
        """Run one Hadoop Streaming command line. Several threads may do so at once."""

    def cancel(self) -> None:
        """Make every running and later `run` end soon."""
