"""The picture that opens the HTML page: a job's steps as a diagram, and their records at each phase."""

from collections.abc import Iterator, Sequence

from streamkit.hadoop import counters as names
from streamkit.report.text import as_html, plural
from streamkit.report.trace import LEGEND, TracedStep, shown_phases, visible
from streamkit.units import format_size

STYLE = """
svg { width: 100%; max-width: 46rem; font-size: 14px } svg text { fill: CanvasText }
svg rect { fill: #8882; stroke: #888 } svg rect.step { stroke: var(--map); stroke-width: 2 }
svg path { fill: none; stroke: #888; marker-end: url(#arrow) } svg .side { stroke-dasharray: 5 3 }
svg marker path { fill: #888; marker-end: none } svg .edge { font-size: 12px; opacity: .8 }
.phases { display: grid; grid-template-columns: repeat(auto-fill, minmax(14rem, 1fr)); gap: .3rem .8rem }
.phases pre { border-color: var(--map); margin: .2rem 0; font-size: .85rem }
.rounds { display: flex; align-items: end; gap: 1px; height: 4rem }
.rounds i { flex: 1; max-width: 2rem; min-height: 1px; background: var(--map) }
"""
_WIDTH, _HEIGHT, _PITCH = 300, 30, 74  # of a box, and from one box to the next
_JOB_INPUT = "$input"


def picture(steps: Sequence[TracedStep], has_failed: bool) -> Iterator[str]:
    yield from _diagram(steps, has_failed)
    yield f"<p>{LEGEND}</p>"
    for step in steps:
        for run in step.shown:
            yield f'<h3>{as_html(run.name)}</h3><div class="phases">'
            for phase in shown_phases(run.phases):
                records = "\n".join(map(visible, phase.first))
                yield f"<div>{phase.name}: {plural(phase.records, 'record')}<pre>{as_html(records)}</pre></div>"
            yield "</div>"
        for name, values in step.counters_by_round().items():
            yield f"<h3>{as_html(name)} by round: from {values[0]:,} to {values[-1]:,}</h3>"
            top = max(*map(abs, values), 1)
            bars = (
                f'<i style="height:{abs(value) / top:.1%}" aria-label="round {number}: {value:,}"></i>'
                for number, value in enumerate(values, 1)
            )
            yield f'<div class="rounds">{"".join(bars)}</div><p>{", ".join(f"{value:,}" for value in values[:100])}</p>'


def _diagram(steps: Sequence[TracedStep], has_failed: bool) -> Iterator[str]:
    """Draw the input, each step and the output in one column. An edge that passes a box bends to the right."""
    boxes = ["input", *(_label(step) for step in steps), *([] if has_failed else ["output"])]
    rows = {_JOB_INPUT: 0} | {step.shape.name: row for row, step in enumerate(steps, 1)}
    yield f'<svg viewBox="0 0 740 {len(boxes) * _PITCH - _PITCH + _HEIGHT + 4}" role="img" aria-label="The steps">'
    yield '<marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" orient="auto">'
    yield '<path d="M0 0L8 4L0 8z"/></marker>'
    for row, label in enumerate(boxes):
        kind, top = "step" if 0 < row <= len(steps) else "data", row * _PITCH + 2
        yield f'<rect class="{kind}" x="2" y="{top}" width="{_WIDTH}" height="{_HEIGHT}" rx="6"/>'
        yield f'<text x="14" y="{top + 20}">{as_html(label[:40])}</text>'
    for row, step in enumerate(steps, 1):
        edges = [(name, "") for name in step.shape.inputs] + [(name, "side") for name in step.shape.side]
        bends = 0
        for name, kind in (edge for edge in edges if edge[0] in rows):
            amount = _written(steps[rows[name] - 1]) if rows[name] else _read(step, steps)
            bends += rows[name] < row - 1
            yield from _edge(rows[name], row, f"{kind} file: {amount}" if kind else amount, kind, bends)
    if not has_failed:
        yield from _edge(len(steps), len(steps) + 1, _written(steps[-1]), "", 0)
    yield "</svg>"


def _edge(source: int, target: int, label: str, kind: str, bends: int) -> Iterator[str]:
    start, end = source * _PITCH + 2, target * _PITCH + 2
    if target == source + 1:
        yield f'<path class="{kind}" d="M40 {start + _HEIGHT}V{end}"/>'
        yield f'<text class="edge" x="50" y="{end - 18}">{label}</text>'
    else:
        right, level = _WIDTH + 90 - 20 * (source % 4), end + 12 * bends - 2
        yield f'<path class="{kind}" d="M{_WIDTH + 2} {start + 26}H{right}V{level}H{_WIDTH + 2}"/>'
        yield f'<text class="edge" x="{right + 8}" y="{level}">{label}</text>'


def _label(step: TracedStep) -> str:
    return step.shape.name + (f", {len(step.runs)} rounds" if len(step.runs) > 1 else "")


def _amount(records: int, size: int) -> str:
    return f"{plural(records, 'record')}, {format_size(size)}"


def _written(step: TracedStep) -> str:
    counters = step.runs[-1].counters
    return _amount(counters.records_written, counters[names.BYTES_WRITTEN])


def _read(step: TracedStep, steps: Sequence[TracedStep]) -> str:
    """Return what a step read of the job's input, which is all that it read less its earlier steps' outputs."""
    counters = step.runs[0].counters
    earlier = [other.runs[-1].counters for other in steps if other.shape.name in step.shape.inputs]
    records = counters[names.MAP_INPUT_RECORDS] - sum(each.records_written for each in earlier)
    size = counters[names.BYTES_READ] - sum(each[names.BYTES_WRITTEN] for each in earlier)
    return _amount(max(records, 0), max(size, 0))
