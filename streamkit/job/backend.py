"""What the step logic needs from the place where a job runs."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from streamkit.job.events import Listener, StepResult


class Listed(NamedTuple):
    path: str
    size: int
    changed: str  # differs if the file was modified


class Backend(Protocol):
    def list_files(self, patterns: Sequence[str]) -> list[Listed]:
        """The files that a job with those inputs would read."""

    def run(self, name: str, arguments: Sequence[str], listener: Listener) -> StepResult:
        """Run one Hadoop Streaming command line. Several threads may do so at once."""

    def uri(self, path: str) -> str:
        """An output as -files must name it."""

    def remove(self, path: str) -> None:
        """Remove an output that this run made."""

    def cancel(self) -> None:
        """Make every running and later `run` end soon."""
