"""A check's report in words."""

from collections.abc import Iterator
from itertools import zip_longest

from streamkit.check.findings import LIBERTIES, Finding, Report, Side
from streamkit.report.text import plural, printable

_MOST_LINES = 8
_COLUMN = 44
_DEPENDS_ON = {
    "rerun": "chance",
    "environment": "the environment",
    "values": "the order of values",
    "splits": "the splits",
    "reducers": "the number of reducers",
    "combiner": "the combiner",
}


def report_text(report: Report) -> str:
    lines = [line for finding in report.findings for line in _finding(finding)]
    for tried in report.tried:
        size = "the whole input" if tried.lines is None else plural(tried.lines, "line")
        lines.append(
            f"{tried.step}: {plural(tried.runs, 'run')} on {size}, varying {', '.join(tried.liberties) or 'nothing'}"
        )
    used = {liberty for tried in report.tried for liberty in tried.liberties}
    if report.sound:
        lines += [f"  {name}: {text}" for name, text in LIBERTIES.items() if name in used]
        lines.append(f"No difference found in {report.seconds:.1f} s. That holds for these runs, and is not a proof.")
    else:
        lines.append(f"{plural(len(report.findings), 'finding')} in {report.seconds:.1f} s.")
    return printable("\n".join(lines))


def _finding(finding: Finding) -> Iterator[str]:
    yield f"Step {finding.step}" + (
        " fails." if finding.fault == "fails" else f" depends on {_DEPENDS_ON[finding.liberty]}."
    )
    yield f"  cause   {finding.cause}"
    yield f"  fix     {finding.fix}"
    for name, lines in finding.input.items():
        yield f"  input   {name}"
        yield from (f"    {line[:200]}" for line in _few(lines))
    sides = (finding.one, finding.other) if finding.other.label else (finding.one, Side("", [], None))
    left, right = (_column(side, other) for side, other in (sides, sides[::-1]))
    width = min(max(map(len, left)), _COLUMN) if finding.other.label else 400
    for one, other in zip_longest(left, right if finding.other.label else [], fillvalue=""):
        yield f"  {one[:width]:{width}} | {other[: 2 * _COLUMN]}".rstrip(" |")
    yield f"  again   {finding.reproduce}\n"


def _column(side: Side, other: Side) -> list[str]:
    """A long output is cut to the lines that the other side lacks."""
    lines = side.lines
    if len(lines) > _MOST_LINES:
        shared = set(other.lines)
        lines = [line for line in lines if line not in shared] or lines
    body = side.failure.splitlines() if side.failure else _few(lines) or ["(nothing)"]
    return [f"{side.label}:", *(f"  {printable(line).expandtabs(4)}" for line in body)]


def _few(lines: list[str]) -> list[str]:
    return lines[:_MOST_LINES] + [f"and {len(lines) - _MOST_LINES} more"] * (len(lines) > _MOST_LINES)
