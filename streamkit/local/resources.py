"""What all the steps of one run share: workers, memory and scratch space."""

import itertools
import signal
import time
from contextlib import ExitStack, suppress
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
        with ExitStack() as cleanup:
            # A caller that ignores SIGCHLD would lose the scripts' exit codes. Only its main thread can change that.
            if signal.getsignal(signal.SIGCHLD) is signal.SIG_IGN:
                with suppress(ValueError):
                    cleanup.callback(signal.signal, signal.SIGCHLD, signal.signal(signal.SIGCHLD, signal.SIG_DFL))
            cleanup.callback(self.scratch.close)
            cleanup.callback(self.budget.close)
            self.scratch.open()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, trace: TracebackType | None) -> None:
        self.workers.is_cancelled = True
        self._cleanup.close()
