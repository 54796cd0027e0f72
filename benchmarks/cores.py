"""An estimate of the runner on many cores, from how long it holds the GIL on these."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.commands import streaming
from benchmarks.harness import Workload, environment, measure, prepared, run
from benchmarks.scripts_at_work import TUTORIAL
from benchmarks.sorting import CATS, key_properties

NAME = "Cores"
_TASKS = 16
_SAMPLES_A_SECOND = 500
_WORK = {
    "Words: tutorial scripts, 100 MB": ("text", TUTORIAL, ""),
    "Sort: 500 MB of 100-byte records": ("records", CATS, ""),
    "Sort: 270 MB of clicks, -k1,1 -k2,2nr": ("clicks", CATS, key_properties("-k1,1 -k2,2nr", "\t", 2)),
}


def table() -> Iterator[str]:
    if not shutil.which("py-spy", path=environment(_workload("100-lines", CATS, ""))["PATH"]):
        yield "py-spy is not installed."
        return
    start = measure(Workload(NAME, "100-lines", {"streaming": streaming(CATS)}, {}))["streaming"]
    yield f"| Work | CPU seconds | Under the GIL | Cores that the GIL allows | Estimate on {_TASKS} cores |"
    yield "|---|---|---|---|---|"
    for name, work in _WORK.items():
        workload = _workload(*work)
        cpu, held = measure(workload)["streaming"].cpu_seconds - start.cpu_seconds, _gil_seconds(workload)
        estimate = start.seconds + max(cpu / _TASKS, held)
        yield f"| {name} | {cpu:.1f} | {held:.2f} s ({held / cpu:.0%}) | {cpu / held:.0f} | {estimate:.1f} s |"


def _workload(source: str, options: str, generic: str) -> Workload:
    command = streaming(f"{options} -numReduceTasks {_TASKS}", f"{generic} -D mapreduce.job.maps={_TASKS}")
    return Workload(NAME, source, {"streaming": command}, {}, digest="cksum")


def _gil_seconds(workload: Workload) -> float:
    """After start-up."""
    variables = prepared(workload)
    # py-spy may fail to collect a child that ends first, so the job's own success is checked instead.
    spy = f"py-spy record --gil --nonblocking --rate {_SAMPLES_A_SECOND} --format raw --output stacks --"
    run(f'{spy} {workload.ours["streaming"]} || true; test -e "$OUT/_SUCCESS"', variables)
    stacks = (line.rpartition(" ") for line in Path(variables["TMP"], "stacks").read_text().splitlines())
    return sum(int(count) for stack, _, count in stacks if "_find_and_load" not in stack) / _SAMPLES_A_SECOND
