#!/usr/bin/env python3
"""Send each target an equal share of a node's rank. The node is sent too, because the next round needs its links."""

from streamkit.task import run_mapper


def mapper(lines):
    for line in lines:
        name, rank, *targets = line.split("\t")
        yield (name, "node", rank, *targets)
        for target in targets:
            yield target, "share", float(rank) / len(targets)


if __name__ == "__main__":
    run_mapper(mapper)
