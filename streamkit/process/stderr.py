"""What a script says on stderr: counters, status, and everything else."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from streamkit.columns.java_text import java_decode
from streamkit.diagnose.observations import observer
from streamkit.errors import DataError
from streamkit.events import Listener
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.configuration import java_trim
from streamkit.hadoop.counters import Counters
from streamkit.process.attempt import Attempt
from streamkit.units import KIB

_LONGEST_LINE = 64 * KIB
_LONG = re.compile(r"[+-]?\d{1,40}")


def refuse_too_many_counters(counters: Counters, conf: Conf) -> None:
    """Apply Hadoop's limits, less the room that its own counters take."""
    most = conf.most_counters - (8 if conf.reducers else 2)
    most_groups = conf.most_counter_groups - (3 if conf.reducers else 2)
    keys = counters.script_keys()
    if len(keys) > most or len({group for group, _ in keys}) > most_groups:
        raise DataError(
            f"The scripts use more than the {most} counters in {most_groups} groups that Hadoop "
            f"allows, such as {','.join(keys[-1])}. Print counts that depend on the data as records."
        )


@dataclass
class StderrReader:
    conf: Conf
    attempt: Attempt
    listener: Listener
    keep: Callable[[Attempt, bytes], None]  # takes all that is neither a counter nor a status

    def __post_init__(self) -> None:
        self._prefix = self.conf.reporter_prefix
        self._partial = b""

    def feed(self, chunk: bytes) -> None:
        """Take the next bytes of stderr. An empty chunk ends the stream."""
        data = self._partial + chunk
        end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
        if not chunk or len(data) - end > _LONGEST_LINE:
            end = len(data)
        data, self._partial = data[:end], data[end:]
        if self._prefix in data:
            data = self._take_reports(data)
        if data:
            self.keep(self.attempt, data)
            self.listener.stderr(self.attempt.id, data.decode(errors="replace"))

    def _take_reports(self, data: bytes) -> bytes:
        """Apply the `reporter:` lines and return the others. A line that repeats is parsed only once."""
        lines = data.splitlines()
        tally = Counter(lines)
        reports = [line for line in tally if line.startswith(self._prefix)]
        status_prefix = self._prefix + b"status:"
        if any(line.startswith(status_prefix) for line in reports):
            status = next(line for line in reversed(lines) if line.startswith(status_prefix))
            self.attempt.status = java_trim(java_decode(status[len(status_prefix) :]))[:512]
            self.listener.status(self.attempt.id, self.attempt.status)
        for line in reports:
            if not line.startswith(status_prefix) and not self._count(line[len(self._prefix) :], tally[line]):
                observer(self.listener, refuses_loss=False)("malformed report", line=java_decode(line[:200]))
        refuse_too_many_counters(self.attempt.counters, self.conf)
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
        self.attempt.counters.add((_shortened(group, 128), _shortened(name, 64)), amount * times)
        return True


def _shortened(name: str, limit: int) -> str:
    return name[: limit - 1] if len(name) > limit else name
