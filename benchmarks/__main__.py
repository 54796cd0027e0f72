"""Prints a table row for each of streamkit's commands, with ratios to the peers timed beside it."""

import re
import sys
from collections.abc import Iterator

from benchmarks import cores, formats, many_tasks, scripts_at_work, sorting, storage, tables
from benchmarks.harness import CORES, Workload, measure


def rows(workload: Workload) -> Iterator[str]:
    timings = measure(workload)
    for interface in filter(timings.__contains__, workload.ours):
        seconds, peak, _ = timings[interface]
        peers = ", ".join(
            f"{name} {timings[name].seconds:.2f} s (**{timings[name].seconds / seconds:.1f}x**)"
            if name in timings
            else f"{name} not installed"
            for name in workload.peers
        )
        floor = timings.get("floor")
        above_floor = f"{floor.seconds:.2f} s ({seconds / floor.seconds:.2f}x)" if floor else ""
        yield f"| {workload.name} | {interface} | {seconds:.2f} | {peak:.0f} | {peers} | {above_floor} |"


# These are the rows of docs/benchmarks.md.
HEADLINES = (
    *("tutorial scripts, 100 MB, 2", "the bundled job", "Small: 100 lines", "grep over"),
    *("1,000 files", "imports numpy", "500 MB of 100-byte", "of clicks", "already sorted", "500 MB in 256 MB"),
    *("Avro records with a map", "^Env", "^Table"),
)

pattern = "|".join(HEADLINES if sys.argv[1:] == ["--headlines"] else sys.argv[1:])
print(f"On {CORES} cores. A ratio is the peer's time over streamkit's, or streamkit's over the floor's.\n")
print("| Work | Through | Seconds | Peak MB | Peers | Floor |\n|---|---|---|---|---|---|")
GROUPS = (sorting, scripts_at_work, many_tasks, formats, tables, storage)
for workload in (workload for group in GROUPS for workload in group.WORKLOADS):
    if re.search(pattern, workload.name):
        print(*rows(workload), sep="\n", flush=True)
if re.search(pattern, cores.NAME):
    print("", *cores.table(), sep="\n")
