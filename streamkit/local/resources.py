"""What all the steps of one run share: workers, memory and scratch space, and the settings that size them."""

import itertools
import math
import os
import resource
import signal
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from types import TracebackType
from typing import NamedTuple, Self

from streamkit.errors import UsageError, did_you_mean
from streamkit.hadoop.conf import PROPERTIES, Conf
from streamkit.local.logs import Logs
from streamkit.local.scheduler import Workers
from streamkit.process.debugger import Debugger, find_terminal
from streamkit.process.scratch import Scratch
from streamkit.process.starter import Starter
from streamkit.shuffle.budget import Budget
from streamkit.units import MIB, format_size, parse_size

_NAMES = [name for name in PROPERTIES if name.startswith("streamkit.")]
_SMALLEST_BUDGET = MIB
_MEMORY_PER_WORKER = 8 * MIB
_FILES_PER_WORKER = 12
_FILES_OF_THE_RUNNER = 16
_LARGEST_RECORD = 512 * MIB  # Offsets within a batch have 32 bits.
_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


class Settings(NamedTuple):
    memory: int
    workers: int
    slots: int  # the most attempts at once, which exceeds `workers` only if the user did not set that
    scratch: str | None  # the folder to work in; None is the system's
    max_record: int
    logs: str | None = None  # the folder for stderr and replays; None is in the user's cache
    warm: str = "true"
    terminal: str | None = None  # the device on which pdb opens, under --debug

    @classmethod
    def read(cls, conf: Conf) -> "Settings":
        for name, _ in conf.items():
            if name.startswith("streamkit.") and name not in _NAMES:
                raise UsageError(f"There is no setting {name}." + did_you_mean(name, _NAMES))
        memory = parse_size(conf.memory, Conf.memory) if conf.memory else usable_memory() // 4
        if memory < _SMALLEST_BUDGET:
            raise UsageError(f"A memory budget of {format_size(memory)} is too small. Give a unit, as in 256M.")
        max_record = parse_size(conf.max_record, Conf.max_record)
        if not 0 < max_record <= _LARGEST_RECORD:
            raise UsageError(f"streamkit.max.record must be from 1 byte to {format_size(_LARGEST_RECORD)}.")
        if conf.warm.lower() not in ("true", "false", "always"):
            raise UsageError(f"streamkit.warm must be true, false or always, not {conf.warm!r}.")
        workers = conf.workers if Conf.workers in conf else min(usable_cores(), max(memory // _MEMORY_PER_WORKER, 1))
        if workers < 1:
            raise UsageError(f"The number of workers must be at least 1, not {workers}.")
        slots = min(workers if Conf.workers in conf else workers * 3 // 2, _most_slots(memory))
        settings = cls(
            memory, min(workers, slots), slots, conf.scratch or None, max_record, conf.logs or None, conf.warm.lower()
        )
        return settings._replace(workers=1, slots=1, warm="false", terminal=find_terminal()) if conf.debug else settings


def refuse_report_over(conf: Conf, paths: Iterable[str]) -> None:
    """The report must not replace a file that the job reads, under any of its names or as stdin."""
    report = conf.report
    if report and os.path.isfile(report):
        status = os.stat(report)
        for path in (*paths, "/dev/stdin"):
            with suppress(OSError):
                if os.path.samestat(os.stat(path), status):
                    raise UsageError(f"The report would replace {report}, which the job reads. Name another file.")


def _most_slots(memory: int) -> int:
    limit, needed = open_file_limit(), _FILES_OF_THE_RUNNER + _FILES_PER_WORKER
    if limit < needed:
        raise UsageError(f"Only {limit} files may be open at once, and a job needs {needed}. Run `ulimit -n 256`.")
    return min((limit - _FILES_OF_THE_RUNNER) // _FILES_PER_WORKER, memory // (MIB // 4))


def usable_cores(cgroups: Path = _CGROUPS, membership: Path = _MEMBERSHIP) -> int:
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for folder in _cgroup_folders("cpu", cgroups, membership):
        quota = _numbers(folder / "cpu.max") or _numbers(folder / "cpu.cfs_quota_us", folder / "cpu.cfs_period_us")
        if len(quota) == 2 and quota[0] > 0:
            limits.append(math.ceil(quota[0] / quota[1]))
    return min(limits)


def usable_memory(cgroups: Path = _CGROUPS, membership: Path = _MEMBERSHIP) -> int:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for folder in _cgroup_folders("memory", cgroups, membership):
        limits += _numbers(folder / "memory.max") + _numbers(folder / "memory.limit_in_bytes")
    # Libraries and thread stacks take address space that is never memory.
    limits += [resource.getrlimit(kind)[0] // 2 for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return min(limit for limit in limits if limit > 0)


def open_file_limit() -> int:
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return limit if limit > 0 else 1 << 20


def _cgroup_folders(controller: str, cgroups: Path, membership: Path) -> Iterator[Path]:
    """Yield the folders of this process's cgroup and of its ancestors, in cgroups version 1 or 2."""
    with suppress(OSError):
        for line in membership.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                yield from (cgroups / controllers / folder for folder in (own, *own.parents))


def _numbers(*paths: Path) -> list[int]:
    """Return the numbers in the files, or none if a file is absent or says `max`."""
    try:
        return [int(word) for path in paths for word in path.read_text().split()]
    except (OSError, ValueError):
        return []


class Resources:
    def __init__(self, settings: Settings, steps_at_once: int = 1) -> None:
        self.settings = settings
        self.scratch = Scratch(settings.scratch)
        self.budget = Budget(settings.memory, settings.workers, settings.slots, self.scratch.path, steps_at_once)
        debugger = Debugger(settings.terminal, self.scratch.path / "debugger") if settings.terminal else None
        self.starter = Starter(self.scratch, settings.warm, debugger)
        self.logs = Logs(settings.logs)
        self.workers = Workers(settings.workers, settings.slots, is_debugging=bool(debugger))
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
            cleanup.callback(self.starter.close)
            cleanup.callback(self.budget.close)
            self.scratch.open()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, trace: TracebackType | None) -> None:
        self.workers.is_cancelled = True
        self._cleanup.close()
