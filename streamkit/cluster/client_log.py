"""What Hadoop's client prints while a job runs, and the failure of a script that it shows."""

import re
from collections import deque
from collections.abc import Mapping

from streamkit.cluster.yarn import Yarn
from streamkit.errors import StreamkitError
from streamkit.events import Failure, Reason
from streamkit.hadoop.counters import MAP_INPUT_RECORDS, Counters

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


_LOG_LINE = r"\S+ \S+ (INFO|WARN|ERROR|DEBUG) .*"
_OF_THE_JVM = re.compile(
    rf"^({_LOG_LINE}|(log4j:|Picked up |SLF4J|WARNING: |\tat |\t\.\.\. ).*|(Caused by: )?(java|org\.apache)\..*)?\n",
    re.M,
)
_SCRIPT_FAILED = re.compile(r"subprocess failed with code|Cannot run program|Broken pipe|Stream closed")


def find_failure(log: ClientLog, yarn: Yarn, commands: Mapping[str, str]) -> Failure | None:
    """`commands` are by role. None if no task failed."""
    text = "".join(line + "\n" for line in log.lines)
    if not log.application:
        return _in_local_mode(text, commands)
    if not (task := re.search(r"Task failed task(_\w+)", text)):
        return None
    logs = yarn.logs_of(log.application, f"attempt{task[1]}")
    # What the client printed after each failed attempt, up to its next log line.
    reports = text.split(f"Task Id : attempt{task[1]}_")[1:]
    diagnostics = re.split(_LOG_LINE, reports[-1].partition("\n")[2])[0] if reports else ""
    failure = _read(
        logs.attempt if logs else f"attempt{task[1]}", diagnostics + (logs.syslog if logs else ""), commands
    )
    if logs:
        failure.stderr = _OF_THE_JVM.sub("", logs.stderr)
        failure.log = f"yarn logs -applicationId {log.application} -containerId {logs.container}"
    else:
        failure.log = (
            f"YARN did not gather the logs. They are on the task's node, in {log.application} under "
            f"yarn.nodemanager.log-dirs, and linked from {log.url}"
        )
    return failure


def _in_local_mode(text: str, commands: Mapping[str, str]) -> Failure | None:
    """Tasks run inside the client, and their stderr is mixed into its log."""
    for section in text.split("Starting task: ")[1:]:
        if _SCRIPT_FAILED.search(section):
            attempt, _, rest = section.partition("\n")
            failure = _read(attempt, rest, commands)
            failure.stderr = _OF_THE_JVM.sub("", re.split(r".*(?:PipeMapRed failed!|task executor complete)", rest)[0])
            return failure
    return None


def _read(attempt: str, log: str, commands: Mapping[str, str]) -> Failure:
    role = "reducer" if "_r_" in attempt else "combiner" if re.search(r"CombinerRunner", log) else "mapper"
    reason: Reason = "other"
    code, detail = 0, "Hadoop gave no reason"
    if match := re.search(r"Timed out after (\d+) secs|(running .*beyond .* memory limit)", log):
        reason, detail = "timeout" if match[1] else "other", match[1] or match[2]
    elif match := re.search(r"subprocess failed with code (\d+)", log):
        reason, code = "exit", int(match[1])
    elif match := re.search(r"Cannot run program .*error=\d+, (.*)", log):
        reason, detail = "start", match[1]
    elif re.search(r"Broken pipe|Stream closed", log):
        reason = "unread"
    elif match := re.search(r"(?:Exception running child : |Error: )(.*)", log):
        detail = match[1]
    failure = Failure(reason, role, commands.get(role, role), code, detail, attempt)
    if split := re.search(r"Processing split: (.*):(\d+)\+(\d+)", log):
        failure.source = f"{split[1]}, bytes {split[2]} to {int(split[2]) + int(split[3])}"
    elif role == "reducer":
        failure.source = f"partition {int(attempt.split('_')[4])}"
    return failure
