"""The runner's own settings. They are properties, so that the same command line still runs on Hadoop."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from streamkit.errors import UsageError, did_you_mean
from streamkit.job.conf import Conf
from streamkit.local import machine
from streamkit.units import MIB, format_size, parse_size

_NAMES = [
    f"streamkit.{name}"
    for name in ("memory", "workers", "scratch", "max.record", "group", "overwrite", "logs", "bisect", "report")
]
_SMALLEST_BUDGET = MIB
_MEMORY_PER_WORKER = 8 * MIB
_FILES_PER_WORKER = 12
_FILES_OF_THE_RUNNER = 16
_LARGEST_RECORD = 512 * MIB  # offsets within a batch have 32 bits


class Settings(NamedTuple):
    memory: int
    workers: int
    slots: int  # the most attempts at once: more than the workers only if those were left to the runner
    scratch: str | None  # the folder to work in; None is the system's
    max_record: int
    logs: str | None = None  # the folder for stderr and replays; None is in the user's cache

    @classmethod
    def read(cls, conf: Conf) -> "Settings":
        for name, _ in conf.items():
            if name.startswith("streamkit.") and name not in _NAMES:
                raise UsageError(f"There is no setting {name}." + did_you_mean(name, _NAMES))
        memory = _size(conf, "streamkit.memory", machine.usable_memory() // 4)
        if memory < _SMALLEST_BUDGET:
            raise UsageError(f"A memory budget of {format_size(memory)} is too small. Give a unit, as in 256M.")
        max_record = _size(conf, "streamkit.max.record", 256 * MIB)
        if not 0 < max_record <= _LARGEST_RECORD:
            raise UsageError(f"streamkit.max.record must be from 1 byte to {format_size(_LARGEST_RECORD)}.")
        workers = conf.get_int("streamkit.workers", min(machine.usable_cores(), max(memory // _MEMORY_PER_WORKER, 1)))
        if workers < 1:
            raise UsageError(f"The number of workers must be at least 1, not {workers}.")
        slots = min(workers if "streamkit.workers" in conf else workers * 3 // 2, _most_slots(memory))
        return cls(
            memory, min(workers, slots), slots, conf.get("streamkit.scratch"), max_record, conf.get("streamkit.logs")
        )


def refuse_report_over(conf: Conf, paths: Iterable[str]) -> None:
    """The report must not replace a file that the job reads, under any of its names or as stdin."""
    report = conf.get("streamkit.report")
    if report and os.path.isfile(report):
        status = os.stat(report)
        for path in (*paths, "/dev/stdin"):
            with suppress(OSError):
                if os.path.samestat(os.stat(path), status):
                    raise UsageError(f"The report would replace {report}, which the job reads. Name another file.")


def _size(conf: Conf, name: str, default: int) -> int:
    return parse_size(conf.get(name, str(default)), name)


def _most_slots(memory: int) -> int:
    limit, needed = machine.open_file_limit(), _FILES_OF_THE_RUNNER + _FILES_PER_WORKER
    if limit < needed:
        raise UsageError(f"Only {limit} files may be open at once, and a job needs {needed}. Run `ulimit -n 256`.")
    return min((limit - _FILES_OF_THE_RUNNER) // _FILES_PER_WORKER, memory // (MIB // 4))
