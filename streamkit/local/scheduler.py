"""Runs the tasks of one phase on the workers, with YARN's retries, timeouts and speculation."""

import queue
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

from sortedcontainers import SortedList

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

    def __init__(self, count: int, slots: int) -> None:
        self.count = count
        self.is_cancelled = False
        self.free: queue.PriorityQueue[int] = queue.PriorityQueue()
        self._slots = slots
        for slot in range(slots):
            self.free.put(slot)

    def at_once(self, tasks: int) -> int:
        """Three tasks on two cores finish sooner together than as two and then one.

        Over many rounds the last matters little, and a spare task uses the core while another starts or ends.
        """
        rounds = max(tasks // self.count, 1)
        if rounds >= _MANY_ROUNDS:
            return self._slots
        return max(min(-(-tasks // rounds), self._slots), 1)


class Scheduler(Generic[T]):
    """`work` runs an attempt. `ended` then hears how it went: for one attempt at each task, "won".

    `survived` hears of the failures that do not end the job.
    """

    def __init__(
        self,
        job_id: str,
        tasks: Sequence[Task],
        policy: Policy,
        workers: Workers,
        work: Callable[[Attempt], T],
        ended: Callable[[Attempt, Outcome, Failure | None], None],
        survived: Callable[[Failure], None],
    ) -> None:
        self._job_id = job_id
        self._policy = policy
        self._workers = workers
        self._work = work
        self._ended = ended
        self._survived = survived
        self._task_count = len(tasks)
        self._changed = threading.Condition()
        self._waiting = deque(tasks)
        self._running: list[Attempt] = []
        self._launched: Counter[int] = Counter()
        self._failures: Counter[int] = Counter()
        self._speculated: set[int] = set()
        self._durations: SortedList[float] = SortedList()
        self._results: dict[int, T] = {}
        self._finished_bytes = 0
        self._error: BaseException | None = None
        self._give_up_at = float("inf")
        self.given_up: list[Task] = []

    def run(self) -> dict[int, T]:
        """Returns the winners' results by task number. No attempt is left running, whatever happens."""
        count = self._workers.count if self._policy.speculate else self._workers.at_once(self._task_count)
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

    def _await(self, threads: list[threading.Thread]) -> None:
        """A thread that is stuck, as on a dead network disk, is left behind soon after the phase is aborted."""
        for thread in threads:
            while thread.is_alive() and time.monotonic() < self._give_up_at:
                thread.join(_TICK)
                self._supervise()

    def _supervise(self) -> None:
        if self._workers.is_cancelled:
            self._abort(Killed())
        if self._policy.timeout:
            for attempt in list(self._running):
                attempt.stop_if_silent(self._policy.timeout)

    def _abort(self, error: BaseException) -> None:
        with self._changed:
            self._error = self._error or error
            self._give_up_at = min(self._give_up_at, time.monotonic() + _GRACE)
            for attempt in self._running:
                attempt.stop(Killed())
            self._changed.notify_all()

    def _serve(self) -> None:
        try:
            while (task := self._next_task()) and (worker := self._take_slot()) is not None:
                try:
                    self._attempt(task, worker)
                finally:
                    self._workers.free.put(worker)
        except BaseException as error:
            self._abort(error)

    def _take_slot(self) -> int | None:
        """Other steps may hold every slot for as long as they like, so the wait ends if this phase is aborted."""
        while not self._error:
            with suppress(queue.Empty):
                return self._workers.free.get(timeout=_TICK)
        return None

    def _next_task(self) -> Task | None:
        with self._changed:
            while not self._error and len(self._results) + len(self.given_up) < self._task_count:
                if self._waiting:
                    return self._waiting.popleft()
                if self._policy.speculate and (task := self._straggler()):
                    self._speculated.add(task.number)
                    return task
                self._changed.wait(_TICK if self._policy.speculate else None)
        return None

    def _straggler(self) -> Task | None:
        """A task that has run for twice as long as the median finished one."""
        if not self._durations or self._workers.free.empty():
            return None
        started_by = time.monotonic() - max(2 * self._durations[len(self._durations) // 2], _LEAST_STRAGGLE)
        slow = (attempt.task for attempt in self._running if attempt.started < started_by)
        return next((task for task in slow if task.number not in self._speculated), None)

    def _attempt(self, task: Task, worker: int) -> None:
        with self._changed:
            if self._error or task.number in self._results:
                return
            name = f"{self._job_id.replace('job', 'attempt')}_{task.kind[0]}_{task.number:06d}"
            attempt = Attempt(f"{name}_{self._launched[task.number]}", task, worker)
            self._launched[task.number] += 1
            self._running.append(attempt)
        try:
            result = self._work(attempt)
        except AttemptFailed as failed:
            self._settle_failure(attempt, failed.failure)
        except DataError as error:
            if not self._policy.tolerated_percent:
                raise
            role = "mapper" if task.kind == "map" else "reducer"
            self._settle_failure(attempt, Failure("other", role, "task", detail=str(error).rstrip(".")))
        except Killed:
            with self._changed:
                self._running.remove(attempt)
                self._ended(attempt, "killed", None)
        else:
            self._settle_success(attempt, result)

    def _settle_success(self, attempt: Attempt, result: T) -> None:
        task = attempt.task
        with self._changed:
            self._running.remove(attempt)
            if task.number in self._results or task in self.given_up:
                self._ended(attempt, "killed", None)
                return
            self._ended(attempt, "won", None)
            self._results[task.number] = result
            self._finished_bytes += task.size
            self._durations.add(time.monotonic() - attempt.started)
            for rival in self._rivals(task):
                rival.stop(Killed())
            self._changed.notify_all()

    def _settle_failure(self, attempt: Attempt, failure: Failure) -> None:
        task = attempt.task
        with self._changed:
            self._running.remove(attempt)
            self._ended(attempt, "failed", failure)
            self._failures[task.number] += 1
            if task.number in self._results or self._rivals(task):
                return
            if self._failures[task.number] < self._policy.attempts:
                self._waiting.appendleft(task)
            else:
                self.given_up.append(task)
                if 100 * len(self.given_up) > self._policy.tolerated_percent * self._task_count:
                    self._abort(JobFailed(failure, self._failures[task.number]))
            if not self._error:
                self._survived(failure)
            self._changed.notify_all()

    def _rivals(self, task: Task) -> list[Attempt]:
        return [attempt for attempt in self._running if attempt.task is task]
