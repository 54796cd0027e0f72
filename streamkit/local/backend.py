"""This machine, as the step logic sees it."""

from collections.abc import Sequence
from urllib.parse import quote

from streamkit.formats.listing import list_inputs
from streamkit.job.backend import Listed
from streamkit.job.conf import Conf
from streamkit.job.events import Listener, StepResult
from streamkit.job.streaming import parse_job
from streamkit.local.reaper import remove_tree
from streamkit.local.resources import Resources
from streamkit.local.step import run_step


class LocalBackend:
    def __init__(self, resources: Resources, conf: Conf) -> None:
        self._resources = resources
        self._conf = conf

    def list_files(self, patterns: Sequence[str]) -> list[Listed]:
        return [Listed(path, size, str(modified)) for path, size, modified in list_inputs(patterns, self._conf)]

    def run(self, name: str, arguments: Sequence[str], listener: Listener) -> StepResult:
        return run_step(name, parse_job(arguments), self._resources, listener)

    def uri(self, path: str) -> str:
        return f"file://{quote(path, errors='surrogateescape')}"

    def remove(self, path: str) -> None:
        remove_tree(path)

    def cancel(self) -> None:
        self._resources.workers.is_cancelled = True
