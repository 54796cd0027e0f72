"""This machine, as the step logic sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from streamkit.job.events import Listener, StepResult
from streamkit.job.streaming import parse_job
from streamkit.local.files import LocalFiles
from streamkit.local.resources import Resources
from streamkit.local.step import run_step


@dataclass
class LocalBackend:
    resources: Resources
    files: LocalFiles
    job_folder: Path

    def run(self, name: str, arguments: Sequence[str], listener: Listener) -> StepResult:
        return run_step(name, parse_job(arguments)._replace(folder=self.job_folder), self.resources, listener)

    def may_cut(self, arguments: Sequence[str]) -> bool:
        from streamkit.local.split_trial import may_cut

        return may_cut(parse_job(arguments)._replace(folder=self.job_folder), self.resources)

    def cancel(self) -> None:
        self.resources.workers.is_cancelled = True
