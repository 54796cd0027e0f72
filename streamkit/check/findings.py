"""The report of a check, as data and in words."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import zip_longest
from typing import Any

from streamkit.report.text import plural, printable

# Each liberty has what a faulty step depends on, and the runs that are compared.
LIBERTIES = {
    "rerun": ("chance", "the same run again, with other hash seeds"),
    "environment": ("the environment", "a bare environment with the C locale"),
    "values": ("the order of values", "a key's values forwards, backwards and shuffled"),
    "splits": ("the splits", "one split, many small ones and an empty one"),
    "reducers": ("the number of reducers", "one reducer, several, and one that gets no input"),
    "last_key": ("which key comes last", "a group as the reducer's last, and followed by another"),
    "pipe": ("being run in a pipe", "`cat | mapper | sort | reducer`, and Hadoop's way"),
    "combiner": ("the combiner", "the combiner run 0, 1 and 2 times, on different groupings"),
    "per_key": ("which groups a reducer sees together", "a partition cut between groups, as `per_key` allows"),
}
_MOST_LINES = 8
_COLUMN = 44


@dataclass
class Side:
    """One of the two runs that disagree."""

    label: str
    lines: list[str]
    failure: str | None


@dataclass
class Finding:
    step: str
    liberty: str
    fault: str
    cause: str
    fix: str
    input: dict[str, list[str]]  # the lines that still show it, by file name
    one: Side
    other: Side
    reproduce: str


@dataclass
class Tried:
    step: str
    lines: int | None  # how many the sample had; None if the input is not text and was used whole
    liberties: list[str]
    runs: int
    suggestions: list[str]  # lines for job.toml that would let the step use all cores
    unchecked: str | None = None  # why the runs could show nothing


@dataclass
class Report:
    job: str
    seed: int
    tried: list[Tried] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    seconds: float = 0
    warnings: list[str] = field(default_factory=list)

    @property
    def unchecked(self) -> list[str]:
        """The steps that had too little data to show anything, or printed nothing."""
        return [tried.step for tried in self.tried if tried.unchecked]

    @property
    def sound(self) -> bool:
        """Whether every step was checked, and every variation gave the same result. That is not a proof."""
        return not self.findings and not self.unchecked

    @property
    def exit_code(self) -> int:
        return 1 if self.findings else 3 if self.unchecked else 0

    def as_json(self) -> dict[str, Any]:
        return {"sound": self.sound, "unchecked": self.unchecked} | asdict(self)

    def __repr__(self) -> str:
        return str(self)

    def __str__(self) -> str:
        lines = [f"warning: {text}" for text in self.warnings]
        lines += [line for finding in self.findings for line in _finding(finding)]
        for tried in self.tried:
            size = "the whole input" if tried.lines is None else plural(tried.lines, "line")
            varied = ", ".join(tried.liberties) or "nothing"
            lines.append(f"{tried.step}: {plural(tried.runs, 'run')} on {size}, varying {varied}")
        lines += [f"Step {each.step} was not checked: {each.unchecked}." for each in self.tried if each.unchecked]
        used = {liberty for tried in self.tried for liberty in tried.liberties}
        if self.sound:
            lines += [f"  {name}: {runs}" for name, (_, runs) in LIBERTIES.items() if name in used]
            for tried in (tried for tried in self.tried if tried.suggestions):
                lines.append(f"To let step {tried.step} use all cores, add to job.toml what held on this sample:")
                lines += [f"  {line}" for line in tried.suggestions]
            lines.append(f"No difference found in {self.seconds:.1f} s. That holds for these runs, and is not a proof.")
        elif not self.findings:
            lines.append("Not checked. Give input in which keys repeat, and for which every step prints something.")
        else:
            lines.append(f"{plural(len(self.findings), 'finding')} in {self.seconds:.1f} s.")
        return printable("\n".join(lines))


def _finding(finding: Finding) -> Iterator[str]:
    verdict = "fails" if finding.fault == "fails" else f"depends on {LIBERTIES[finding.liberty][0]}"
    yield f"Step {finding.step} {verdict}."
    yield f"  cause   {finding.cause}"
    yield f"  fix     {finding.fix}"
    for name, lines in finding.input.items():
        yield f"  input   {name}"
        yield from (f"    {line[:200]}" for line in _few(lines))
    left, right = _column(finding.one, finding.other), _column(finding.other, finding.one)
    width = min(max(map(len, left)), _COLUMN)
    if finding.fault == "fails":  # There is only one run to show.
        right, width = [], 400
    for one, other in zip_longest(left, right, fillvalue=""):
        yield f"  {one[:width]:{width}} | {other[: 2 * _COLUMN]}".rstrip(" |")
    yield f"  again   {finding.reproduce}\n"


def _column(side: Side, other: Side) -> list[str]:
    """Return one side's label and output. A long output is cut to the lines that the other side lacks."""
    lines = side.lines
    if len(lines) > _MOST_LINES:
        shared = set(other.lines)
        lines = [line for line in lines if line not in shared] or lines
    body = side.failure.splitlines() if side.failure else _few(lines) or ["(nothing)"]
    return [f"{side.label}:", *(f"  {printable(line).expandtabs(4)}" for line in body)]


def _few(lines: list[str]) -> list[str]:
    return [*lines[:_MOST_LINES], f"and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else lines
