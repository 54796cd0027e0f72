#!/usr/bin/env python3
"""Print `name<TAB>rank`, with the ranks scaled to add up to 1. The shuffle then sorts the nodes by rank."""

import os

from streamkit.task import run_mapper


def mapper(lines):
    node_count = max(int(os.environ["NODES"]), 1)
    for line in lines:
        name, rank, *_ = line.split("\t")
        yield name, f"{float(rank) / node_count:.12f}"  # Hadoop's numeric sort cannot read an exponent.


if __name__ == "__main__":
    run_mapper(mapper)
