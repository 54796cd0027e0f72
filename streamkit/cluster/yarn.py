"""Fetching the logs of an application's containers with the `yarn` command."""

import os
import re
import subprocess
import time
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from streamkit.cluster.client import Client, conf_variables, is_conf_folder
from streamkit.env.variables import outer_environment
from streamkit.hadoop.conf_file import write_file
from streamkit.storage.links import plain_folder

_AGGREGATION_SECONDS = 60
_KEPT_LINES = 400


@dataclass
class ContainerLogs:
    container: str = ""
    attempt: str = ""
    split: str = ""  # the line of the syslog that names the input split
    stderr: deque[str] = field(default_factory=lambda: deque(maxlen=_KEPT_LINES))
    syslog: deque[str] = field(default_factory=lambda: deque(maxlen=_KEPT_LINES))


@contextmanager
def configured(client: Client, properties: dict[str, str]) -> Iterator[Client]:
    """Yield a client that reads a copy of the configuration with the properties added, as `yarn logs` takes no -D."""
    if not properties:
        yield client
        return
    files = client.conf_files()
    if is_conf_folder(own := outer_environment().get("YARN_CONF_DIR", "")):
        files |= {file.name: file.absolute() for file in Path(own).iterdir()}
    with plain_folder() as folder:
        write_file(Path(folder, "yarn-site.xml"), properties, base=files.pop("yarn-site.xml", None))
        for name, file in files.items():
            os.symlink(file, f"{folder}/{name}")
        yield replace(client, environment=client.environment | conf_variables(folder))


def fetch_logs(client: Client, application: str) -> list[ContainerLogs]:
    """Wait for YARN to aggregate an application's logs, and return them. The list is empty if it does not."""
    deadline = time.monotonic() + _AGGREGATION_SECONDS
    while time.monotonic() < deadline:
        _, report, _ = client.call("yarn", "application", "-status", application)
        if "Log Aggregation Status : DISABLED" in report:
            return []
        if not re.search(r"Log Aggregation Status : (NOT_START|RUNNING)", report):
            break
    with client.start("yarn", "logs", "-applicationId", application, stderr=subprocess.DEVNULL) as process:
        return containers(line.decode(errors="replace") for line in process.stdout or ())


def containers(lines: Iterable[str]) -> list[ContainerLogs]:
    """Read the output of `yarn logs`, keeping the ends of the stderr and syslog of each attempt that did not finish."""
    container, kind, has_begun = "", "", False
    found: defaultdict[str, ContainerLogs] = defaultdict(ContainerLogs)
    for line in lines:
        if not kind:
            if line.startswith("LogType:"):
                kind, has_begun = line.removeprefix("LogType:").strip(), False
            elif match := re.match(r"Container: (\S+)", line):
                container = found[match[1]].container = match[1]
        elif line.startswith(f"End of LogType:{kind}"):
            kind = ""
        elif not has_begun:
            has_begun = bool(re.match(r"Log ?Contents:", line))
        elif kind == "launch_container.sh" and (match := re.search(r"YarnChild .* (attempt_\w+)", line)):
            found[container].attempt = match[1]
        elif kind == "stderr":
            found[container].stderr.append(line[:2000])
        elif kind == "syslog":
            found[container].syslog.append(line[:2000])
            # Not every site keeps the launch script, but the application master also logs each container's attempt.
            if match := re.search(r"Assigned container (\w+) to (attempt_\w+)", line):
                found[match[1]].attempt = match[2]
            elif "Processing split: " in line:
                found[container].split = line
            elif re.search(r"Task 'attempt_\w+' done", line):
                del found[container]
    return [logs for logs in found.values() if logs.container and logs.attempt]
