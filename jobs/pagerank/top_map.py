#!/usr/bin/env python3
"""Print `name<TAB>rank`, scaled to add up to 1, as plain decimals that Hadoop can sort."""

import os

from streamkit.task import run_mapper


def mapper(lines):
    nodes = max(int(os.environ["NODES"]), 1)
    for line in lines:
        name, rank, *_ = line.split("\t")
        yield name, f"{float(rank) / nodes:.12f}"


if __name__ == "__main__":
    run_mapper(mapper)
