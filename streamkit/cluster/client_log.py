"""What Hadoop's client prints while a job runs."""

import re
from collections import deque

from streamkit.job.counters import Counters

_KEPT_LINES = 5000


class ClientLog:
    def __init__(self) -> None:
        self.lines: deque[str] = deque(maxlen=_KEPT_LINES)
        self.job_id = ""
        self.url = ""
        self.maps = 0
        self.percent = {"map": 0, "reduce": 0}
        self.counters = Counters()
        self.failed_attempts: list[str] = []
        self._group: str | None = None  # None outside a block of counters

    @property
    def application(self) -> str | None:
        """None in local mode, and before the job has an id."""
        return self.job_id.replace("job", "application") if self.job_id and "local" not in self.job_id else None

    def add(self, line: str) -> None:
        self.lines.append(line)
        if self._group is not None and line.startswith("\t"):
            return self._add_counter(line)
        self._group = None
        if re.search(r"\bJob: Counters: \d+$", line):
            self._group, self.counters = "", Counters()
        elif match := re.search(r"(?:Submitting tokens for|Running) job: (job_\w+)", line):
            self.job_id = match[1]
        elif match := re.search(r"The url to track the job: (\S+)", line):
            self.url = match[1]
        elif match := re.search(r"number of splits:(\d+)", line):
            self.maps = int(match[1])
        elif match := re.search(r" map (\d+)% reduce (\d+)%", line):
            self.percent = {"map": int(match[1]), "reduce": int(match[2])}
        elif match := re.search(r"Task Id : (attempt_\w+), Status : FAILED", line):
            self.failed_attempts.append(match[1])

    def _add_counter(self, line: str) -> None:
        if not line.startswith("\t\t"):
            self._group = line[1:]
        elif match := re.fullmatch(r"\t\t(.*)=(-?\d+)", line):
            self.counters.add((self._group or "", match[1]), int(match[2]))

    def complaint(self) -> str:
        """Why the job did not start, or did not finish."""
        telling = [line for line in self.lines if re.search(r"ERROR|^Exception|failed with state", line)]
        return "\n".join(re.sub(r"^.*? (ERROR|INFO) \S+: ", "", line) for line in (telling or list(self.lines))[-5:])
