"""What the step logic needs from the place where a job runs."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from streamkit.job.events import Listener, StepResult


class Listed(NamedTuple):
    path: str
    size: int
    changed: str  # differs if the file was modified


class Files(Protocol):
    """A file system. Paths are absolute and are never patterns, except in `list_inputs`."""

    def list_inputs(self, patterns: Sequence[str]) -> list[Listed]:
        """The files that a job with those inputs would read."""

    def names_in(self, path: str) -> list[str] | None:
        """None if nothing is there. For a file, the one name is empty."""

    def resolve(self, path: str) -> str:
        """With symbolic links followed."""

    def move(self, source: str, target: str) -> bool:
        """Rename, making parent folders, unless the target exists. Says whether it did."""

    def remove(self, path: str) -> None: ...

    def read(self, path: str) -> bytes | None: ...

    def write(self, path: str, content: bytes) -> None: ...


class Backend(Protocol):
    @property
    def files(self) -> Files: ...

    def run(self, name: str, arguments: Sequence[str], listener: Listener) -> StepResult:
        """Run one Hadoop Streaming command line. Several threads may do so at once."""

    def cancel(self) -> None:
        """Make every running and later `run` end soon."""
