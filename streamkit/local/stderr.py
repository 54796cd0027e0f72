"""What a script says on stderr: counters, status, and everything else."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from streamkit.errors import DataError
from streamkit.job.conf import Conf, java_trim
from streamkit.job.counters import Counters
from streamkit.shuffle.java_text import java_decode
from streamkit.units import KIB

_LONGEST_LINE = 64 * KIB
_LONG = re.compile(r"[+-]?\d{1,40}")


class CounterLimits(NamedTuple):
    """Hadoop's own counters take some of the room."""

    counters: int
    groups: int

    @classmethod
    def read(cls, conf: Conf, has_reducers: bool) -> "CounterLimits":
        counters = conf.get_int("mapreduce.job.counters.max", 120) - (8 if has_reducers else 2)
        return cls(counters, conf.get_int("mapreduce.job.counters.groups.max", 50) - (3 if has_reducers else 2))

    def check(self, counters: Counters) -> None:
        keys = counters.script_keys()
        if len(keys) > self.counters or len({group for group, _ in keys}) > self.groups:
            raise DataError(
                f"The scripts use more than the {self.counters} counters in {self.groups} groups that Hadoop "
                f"allows, such as {','.join(keys[-1])}. Print counts that depend on the data as records."
            )


class StderrReader:
    def __init__(
        self,
        prefix: bytes,
        counters: Counters,
        limits: CounterLimits,
        on_text: Callable[[bytes], None],
        on_status: Callable[[str], None],
        on_malformed: Callable[[str], None],
    ) -> None:
        self._prefix = prefix
        self._counters = counters
        self._limits = limits
        self._on_text = on_text
        self._on_status = on_status
        self._on_malformed = on_malformed
        self._partial = b""

    def feed(self, chunk: bytes) -> None:
        """An empty chunk ends the stream."""
        data = self._partial + chunk
        end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
        if not chunk or len(data) - end > _LONGEST_LINE:
            end = len(data)
        data, self._partial = data[:end], data[end:]
        if self._prefix in data:
            data = self._take_reports(data)
        if data:
            self._on_text(data)

    def _take_reports(self, data: bytes) -> bytes:
        """Returns the other lines. A script that counts every record repeats a few lines, so each is read once."""
        lines = data.splitlines()
        tally = Counter(lines)
        reports = [line for line in tally if line.startswith(self._prefix)]
        status_prefix = self._prefix + b"status:"
        if any(line.startswith(status_prefix) for line in reports):
            status = next(line for line in reversed(lines) if line.startswith(status_prefix))
            self._on_status(java_trim(java_decode(status[len(status_prefix) :]))[:512])
        for line in reports:
            if not line.startswith(status_prefix) and not self._count(line[len(self._prefix) :], tally[line]):
                self._on_malformed(java_decode(line[:200]))
        self._limits.check(self._counters)
        if len(reports) == len(tally):
            return b""
        return b"".join([line + b"\n" for line in lines if not line.startswith(self._prefix)])

    def _count(self, report: bytes, times: int) -> bool:
        kind, _, text = java_decode(report).partition(":")
        columns = java_trim(text).rstrip(",").split(",")
        if kind != "counter" or len(columns) != 3 or not _LONG.fullmatch(columns[2]):
            return False
        group, name, amount = columns[0], columns[1], int(columns[2])
        if not -(2**63) <= amount < 2**63:
            return False
        self._counters.add((_shortened(group, 128), _shortened(name, 64)), amount * times)
        return True


def _shortened(name: str, limit: int) -> str:
    return name[: limit - 1] if len(name) > limit else name
