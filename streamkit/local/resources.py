"""What all the steps of one run share: workers, memory and scratch space."""

import itertools
import time
from types import TracebackType
from typing import Self

from streamkit.local.logs import Logs
from streamkit.local.scheduler import Workers
from streamkit.local.scratch import Scratch
from streamkit.local.settings import Settings
from streamkit.shuffle.budget import Budget


class Resources:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.scratch = Scratch(settings.scratch)
        self.budget = Budget(settings.memory, settings.workers, settings.slots, self.scratch.path)
        self.logs = Logs(settings.logs)
        self.workers = Workers(settings.workers, settings.slots)
        self._started_ms = time.time_ns() // 1_000_000
        self._job_numbers = itertools.count(1)

    def next_job_id(self) -> str:
        return f"job_local{self._started_ms}_{next(self._job_numbers):04d}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, trace: TracebackType | None) -> None:
        self.budget.close()
        self.scratch.close()
