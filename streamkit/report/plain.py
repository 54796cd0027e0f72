"""A job's news as plain lines on stderr."""

import sys

from streamkit.job.events import Failure, Phase, StepResult, WarningKeeper
from streamkit.report.failure import describe
from streamkit.report.text import plural, printable
from streamkit.units import MIB, format_size

_WORTH_A_LINE = 10 * MIB  # so that the rounds of a small loop pass in silence


class PlainReporter(WarningKeeper):
    def __init__(self, verbose: bool = False, brief: bool = False) -> None:
        super().__init__()
        self._brief = brief
        self._verbose = verbose
        self.steps: list[StepResult] = []
        self.first_failure: Failure | None = None

    def say(self, text: str) -> None:
        with self._lock:
            print(printable(text), file=sys.stderr, flush=True)

    def note(self, text: str) -> None:
        self.say(text)

    def step_started(self, result: StepResult) -> None:
        self.steps.append(result)

    def attempt_failed(self, failure: Failure) -> None:
        if not self.first_failure:
            self.first_failure = failure
            self.say(f"An attempt failed, and the job goes on. {describe(failure)}")

    def phase_started(self, step: str, phase: Phase) -> None:
        if phase.total >= _WORTH_A_LINE or not self._brief:
            self.say(
                f"{step}: {plural(phase.tasks, phase.kind)}" + f" over {format_size(phase.total)}" * phase.in_bytes
            )

    def stderr(self, attempt: str, text: str) -> None:
        if self._verbose:
            task = attempt.split("_", 3)[3]
            self.say("\n".join(f"[{task}] {line}" for line in text.splitlines()))

    def status(self, attempt: str, text: str) -> None:
        self.stderr(attempt, f"status: {text}")

    def close(self) -> None:
        """Give the terminal back."""
