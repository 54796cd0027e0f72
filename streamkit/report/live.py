"""Progress bars, for a terminal."""

import time
from collections.abc import Iterator

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from streamkit.events import Phase
from streamkit.report.terminal import PlainReporter
from streamkit.report.text import plural, printable
from streamkit.units import format_size


class LiveReporter(PlainReporter):
    def __init__(self, verbose: bool) -> None:
        super().__init__(verbose)
        self._phases: dict[str, tuple[Phase, float]] = {}
        self._console = Console(stderr=True)
        self._live = Live(
            console=self._console,
            get_renderable=self._table,
            transient=True,
            refresh_per_second=5,
            redirect_stdout=False,
        )

    def note(self, text: str) -> None:
        self._console.print(Text(printable(text)), soft_wrap=True)

    def phase_started(self, step: str, phase: Phase) -> None:
        self._phases[step] = phase, time.monotonic()
        self._live.start()

    def phase_finished(self, step: str, phase: Phase) -> None:
        super().phase_finished(step, phase)
        del self._phases[step]

    def output_follows(self) -> None:
        self.close()

    def close(self) -> None:
        self._live.stop()

    def _table(self) -> Table:
        table = Table.grid(padding=(0, 2))
        for step, (phase, started) in list(self._phases.items()):
            table.add_row(*_row(step, phase, time.monotonic() - started))
        return table


def _row(step: str, phase: Phase, seconds: float) -> Iterator[Text | ProgressBar]:
    done, total = min(phase.done(), phase.total), max(phase.total, 1)
    rate = done / max(seconds, 0.001)
    left = round((total - done) / rate) if done else None
    yield Text(f"{printable(step)}: {plural(phase.tasks, phase.kind)}", no_wrap=True)
    yield ProgressBar(total, done, width=24)
    speed = f"  {format_size(rate)}/s" if phase.in_bytes else ""
    time_left = "" if left is None else f"  {left // 60}:{left % 60:02d} left"
    yield Text(f"{done / total:4.0%}{speed}{time_left}", no_wrap=True)
    yield Text(printable(phase.status())[:40], style="dim", no_wrap=True)
