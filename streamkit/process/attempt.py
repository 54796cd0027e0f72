"""One attempt at a task: its state, shared by its own threads and the scheduler."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from streamkit.columns.strings import Bytes
from streamkit.events import AttemptRecord, Failure, HotKey, Kind, Outcome
from streamkit.formats.splits import Split
from streamkit.hadoop.counters import Counters
from streamkit.units import KIB

_TAIL = 16 * KIB


class Task(NamedTuple):
    kind: Kind
    number: int
    size: int  # bytes of input
    split: Split | None = None
    portion_of: int | None = None  # the partition, if the task reduces only a portion of it

    @property
    def partition(self) -> int:
        return self.number if self.portion_of is None else self.portion_of

    def __str__(self) -> str:
        return str(self.split) if self.split else f"partition {self.partition}"


class AttemptFailed(Exception):
    """A script failed in a way that another attempt may not."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Killed(Exception):
    """The attempt was stopped from outside."""


class Running(Protocol):
    def kill(self) -> None: ...
    def activity(self) -> object: ...
    def timed_out(self, seconds: float) -> Failure: ...


class Attempt:
    def __init__(self, name: str, task: Task, worker: int) -> None:
        self.id = name
        self.task = task
        self.worker = worker
        self.counters = Counters()
        self.started = time.monotonic()
        self.progress = 0  # bytes of the task's input that have been read
        self.stderr_tail = b""
        self.stderr_size = self.stderr_logged = 0
        self.log = self.status = ""
        self.hot_keys: list[HotKey] = []
        self.tap: Callable[[str, Bytes], None] | None = None  # is shown each phase's lines, if the step is traced
        self._lock = threading.Lock()
        self._script: Running | None = None
        self._verdict: Exception | None = None
        self._last_activity: tuple[object, float] = (None, self.started)

    def again(self) -> "Attempt":
        """Return a fresh attempt with the same id, for running its script once more."""
        return Attempt(self.id, self.task, self.worker)

    def record(self, outcome: Outcome, failure: Failure | None) -> AttemptRecord:
        kind, number, size, *_ = self.task
        times = self.started, time.monotonic()
        return AttemptRecord(
            self.id, kind, number, self.worker, *times, outcome, size, self.counters, self.hot_keys, self.log, failure
        )

    def keep_stderr(self, text: bytes) -> None:
        self.stderr_size += len(text)
        self.stderr_tail = (self.stderr_tail + text[-_TAIL:])[-_TAIL:]

    def watch(self, script: Running | None) -> None:
        with self._lock:
            self._script = script
            if script and self._verdict:
                script.kill()

    def stop(self, verdict: Exception) -> None:
        with self._lock:
            self._verdict = self._verdict or verdict
            if self._script:
                self._script.kill()

    @contextmanager
    def stopped_when(self, must_stop: Callable[[], bool], verdict: Exception) -> Iterator[None]:
        """Watch the attempt from a thread of its own, for as long as the block lasts."""
        is_over = threading.Event()

        def watch() -> None:
            while not must_stop():
                if is_over.wait(0.05):
                    return
            self.stop(verdict)

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            is_over.set()

    def raise_if_stopped(self) -> None:
        if self._verdict:
            raise self._verdict

    def stop_if_silent(self, timeout: float) -> None:
        """Fail the attempt if its script has neither read nor printed for that long. Call this often."""
        now = time.monotonic()
        with self._lock:
            script = self._script
            activity = script.activity() if script else None
        if not script or activity is None or (script, activity) != self._last_activity[0]:
            self._last_activity = (script, activity), now
        elif now - self._last_activity[1] > timeout:
            self.stop(AttemptFailed(script.timed_out(timeout)))
