"""What a run gives back, and how it looks at a prompt and in a notebook."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from streamkit.diagnose.observations import refuse_loss
from streamkit.errors import StreamkitError
from streamkit.events import PhaseTrace, StepResult
from streamkit.formats.as_text import text_of_parts
from streamkit.hadoop.paths import is_remote
from streamkit.report.summary import closing_remarks
from streamkit.report.text import as_html, plural, printable
from streamkit.storage.inputs import parts_of
from streamkit.units import MIB
from streamkit.workflow.driver import StepSummary

_MOST_RECORDS, _MOST_COUNTERS, _MOST_CHARACTERS = 10, 20, 200  # that are shown
_MOST_STDERR = MIB


@dataclass(repr=False)
class Result:
    output: Path | str | None  # a string if it is on a cluster or a store
    counters: dict[str, dict[str, int]]  # the scripts' own, by group and name
    steps: list[StepSummary]
    warnings: list[str]
    _kept: bytes = b""
    stderr: str = ""  # what the winning attempts' scripts wrote, if they ran on this machine
    trace: str = ""  # what --trace or --trace-key would print, if it was asked for
    rejects: str | None = None  # the folder of the records that `reject` or `skip_bad` set aside, if there are any

    @property
    def phases(self) -> dict[str, list[PhaseTrace]]:
        """Each step's phases, if the run was traced. A loop gives those of its last round."""
        return {run.step: run.phases for run in self._runs if run.phases}

    def read_bytes(self) -> bytes:
        """Return all the parts, one after another."""
        return b"".join(self._chunks())

    def lines(self) -> list[str]:
        return self.read_bytes().decode(errors="surrogateescape").split("\n")[:-1]

    def pairs(self) -> list[tuple[str, str]]:
        """Return each line cut at its first tab."""
        return [line.partition("\t")[::2] for line in self.lines()]

    def __repr__(self) -> str:
        records, remarks = self._preview()
        counters = [f"{group}, {name}: {value}" for group, name, value in self._counter_rows()]
        lines = [self._title(), *(f"  {record}" for record in records), *remarks, *counters, self.trace]
        return printable("\n".join(filter(None, lines)))

    def _repr_html_(self) -> str:
        records, remarks = self._preview()
        parts = [
            _verbatim(self._title()),
            _table(("key", "value"), [record.partition("\t")[::2] for record in records]),
            _verbatim("\n".join(remarks)),
            _table(("group", "counter", "value"), self._counter_rows()),
            _verbatim(self.trace),
        ]
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    @property
    def _runs(self) -> list[StepResult]:
        return [run for step in self.steps for run in step.runs]

    def _chunks(self) -> Iterator[bytes]:
        if isinstance(self.output, str) and not is_remote(self.output):
            raise StreamkitError(
                f"The result is on the cluster, in {self.output}. Submit with local_paths=True to read it."
            )
        return text_of_parts(parts_of(str(self.output)), refuse_loss) if self.output else iter([self._kept])

    def _title(self) -> str:
        place = f" in {self.output}" if self.output else ""
        return f"Result: {plural(self.steps[-1].counters.records_written, 'record')}{place}"

    def _preview(self) -> tuple[list[str], list[str]]:
        """Return the first records, and remarks on them and on the run. Showing a result never raises."""
        head, remarks = b"", []
        try:
            for chunk in self._chunks():
                head += chunk[:MIB]
                if len(head) >= MIB or head.count(b"\n") > _MOST_RECORDS:
                    break
        except (StreamkitError, OSError) as error:
            remarks.append(str(error))
        *first, rest = head.split(b"\n", _MOST_RECORDS)
        if rest:
            remarks.append("... and more: lines() and pairs() give them all.")
        records = [_shortened(line.decode(errors="surrogateescape")) for line in first or filter(None, [rest])]
        remarks += closing_remarks(self._runs)
        return records, remarks + [f"warning: {warning}" for warning in self.warnings]

    def _counter_rows(self) -> list[tuple[str, str, str]]:
        rows = [(group, name, f"{value:,}") for group, named in self.counters.items() for name, value in named.items()]
        hidden = len(rows) - _MOST_COUNTERS
        return rows if hidden <= 0 else [*rows[:_MOST_COUNTERS], ("...", "more in .counters", f"{hidden:,}")]


def stderr_of(steps: Sequence[StepSummary]) -> str:
    """Return the start of the winning attempts' logs: step by step, maps first, in the order of their tasks."""
    text = b""
    for run in (run for step in steps for run in step.runs):
        for attempt in sorted(run.attempts, key=lambda attempt: (attempt.kind, attempt.number)):
            if attempt.outcome == "won" and attempt.log:
                with suppress(OSError), open(attempt.log, "rb") as log:
                    text += log.read(_MOST_STDERR + 1 - len(text))
            if len(text) > _MOST_STDERR:
                rest = f"\n[The rest is in {Path(attempt.log).parent}]\n"
                return text[:_MOST_STDERR].decode(errors="replace") + rest
    return text.decode(errors="replace")


def _shortened(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}..."


def _verbatim(text: str) -> str:
    """MathJax leaves a `pre` element alone, so dollar signs in it stay as they are."""
    return text and f'<pre style="margin:0;text-align:left;background:none">{as_html(text)}</pre>'


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    head = "".join(f'<th style="text-align:left">{name}</th>' for name in heads)
    body = "".join(f"<tr>{''.join(f'<td>{_verbatim(cell)}</td>' for cell in row)}</tr>" for row in rows)
    return body and f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
