"""Reading a job's progress, counters and failure from what Hadoop's client prints."""

import re
from collections import deque
from collections.abc import Callable, Mapping

from streamkit.cluster.yarn import ContainerLogs
from streamkit.errors import StreamkitError
from streamkit.events import Failure, Kind, Listener, Phase, Reason
from streamkit.hadoop.counters import MAP_INPUT_RECORDS, Counters
from streamkit.hadoop.wording import option

_KEPT_LINES = 5000


class ClientLog:
    """Takes the client's log line by line, and reports the job's progress to a listener."""

    def __init__(self, step: str, reducers: int, listener: Listener) -> None:
        self.lines: deque[str] = deque(maxlen=_KEPT_LINES)
        self.job_id = ""
        self.url = ""
        self._step = step
        self._reducers = reducers
        self._listener = listener
        self._maps: int | None = None
        self._percent = {"map": 0, "reduce": 0}
        self._phase: Phase | None = None
        self._has_retried = False
        self._has_succeeded = False
        self._counters = Counters()
        self._awaited: int | None = None  # how many of the counters that the client announced are still to come
        self._group = ""

    @property
    def application(self) -> str | None:
        """The YARN application's id. It is None in local mode, and before the job has an id."""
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
            if self.application:
                self._listener.note(f"{self._step}: {self.application}, tracked at {self.url}")
            self._begin_phase("map", self._maps or 0)
        elif match := re.search(r"number of splits:(\d+)", line):
            self._maps = int(match[1])
        elif match := re.search(r" map (\d+)% reduce (\d+)%", line):
            self._percent = {"map": int(match[1]), "reduce": int(match[2])}
            if self._phase and self._phase.kind == "map" and self._reducers and self._percent["map"] == 100:
                self._begin_phase("reduce", self._reducers)
        elif not self._has_retried and (match := re.search(r"Task Id : (attempt_\w+), Status : FAILED", line)):
            self._has_retried = True
            self._listener.note(f"{self._step}: {match[1]} failed, and Hadoop tries again.")

    def _begin_phase(self, kind: Kind, tasks: int) -> None:
        self.end_phase()
        self._phase = Phase(kind, tasks, 100, lambda: self._percent[kind], lambda: "", in_bytes=False)
        self._listener.phase_started(self._step, self._phase)

    def end_phase(self) -> None:
        if self._phase:
            self._listener.phase_finished(self._step, self._phase)

    def _add_counter(self, line: str) -> None:
        if not line.startswith("\t\t"):
            self._group = line[1:]
        elif self._awaited and (match := re.match(r"\t\t(.*)=(-?\d+)", line)):
            self._counters.add((self._group, match[1]), int(match[2]))
            self._awaited -= 1

    def counters(self) -> Counters:
        """Return a successful job's counters. A counter that is not among them was never reported."""
        if self._awaited != 0 or (self._maps != 0 and MAP_INPUT_RECORDS not in self._counters):
            raise StreamkitError(
                f"Hadoop's client did not report all the counters of step {self._step}, so its result cannot be "
                "trusted. Check that the job history server runs, and that no wrapper of `hadoop` filters its log or "
                f"clears _JAVA_OPTIONS. Its log ends:\n{self.complaint()}"
            )
        return self._counters

    def complaint(self) -> str:
        """Return the lines that say why the job did not start, or did not finish."""
        telling = [line for line in self.lines if re.search(r"ERROR|^Exception|failed with state", line)]
        lines = (telling or [line for line in self.lines if not line.startswith("Picked up ")])[-5:]
        text = "\n".join(re.sub(r"^.*? (ERROR|INFO) \S+: ", "", line) for line in lines)
        if "class not found" in text:
            text += f"\nGive the jar that has this class with {option('--libjars', 'JARS')}."
            text += " Avro needs avro-mapred, which Hadoop lacks."
        return text


_LOG_LINE = r"\S+ \S+ (INFO|WARN|ERROR|DEBUG) .*"
_JVM_LINES = re.compile(
    rf"^({_LOG_LINE}|(log4j:|Picked up |SLF4J|WARNING: |\tat |\t\.\.\. ).*|(Caused by: )?(java|org\.apache)\..*)?\n",
    re.M,
)
_SCRIPT_FAILED = re.compile(r"subprocess failed with code|Cannot run program|Broken pipe|Stream closed")


def find_failure(
    log: ClientLog, commands: Mapping[str, str], fetch_logs: Callable[[str], list[ContainerLogs]]
) -> Failure | None:
    """Return the failure of the task that ended the job, if one did. `commands` has the scripts' commands by role."""
    text = "".join(line + "\n" for line in log.lines)
    if not log.application:
        return _in_local_mode(text, commands)
    if not (task := re.search(r"Task failed task(_\w+)", text)):
        return None
    prefix = f"attempt{task[1]}"
    # The client prints Hadoop's diagnostics after each failed attempt, up to its next log line.
    reports = text.split(f"Task Id : {prefix}_")[1:]
    diagnostics = re.split(_LOG_LINE, reports[-1].partition("\n")[2])[0] if reports else ""
    if attempts := [logs for logs in fetch_logs(log.application) if logs.attempt.startswith(f"{prefix}_")]:
        last = max(attempts, key=lambda logs: int(logs.attempt.rpartition("_")[2]))
        failure = _read(last.attempt, "".join([diagnostics, last.split, *last.syslog]), commands)
        failure.stderr = _JVM_LINES.sub("", "".join(last.stderr))
        failure.log = f"yarn logs -applicationId {log.application} -containerId {last.container}"
    else:
        failure = _read(prefix, diagnostics, commands)
        failure.log = (
            f"YARN did not gather the logs. They are on the task's node, in {log.application} under "
            f"yarn.nodemanager.log-dirs, and linked from {log.url}"
        )
    return failure


def _in_local_mode(text: str, commands: Mapping[str, str]) -> Failure | None:
    """In local mode the tasks run inside the client, so their stderr is mixed into its log."""
    for section in text.split("Starting task: ")[1:]:
        if _SCRIPT_FAILED.search(section):
            attempt, _, rest = section.partition("\n")
            failure = _read(attempt, rest, commands)
            failure.stderr = _JVM_LINES.sub("", re.split(r".*(?:PipeMapRed failed!|task executor complete)", rest)[0])
            return failure
    return None


def _read(attempt: str, log: str, commands: Mapping[str, str]) -> Failure:
    role = "reducer" if "_r_" in attempt else "combiner" if "CombinerRunner" in log else "mapper"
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
