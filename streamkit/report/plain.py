"""A job's news as plain lines on stderr."""

import sys
import threading

from streamkit.job.events import Listener, Phase
from streamkit.report.text import plural, printable
from streamkit.units import MIB, format_size

_WORTH_A_LINE = 10 * MIB  # so that the rounds of a small loop pass in silence


class PlainReporter(Listener):
    def __init__(self, verbose: bool = False, brief: bool = False) -> None:
        self._brief = brief
        self._verbose = verbose
        self._lock = threading.Lock()
        self._warned: set[str] = set()

    def say(self, text: str) -> None:
        with self._lock:
            print(printable(text), file=sys.stderr, flush=True)

    def phase_started(self, step: str, phase: Phase) -> None:
        if phase.total >= _WORTH_A_LINE or not self._brief:
            self.say(f"{step}: {plural(phase.tasks, phase.kind)} over {format_size(phase.total)}")

    def warning(self, text: str, topic: str = "") -> None:
        with self._lock:
            is_new = (topic or text) not in self._warned
            self._warned.add(topic or text)
        if is_new:
            self.say(f"warning: {text}")

    def stderr(self, attempt: str, text: str) -> None:
        if self._verbose:
            task = attempt.split("_", 3)[3]
            self.say("\n".join(f"[{task}] {line}" for line in text.splitlines()))

    def status(self, attempt: str, text: str) -> None:
        self.stderr(attempt, f"status: {text}")

    def close(self) -> None:
        """Give the terminal back."""


def choose_reporter(verbose: bool, brief: bool = False) -> PlainReporter:
    if not sys.stderr.isatty():
        return PlainReporter(verbose, brief)
    from streamkit.report.live import LiveReporter

    return LiveReporter(verbose)
