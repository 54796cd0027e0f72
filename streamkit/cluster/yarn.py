"""Killing an application and fetching its logs, with the `yarn` command."""

import os
import re
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from streamkit.cluster.client import Client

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
        original = Path(self._client.call("hadoop", "classpath")[1].split(":")[0].strip())
        with tempfile.TemporaryDirectory() as folder:
            for name in set(os.listdir(original)) - {"yarn-site.xml"}:
                os.symlink(original / name, f"{folder}/{name}")
            write_site(Path(folder, "yarn-site.xml"), self._properties, base=original / "yarn-site.xml")
            yield {"HADOOP_CONF_DIR": folder}


def write_site(path: Path, properties: dict[str, str], base: Path | None = None) -> None:
    root = ElementTree.parse(base).getroot() if base and base.exists() else ElementTree.Element("configuration")
    for name, value in properties.items():
        element = ElementTree.SubElement(root, "property")
        ElementTree.SubElement(element, "name").text = name
        ElementTree.SubElement(element, "value").text = value
    ElementTree.ElementTree(root).write(path, "utf-8")


def containers(lines: Iterable[str]) -> Iterator[ContainerLogs]:
    """Read the output of `yarn logs`, keeping the ends of each task's stderr and syslog."""
    container, kind, attempt = "", "", ""
    kept: dict[str, deque[str]] = {}
    split = ""

    def finished() -> Iterator[ContainerLogs]:
        if attempt:
            yield ContainerLogs(
                container, attempt, "".join(kept.get("stderr", ())), split + "".join(kept.get("syslog", ()))
            )

    for line in lines:
        if kind and line.startswith(f"End of LogType:{kind}"):
            kind = ""
        elif kind:
            if kind == "launch_container.sh" and (match := re.search(r"YarnChild .* (attempt_\w+)", line)):
                attempt = match[1]
            split = line if kind == "syslog" and "Processing split: " in line else split
            if kind in kept or line.startswith("LogContents:"):
                kept.setdefault(kind, deque(maxlen=_KEPT_LINES)).append(line.removeprefix("LogContents:\n")[:2000])
        elif line.startswith("LogType:"):
            kind = line.removeprefix("LogType:").strip()
        elif (match := re.match(r"Container: (\S+)", line)) and match[1] != container:
            yield from finished()
            container, attempt, kept, split = match[1], "", {}, ""
    yield from finished()
