#!/usr/bin/env python3
"""Send an equal share of each node's rank to its targets, and the node itself along."""

from streamkit.task import run_mapper


def mapper(lines):
    for line in lines:
        name, rank, *targets = line.split("\t")
        yield (name, "node", rank, *targets)
        for target in targets:
            yield target, "share", float(rank) / len(targets)


if __name__ == "__main__":
    run_mapper(mapper)
