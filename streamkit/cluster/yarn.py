"""Killing an application and fetching its logs, with the `yarn` command."""

import os
import re
import subprocess
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from streamkit.cluster.client import Client, conf_variables, is_conf_folder
from streamkit.hadoop.conf_file import write_file
from streamkit.storage.links import plain_folder

_AGGREGATION_SECONDS = 60
_KEPT_LINES = 400


class ContainerLogs(NamedTuple):
    container: str
    attempt: str
    stderr: str
    syslog: str


class Yarn:
    def __init__(self, client: Client, properties: dict[str, str]) -> None:
        """`properties` choose the cluster, where the client's configuration does not."""
        self._client = client
        self._properties = properties

    def kill(self, application: str) -> bool:
        with self._configured() as variables:
            return not self._client.call("yarn", "application", "-kill", application, variables=variables)[0]

    def logs_of(self, application: str, task: str) -> ContainerLogs | None:
        """The logs of a task's last attempt, once YARN has gathered them. None if it does not."""
        deadline = time.monotonic() + _AGGREGATION_SECONDS
        with self._configured() as variables:
            while time.monotonic() < deadline:
                _, report, _ = self._client.call("yarn", "application", "-status", application, variables=variables)
                if not re.search(r"Log Aggregation Status : (NOT_START|RUNNING)", report):
                    break
            if "Log Aggregation Status : DISABLED" in report:
                return None
            arguments = "logs", "-applicationId", application
            with self._client.start("yarn", *arguments, variables=variables, stderr=subprocess.DEVNULL) as process:
                lines = (line.decode(errors="replace") for line in process.stdout or ())
                attempts = [logs for logs in containers(lines) if logs.attempt.startswith(f"{task}_")]
        return max(attempts, key=lambda logs: int(logs.attempt.rpartition("_")[2]), default=None)

    @contextmanager
    def _configured(self) -> Iterator[dict[str, str]]:
        """`yarn logs` takes no -D, so it gets a copy of the configuration with the properties added."""
        if not self._properties:
            yield {}
            return
        files = self._client.conf_files()
        if is_conf_folder(own := os.environ.get("YARN_CONF_DIR", "")):
            files |= {file.name: file.absolute() for file in Path(own).iterdir()}
        with plain_folder() as folder:
            write_file(Path(folder, "yarn-site.xml"), self._properties, base=files.pop("yarn-site.xml", None))
            for name, file in files.items():
                os.symlink(file, f"{folder}/{name}")
            yield conf_variables(folder)


def containers(lines: Iterable[str]) -> list[ContainerLogs]:
    """Read the output of `yarn logs`, keeping the ends of the stderr and syslog of each attempt that did not finish."""
    container, kind, has_begun = "", "", False
    attempts: dict[str, str] = {}
    splits: dict[str, str] = {}
    kept: dict[str, dict[str, deque[str]]] = {}
    for line in lines:
        if kind and line.startswith(f"End of LogType:{kind}"):
            kind = ""
        elif kind and not has_begun:
            has_begun = bool(re.match(r"Log ?Contents:", line))
        elif kind:
            if kind in ("stderr", "syslog"):
                kept.setdefault(container, {}).setdefault(kind, deque(maxlen=_KEPT_LINES)).append(line[:2000])
            # Not every site keeps the launch script, but the master's log also names each container's attempt.
            if kind == "launch_container.sh" and (match := re.search(r"YarnChild .* (attempt_\w+)", line)):
                attempts[container] = match[1]
            elif kind == "syslog" and (match := re.search(r"Assigned container (\w+) to (attempt_\w+)", line)):
                attempts[match[1]] = match[2]
            elif kind == "syslog" and "Processing split: " in line:
                splits[container] = line
            elif kind == "syslog" and re.search(r"Task 'attempt_\w+' done", line):
                del kept[container]
        elif line.startswith("LogType:"):
            kind, has_begun = line.removeprefix("LogType:").strip(), False
        elif match := re.match(r"Container: (\S+)", line):
            container = match[1]
    return [
        ContainerLogs(
            name,
            attempts[name],
            "".join(logs.get("stderr", ())),
            splits.get(name, "") + "".join(logs.get("syslog", ())),
        )
        for name, logs in kept.items()
        if name in attempts
    ]
