"""Writing a run's report as one HTML page, which has no scripts and fetches nothing."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from streamkit.events import AttemptRecord, StepResult
from streamkit.hadoop import counters as names
from streamkit.report.failure import describe
from streamkit.report.picture import STYLE, picture
from streamkit.report.summary import skew_of
from streamkit.report.text import as_html, plural
from streamkit.report.trace import TracedStep
from streamkit.units import format_size

_MOST_FAILURES = 20
_MOST_OPEN_STEPS = 4
_STYLE = """
:root { color-scheme: light dark; --map: #3b7dd8; --reduce: #2a9d6f; --failed: #d64545; --killed: #999 }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem; margin-bottom: 0 } h2, summary { font-size: 1.15rem; font-weight: 600; margin: 1.5rem 0 .5rem }
h3 { font-size: 1rem; margin: 1rem 0 .3rem }
table { border-collapse: collapse; width: 100% } th, td { padding: .1rem .6rem .1rem 0; text-align: right }
th { border-bottom: 1px solid #8886 } td:first-child, th:first-child { text-align: left; overflow-wrap: anywhere }
td { font-variant-numeric: tabular-nums } td:has(.bar) { width: 40% }
.bar { height: .7rem; background: var(--reduce); min-width: 1px }
.lane { display: flex; gap: .6rem; margin: 3px 0 } .lane > span { width: 5rem; flex: none }
.track { position: relative; flex: 1; height: 1.4rem; background: #8882 }
.track i { position: absolute; height: 100%; min-width: 2px; box-sizing: border-box; border-right: 1px solid Canvas }
.axis { flex: 1; display: flex; justify-content: space-between; font-size: .8rem; opacity: .7 }
.key i { display: inline-block; width: .8rem; height: .8rem; margin: 0 .3rem 0 1rem }
.map { background: var(--map) } .reduce { background: var(--reduce) }
.failed { background: var(--failed) } .killed { background: var(--killed) }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(24rem, 1fr)); gap: 0 2.5rem }
pre { border-left: 3px solid var(--failed); background: #8881; padding: .6rem }
pre { white-space: pre-wrap; overflow-wrap: anywhere }
"""


def write_page(
    path: str,
    title: str,
    steps: Sequence[StepResult],
    traced: Sequence[TracedStep],
    warnings: Iterable[str],
    error: str | None,
) -> None:
    attempts = [(step, attempt) for step in steps for attempt in step.attempts]
    failures = [attempt.failure for _, attempt in attempts if attempt.failure]
    body = [
        f"<h1>{as_html(title)}</h1>",
        f"<p>{'Failed' if error else 'Succeeded'}: {plural(len(attempts), 'attempt')}, {len(failures)} failed.</p>",
        *([f"<pre>{as_html(error)}</pre>"] if error else []),
        *(f"<p>Warning: {as_html(warning)}</p>" for warning in warnings),
        *(picture(traced, bool(error)) if traced else []),
        *(_timeline(attempts) if attempts else []),
        *(part for step in steps for part in _step(step, len(steps) <= _MOST_OPEN_STEPS)),
        *(["<h2>Failed attempts</h2>"] if failures else []),
        *(f"<pre>{as_html(describe(failure, verbose=True))}</pre>" for failure in failures[:_MOST_FAILURES]),
    ]
    head = (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
        f"<title>{as_html(title)}</title><style>{_STYLE}{STYLE}</style>"
    )
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("\n".join([head, *body, "</html>\n"]), "utf-8")


def _timeline(attempts: list[tuple[StepResult, AttemptRecord]]) -> Iterator[str]:
    start = min(attempt.started for _, attempt in attempts)
    span = max(max(attempt.ended for _, attempt in attempts) - start, 0.001)
    yield "<h2>Attempts</h2>"
    for worker in sorted({attempt.worker for _, attempt in attempts}):
        yield f'<div class="lane"><span>worker {worker + 1}</span><div class="track">'
        for step, attempt in (pair for pair in attempts if pair[1].worker == worker):
            seconds = attempt.ended - attempt.started
            place = f"left:{(attempt.started - start) / span:.3%};width:{seconds / span:.3%}"
            title = as_html(f"{step.name}: {attempt.id}, {attempt.outcome}, {seconds:.2f} s")
            colour = attempt.kind if attempt.outcome == "won" else attempt.outcome
            yield f'<i class="{colour}" style="{place}" title="{title}"></i>'
        yield "</div></div>"
    ticks = "".join(f"<span>{span * quarter / 4:.2f} s</span>" for quarter in range(5))
    yield f'<div class="lane"><span></span><div class="axis">{ticks}</div></div>'
    yield '<p class="key">' + "".join(f'<i class="{k}"></i>{k}' for k in ("map", "reduce", "failed", "killed")) + "</p>"


def _step(step: StepResult, is_open: bool) -> Iterator[str]:
    yield f"<details{' open' if is_open else ''}><summary>{as_html(step.name)}</summary>"
    if skew := skew_of(step):
        yield f"<p>{as_html(skew)}</p>"
    yield '<div class="columns"><div>'
    if reducers := step.reducers:
        loads = [(str(a.number), a.counters[names.REDUCE_INPUT_RECORDS], a.size) for a in reducers]
        if step.is_in_portions:
            yield "<p>Under <code>per_key</code>, the partitions were cut into portions that ran side by side.</p>"
        yield from _sizes("Portion" if step.is_in_portions else "Reducer", loads)
        hottest = sorted((key for attempt in reducers for key in attempt.hot_keys), key=lambda key: -key.size)
        yield from _sizes("Hottest key", hottest[:10])
    yield "</div><div><h3>Counters</h3><table>"
    for (group, name), value in step.counters.items():
        label = name if group == names.FRAMEWORK else f"{group.strip()}: {name}"
        yield f"<tr><td>{as_html(label)}<td>{value:,}"
    yield "</table></div></div></details>"


def _sizes(heading: str, rows: Sequence[tuple[str, int, int]]) -> Iterator[str]:
    largest = max((size for _, _, size in rows), default=0) or 1
    yield f"<h3>{heading}s</h3><table><tr><th>{heading.split()[-1].capitalize()}<th>Records<th>Bytes<th>"
    for name, records, size in rows:
        bar = f'<div class="bar" style="width:{size / largest:.1%}"></div>'
        yield f"<tr><td>{as_html(name)}<td>{records:,}<td>{format_size(size)}<td>{bar}"
    yield "</table>"
