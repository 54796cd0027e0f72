"""What Hadoop's client prints while a job runs."""

import re
from collections import deque

from streamkit.errors import StreamkitError
from streamkit.job.counters import MAP_INPUT_RECORDS, Counters

_KEPT_LINES = 5000


class ClientLog:
    def __init__(self) -> None:
        self.lines: deque[str] = deque(maxlen=_KEPT_LINES)
        self.job_id = ""
        self.url = ""
        self.maps: int | None = None
        self.percent = {"map": 0, "reduce": 0}
        self.failed_attempts: list[str] = []
        self._has_succeeded = False
        self._counters = Counters()
        self._awaited: int | None = None  # how many of the job's counters are still to come, once it has said
        self._group = ""

    @property
    def application(self) -> str | None:
        """None in local mode, and before the job has an id."""
        return self.job_id.replace("job", "application") if self.job_id and "local" not in self.job_id else None

    def add(self, line: str) -> None:
        self.lines.append(line)
        if self._awaited and line.startswith("\t"):
            self._add_counter(line)
        elif f"Job {self.job_id} completed successfully" in line:
            self._has_succeeded = True
        # In local mode each task logs counters of its own, before the job ends.
        elif self._has_succeeded and (match := re.search(r"(?<!\d: )\bCounters: (\d+)", line)):
            self._awaited, self._counters = int(match[1]), Counters()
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
        elif self._awaited and (match := re.match(r"\t\t(.*)=(-?\d+)", line)):
            self._counters.add((self._group, match[1]), int(match[2]))
            self._awaited -= 1

    def counters(self, step: str) -> Counters:
        """Return a successful job's counters. A counter that is not among them was never reported."""
        if self._awaited != 0 or (self.maps != 0 and MAP_INPUT_RECORDS not in self._counters):
            raise StreamkitError(
                f"Hadoop's client did not report all the counters of step {step}, so its result cannot be trusted. "
                "Check that the job history server runs, and that no wrapper of `hadoop` filters its log or clears "
                f"_JAVA_OPTIONS. Its log ends:\n{self.complaint()}"
            )
        return self._counters

    def complaint(self) -> str:
        """Why the job did not start, or did not finish."""
        telling = [line for line in self.lines if re.search(r"ERROR|^Exception|failed with state", line)]
        lines = (telling or [line for line in self.lines if not line.startswith("Picked up ")])[-5:]
        text = "\n".join(re.sub(r"^.*? (ERROR|INFO) \S+: ", "", line) for line in lines)
        if "class not found" in text:
            text += "\nGive the jar that has this class with --libjars. Avro needs avro-mapred, which Hadoop lacks."
        return text
