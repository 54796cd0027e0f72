#!/usr/bin/env python3
"""Add up the shares that each node received, and count the nodes whose rank still moves."""

import math
import os

from nodes import BILLION, node_record

from streamkit.task import count, run_reducer


def reducer(groups):
    damping, tolerance = float(os.environ["DAMPING"]), float(os.environ["TOLERANCE"])
    from_dangling = int(os.environ["DANGLING"]) / BILLION / max(int(os.environ["NODES"]), 1)
    for name, values in groups:
        shares = [from_dangling]
        for value in values:
            kind, number, *rest = value.split("\t")
            if kind == "share":
                shares.append(float(number))
            else:
                old_rank, targets = float(number), rest
        # fsum is exact, so the order of the values cannot change the result.
        rank = 1 - damping + damping * math.fsum(shares)
        count("pagerank", "moved", abs(rank - old_rank) > tolerance * rank)
        yield node_record(name, rank, targets)


if __name__ == "__main__":
    run_reducer(reducer)
