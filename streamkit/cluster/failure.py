"""From Hadoop's logs to the failure of one script."""

import re
from collections.abc import Mapping

from streamkit.cluster.client_log import ClientLog
from streamkit.cluster.yarn import Yarn
from streamkit.job.events import Failure, Reason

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
