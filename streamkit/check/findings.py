"""The faults that a check can name, and its report as data and in words."""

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
    "combiner": ("the combiner", "the combiner run 0, 1 and 2 times, on different groupings"),
    "per_key": ("which groups a reducer sees together", "a partition cut between groups, as `per_key` allows"),
}
_MOST_LINES = 8
_COLUMN = 44

# Each fault has its likely cause and its fix.
FAULTS = {
    "fails": ("The step fails even in the plainest run.", "Run it without `check`, which says more."),
    "hash-order": (
        "The result depends on the hash seed, through hash() or the order of a set.",
        "Sort a set before printing it, and use zlib.crc32 or hashlib in place of hash().",
    ),
    "random": (
        "The result differs from run to run, as with unseeded random numbers or the clock.",
        "Derive random choices from the record itself, and pass the time in with -D.",
    ),
    "locale": (
        "The result depends on the locale's encoding or collation, and a node may have the C locale.",
        "Name the encoding when reading and printing, or set LC_ALL for the job.",
    ),
    "variable": (
        "The result depends on the caller's environment variable {detail}, which a cluster does not pass on.",
        "Pass it with `env` in job.toml, -D or -cmdenv.",
    ),
    "first-value": (
        "The reducer depends on the order of a key's values, for instance by taking the first or the last.",
        "Choose by comparing the values, or order them with a secondary sort (`partition` and `sort`).",
    ),
    "join-order": (
        "The reducer depends on the order of a key's values, as a join does that expects one side first.",
        "Hold the rows until the key ends, or put that side first with a secondary sort (`partition` and `sort`).",
    ),
    "header": (
        "The mapper takes the first line it reads for a header, but each split starts a mapper of its own.",
        "Recognise the header by its content, not by its place, or write `split = false` in job.toml.",
    ),
    "mapper-state": (
        "The mapper keeps totals or other state across lines, but each split has a mapper of its own.",
        "Print partial results under one key, and add them up in a reducer.",
    ),
    "empty-split": (
        "The mapper misbehaves on a split that is empty or has nothing for it, as grep does when it finds no match.",
        "Print nothing and exit with 0 when there is nothing to print.",
    ),
    "global-result": (
        "The reducer needs to see all keys, as a global top-N or total does, but each reducer sees only its own.",
        "Use one reducer for this step (`reducers = 1` or -numReduceTasks 1), after a step that does the bulk.",
    ),
    "last-key": (
        "The reducer forgets its last key, so each reducer loses one.",
        "Print the pending result once more after the loop.",
    ),
    "empty-reducer": (
        "The reducer crashes on no input, and Hadoop starts it even when no key is its own.",
        "Print the pending result only if a line was read.",
    ),
    "split-group": (
        "The partition uses more of the key than the reducer groups by, so a group is split among reducers.",
        'Partition by the grouping fields alone: partition = "-k1,1", or KeyFieldBasedPartitioner.',
    ),
    "not-per-key": (
        "The step declares `per_key`, but its reducer carries something from one group to the next, as a total, a "
        "header or a sort of its own does.",
        "Take `per_key` out, or print each group's result from that group alone.",
    ),
    "combiner-keys": (
        "The combiner changes keys or their order, and Hadoop neither sorts nor partitions them again.",
        "Print the keys that were read, in their order, and change them in the mapper or the reducer.",
    ),
    "needs-combiner": (
        "The reducer needs the combiner to have run, but Hadoop may skip it.",
        "Have the mapper print what the combiner prints, so that the reducer reads one format.",
    ),
    "combiner-result": (
        "The combiner changes the result, as a mean or a count of lines does when it is combined again.",
        "Combine only what adds up: carry a sum and a count, and divide in the reducer.",
    ),
}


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


@dataclass
class Report:
    job: str
    seed: int
    tried: list[Tried] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    seconds: float = 0

    @property
    def sound(self) -> bool:
        """Whether every variation that was tried gave the same result. That is not a proof."""
        return not self.findings

    def as_json(self) -> dict[str, Any]:
        return {"sound": self.sound} | asdict(self)

    def __repr__(self) -> str:
        return str(self)

    def __str__(self) -> str:
        lines = [line for finding in self.findings for line in _finding(finding)]
        for tried in self.tried:
            size = "the whole input" if tried.lines is None else plural(tried.lines, "line")
            varied = ", ".join(tried.liberties) or "nothing"
            lines.append(f"{tried.step}: {plural(tried.runs, 'run')} on {size}, varying {varied}")
        used = {liberty for tried in self.tried for liberty in tried.liberties}
        if self.sound:
            lines += [f"  {name}: {runs}" for name, (_, runs) in LIBERTIES.items() if name in used]
            for tried in (tried for tried in self.tried if tried.suggestions):
                lines.append(f"To let step {tried.step} use all cores, add to job.toml what held on this sample:")
                lines += [f"  {line}" for line in tried.suggestions]
            lines.append(f"No difference found in {self.seconds:.1f} s. That holds for these runs, and is not a proof.")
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
