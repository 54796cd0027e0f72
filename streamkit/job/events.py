"""What a backend tells about a running job, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from streamkit.errors import StreamkitError
from streamkit.job.counters import Counters

Kind = Literal["map", "reduce"]
Outcome = Literal["won", "failed", "killed"]
Reason = Literal["exit", "start", "unread", "timeout", "other"]


@dataclass
class Failure:
    """Why one attempt failed."""

    reason: Reason
    role: str  # mapper, combiner or reducer
    command: str
    exit_code: int = 0  # negative for a signal
    detail: str = ""
    attempt: str = ""
    source: str = ""  # the input file and byte range, or the partition
    stderr: str = ""  # its end
    log: str = ""  # where all of stderr is


class JobFailed(StreamkitError):
    def __init__(self, failure: Failure, attempts: int) -> None:
        super().__init__(f"The {failure.role} `{failure.command}` failed.")
        self.failure = failure
        self.attempts = attempts


@dataclass
class Phase:
    """The maps or the reduces of one step. `done` may be called from any thread."""

    kind: Kind
    tasks: int
    total: int  # in bytes
    done: Callable[[], int]
    status: Callable[[], str]  # the latest that a script reported


@dataclass
class StepResult:
    name: str
    output: str
    seconds: float
    counters: Counters = field(default_factory=Counters)
    step: str = ""  # `name` without the round


class Listener:
    """Hears of a job as it runs, from any thread. This one ignores everything."""

    def phase_started(self, step: str, phase: Phase) -> None: ...

    def phase_finished(self, step: str, phase: Phase) -> None: ...

    def warning(self, text: str, topic: str = "") -> None:
        """May be told many times. Warnings with one topic, or else one text, are the same warning."""

    def stderr(self, attempt: str, text: str) -> None:
        """Lines that a script wrote, other than counters and status."""

    def status(self, attempt: str, text: str) -> None: ...

    def output_follows(self) -> None:
        """The job is over, and its result is about to be printed."""
