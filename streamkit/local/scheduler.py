"""Runs the tasks of one phase on the workers, with YARN's retries, timeouts and speculation."""

import queue
import threading
import time
from bisect import insort
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from streamkit.errors import DataError
from streamkit.events import Failure, JobFailed, Kind, Outcome
from streamkit.hadoop.conf import Conf
from streamkit.process.attempt import Attempt, AttemptFailed, Killed, Task

T = TypeVar("T")

_TICK = 0.1
_GRACE = 5.0  # seconds
_MANY_ROUNDS = 16
_LEAST_STRAGGLE = 1.0  # seconds


class Policy(NamedTuple):
    attempts: int
    tolerated_percent: int
    timeout: float  # seconds of silence; 0 is for ever
    speculate: bool

    @classmethod
    def read(cls, conf: Conf, kind: Kind) -> "Policy":
        return cls(
            conf.get_int(f"mapreduce.{kind}.maxattempts", 4),
            conf.get_int(f"mapreduce.{kind}.failures.maxpercent", 0),
            max(conf.get_int("mapreduce.task.timeout", 600_000), 0) / 1000,
            conf.get_bool(f"mapreduce.{kind}.speculative", False),
        )


class Workers:
    """The slots in which attempts run, shared by all the steps of a run."""

    def __init__(self, count: int, slots: int, is_debugging: bool = False) -> None:
        self.count = count
        self.is_debugging = is_debugging
        self.is_cancelled = False
        self.free: queue.PriorityQueue[int] = queue.PriorityQueue()
        self._slots = slots
        for slot in range(slots):
            self.free.put(slot)

    def at_once(self, tasks: int) -> int:
        """Return how many tasks to run at once. Three on two cores finish sooner together than as two and then one.

        Over many rounds the last matters little, and a spare task uses the core while another starts or ends.
        """
        rounds = max(tasks // self.count, 1)
        if rounds >= _MANY_ROUNDS:
            return self._slots
        return max(min(-(-tasks // rounds), self._slots), 1)


@dataclass
class Scheduler(Generic[T]):
    job_id: str
    tasks: Sequence[Task]
    policy: Policy
    workers: Workers
    work: Callable[[Attempt], T]
    # Is told how each attempt ended, on the attempt's own thread. One attempt at each task wins.
    ended: Callable[[Attempt, Outcome, Failure | None], None] = lambda attempt, outcome, failure: None
    survived: Callable[[Failure], None] = lambda failure: None  # is told of the failures that do not end the job

    def __post_init__(self) -> None:
        if self.workers.is_debugging:
            self.policy = self.policy._replace(attempts=1, timeout=0, speculate=False)
        self._changed = threading.Condition()
        self._waiting = deque(self.tasks)
        self._running: list[Attempt] = []
        self._launched: Counter[int] = Counter()
        self._failures: Counter[int] = Counter()
        self._speculated: set[int] = set()
        self._won: set[int] = set()  # A task's result is kept only once its winner has been committed.
        self._durations: list[float] = []  # of the finished tasks, in order
        self._results: dict[int, T] = {}
        self._finished_bytes = 0
        self._error: BaseException | None = None
        self._give_up_at = float("inf")
        self.given_up: list[Task] = []

    def run(self) -> dict[int, T]:
        """Return the winners' results by task number. No attempt is left running, whatever happens."""
        count = self.workers.count if self.policy.speculate else self.workers.at_once(len(self.tasks))
        threads = [threading.Thread(target=self._serve, daemon=True) for _ in range(count)]
        try:
            for thread in threads:
                thread.start()
            self._await(threads)
        except BaseException as error:
            self._abort(error)
            self._await(threads)
            raise
        if self._error:
            raise self._error
        return self._results

    def bytes_done(self) -> int:
        return self._finished_bytes + sum(attempt.progress for attempt in list(self._running))

    def status(self) -> str:
        """Return what the youngest running attempt that has a status last reported."""
        return next((attempt.status for attempt in reversed(list(self._running)) if attempt.status), "")

    def _await(self, threads: list[threading.Thread]) -> None:
        """Supervise the threads until they end. After an abort, one that is stuck on a dead disk is left behind."""
        for thread in threads:
            while thread.is_alive() and time.monotonic() < self._give_up_at:
                thread.join(_TICK)
                self._supervise()

    def _supervise(self) -> None:
        if self.workers.is_cancelled:
            self._abort(Killed())
        if self.policy.timeout:
            for attempt in list(self._running):
                attempt.stop_if_silent(self.policy.timeout)

    def _abort(self, error: BaseException) -> None:
        with self._changed:
            self._error = self._error or error
            self._give_up_at = min(self._give_up_at, time.monotonic() + _GRACE)
            running = list(self._running)
            self._changed.notify_all()
        for attempt in running:
            attempt.stop(Killed())

    def _serve(self) -> None:
        try:
            while (task := self._next_task()) and (worker := self._take_slot()) is not None:
                try:
                    self._attempt(task, worker)
                finally:
                    self.workers.free.put(worker)
        except BaseException as error:
            self._abort(error)

    def _take_slot(self) -> int | None:
        """Wait for a free slot, or return None if the phase is aborted first. Other steps may hold them all."""
        while not self._error:
            with suppress(queue.Empty):
                return self.workers.free.get(timeout=_TICK)
        return None

    def _next_task(self) -> Task | None:
        with self._changed:
            while not self._error and len(self._results) + len(self.given_up) < len(self.tasks):
                if self._waiting:
                    return self._waiting.popleft()
                if self.policy.speculate and (task := self._straggler()):
                    self._speculated.add(task.number)
                    return task
                self._changed.wait(_TICK if self.policy.speculate else None)
        return None

    def _straggler(self) -> Task | None:
        """Return a task that has run for twice as long as the median finished one, if a slot is free."""
        if not self._durations or self.workers.free.empty():
            return None
        started_by = time.monotonic() - max(2 * self._durations[len(self._durations) // 2], _LEAST_STRAGGLE)
        slow = (attempt.task for attempt in self._running if attempt.started < started_by)
        return next((task for task in slow if task.number not in self._speculated), None)

    def _attempt(self, task: Task, worker: int) -> None:
        with self._changed:
            if self._error or task.number in self._won:
                return
            name = f"{self.job_id.replace('job', 'attempt')}_{task.kind[0]}_{task.number:06d}"
            attempt = Attempt(f"{name}_{self._launched[task.number]}", task, worker)
            self._launched[task.number] += 1
            self._running.append(attempt)
        try:
            result = self.work(attempt)
        except AttemptFailed as failed:
            self._settle_failure(attempt, failed.failure)
        except DataError as error:
            if not self.policy.tolerated_percent:
                raise
            role = "mapper" if task.kind == "map" else "reducer"
            self._settle_failure(attempt, Failure("other", role, "task", detail=str(error).rstrip(".")))
        except Killed:
            self._settle_killed(attempt)
        else:
            self._settle_success(attempt, result)

    # Commits, diagnosis and kills are slow, so they happen outside the lock.

    def _settle_killed(self, attempt: Attempt) -> None:
        self.ended(attempt, "killed", None)
        with self._changed:
            self._running.remove(attempt)

    def _settle_success(self, attempt: Attempt, result: T) -> None:
        task = attempt.task
        with self._changed:
            is_late = task.number in self._won or task in self.given_up
            self._won.add(task.number)
        if is_late:
            return self._settle_killed(attempt)
        self.ended(attempt, "won", None)
        with self._changed:
            self._running.remove(attempt)
            self._results[task.number] = result
            self._finished_bytes += task.size
            insort(self._durations, time.monotonic() - attempt.started)
            rivals = self._rivals(task)
            if self.policy.speculate or len(self._results) + len(self.given_up) == len(self.tasks):
                self._changed.notify_all()
        for rival in rivals:
            rival.stop(Killed())

    def _settle_failure(self, attempt: Attempt, failure: Failure) -> None:
        task = attempt.task
        self.ended(attempt, "failed", failure)
        with self._changed:
            self._running.remove(attempt)
            self._failures[task.number] += 1
            if task.number in self._won or self._rivals(task):
                return
            if self._failures[task.number] < self.policy.attempts and not failure.is_certain:
                self._waiting.appendleft(task)
            else:
                self.given_up.append(task)
                if 100 * len(self.given_up) > self.policy.tolerated_percent * len(self.tasks):
                    self._error = self._error or JobFailed(failure, self._failures[task.number])
            if not self._error:
                self.survived(failure)
            self._changed.notify_all()
        if self._error:
            self._abort(self._error)

    def _rivals(self, task: Task) -> list[Attempt]:
        return [attempt for attempt in self._running if attempt.task is task]
