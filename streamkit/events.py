"""What a backend tells about a running job, and what it returns."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from streamkit.errors import StreamkitError
from streamkit.hadoop.counters import Counters, Key

Kind = Literal["map", "reduce"]
Outcome = Literal["won", "failed", "killed"]
Reason = Literal["exit", "start", "unread", "timeout", "debugger", "other"]


class Culprit(NamedTuple):
    """The record that makes a script fail."""

    path: str  # the input file, if it is known
    line: int  # in that file, or 0 for a record that a map printed
    text: str
    map_number: int | None = None  # of a map that printed it
    has_no_tab: bool = False  # as that map printed it
    unit: str = "line"  # what `line` counts, which in a table is records


class Origin(NamedTuple):
    """The place in the user's own files at which a script failed."""

    path: str
    line: int
    code: str
    error: str
    is_syntax_error: bool = False  # of that file itself, so that no attempt can succeed


class HotKey(NamedTuple):
    key: str
    records: int
    size: int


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
    stderr: str = ""  # the last 16 KiB or so
    log: str = ""  # where all of stderr is
    account: str = ""  # a file that describes the failure in full
    step: str = ""
    advice: str = ""
    replay: str = ""  # a shell command
    culprit: Culprit | None = None
    origin: Origin | None = None

    @property
    def is_certain(self) -> bool:
        """Whether the script fails through no one record's fault, so that running it again is of no use."""
        has_too_many_folders = "output_by: too many folders." in self.stderr  # as job/by_value.py says it
        return has_too_many_folders or bool(self.origin and self.origin.is_syntax_error)


class JobFailed(StreamkitError):
    def __init__(self, failure: Failure, attempts: int) -> None:
        super().__init__(f"The {failure.role} `{failure.command}` failed.")
        self.failure = failure
        self.attempts = attempts
        self.verbose = False  # whether its explanation has ids, byte ranges and the whole traceback

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of the runner's frames, which say nothing about the script's fault."""
        return f"JobFailed: {self}".split("\n")


@dataclass
class Phase:
    """The maps or the reduces of one step. `done` may be called from any thread."""

    kind: Kind
    tasks: int
    total: int
    done: Callable[[], int]
    status: Callable[[], str]  # the latest that a script reported
    in_bytes: bool = True  # whether `total` and `done` are bytes rather than percent


class AttemptRecord(NamedTuple):
    id: str
    kind: Kind
    number: int  # of its task
    worker: int
    started: float
    ended: float
    outcome: Outcome
    size: int  # bytes of input
    counters: Counters
    hot_keys: list[HotKey]
    log: str
    failure: Failure | None


class Sample(NamedTuple):
    """One record, as a trace shows it."""

    task_number: int
    task: str  # such as "map 3, words.txt"
    key: str | None  # None for a line of the input
    rest: str  # the separator and the value

    def __str__(self) -> str:
        return (self.key or "") + self.rest


@dataclass
class PhaseTrace:
    """The records at one phase of a step, such as its map output."""

    name: str
    records: int = 0
    size: int = 0
    first: list[Sample] = field(default_factory=list)
    records_of_key: int = 0  # that have the key which is being traced
    of_key: list[Sample] = field(default_factory=list)


class StepShape(NamedTuple):
    """A step's place in its job."""

    name: str
    inputs: Sequence[str] = ("$input",)
    side: Sequence[str] = ()
    until: Key | None = None  # the counter that ends its loop


@dataclass
class StepResult:
    """What one run of a step did. It is filled in while the step runs."""

    name: str
    seconds: float = 0
    counters: Counters = field(default_factory=Counters)
    attempts: list[AttemptRecord] = field(default_factory=list, repr=False)  # known only on this machine
    phases: list[PhaseTrace] = field(default_factory=list)  # only if it was traced
    is_in_portions: bool = False  # whether each reduce task had a portion of a partition

    @property
    def step(self) -> str:
        """The name without the round. The sampling for a total order belongs to no step."""
        return "" if self.name.endswith(", sampling") else self.name.partition(", round ")[0]

    @property
    def reducers(self) -> list[AttemptRecord]:
        won = (attempt for attempt in self.attempts if attempt.kind == "reduce" and attempt.outcome == "won")
        return sorted(won, key=lambda attempt: attempt.number)


class Listener:
    """Is told what happens while a job runs, from any thread. This base class ignores everything."""

    wants_hot_keys = False

    def job_started(self, steps: Sequence[StepShape]) -> None: ...

    def step_started(self, result: StepResult) -> None: ...

    def attempt_failed(self, failure: Failure) -> None:
        """An attempt has failed, but the job goes on."""

    def note(self, text: str) -> None: ...

    def phase_started(self, step: str, phase: Phase) -> None: ...

    def phase_finished(self, step: str, phase: Phase) -> None: ...

    def warning(self, text: str, topic: str = "") -> None:
        """The same warning may come many times. Two are the same if they have one topic, or else one text."""

    def stderr(self, attempt: str, text: str) -> None:
        """A script wrote these lines, which are neither counters nor a status."""

    def status(self, attempt: str, text: str) -> None: ...

    def output_follows(self) -> None:
        """The job is over, and its result is about to be printed."""


# Reports something that was seen in a job's data, as `observe(kind, **facts)`. diagnose/observations.py has the words.
Observe = Callable[..., None]


class WarningKeeper(Listener):
    """Keeps the first warning of each topic."""

    def __init__(self) -> None:
        self.warnings: dict[str, str] = {}
        self._lock = threading.Lock()

    def warning(self, text: str, topic: str = "") -> None:
        with self._lock:
            is_new = (topic or text) not in self.warnings
            self.warnings.setdefault(topic or text, text)
        if is_new:
            self.show(f"warning: {text}")

    def show(self, text: str) -> None:
        """Say something that even a quiet run says."""
        self.note(text)
