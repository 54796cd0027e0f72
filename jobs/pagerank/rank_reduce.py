#!/usr/bin/env python3
"""Add up the shares that each node received, and count the nodes whose rank still moves."""

import math
import os

from nodes import dangling_share, node_record

from streamkit.task import count, run_reducer


def reducer(groups):
    damping, tolerance = float(os.environ["DAMPING"]), float(os.environ["TOLERANCE"])
    from_dangling_nodes = dangling_share()
    for name, values in groups:
        shares = [from_dangling_nodes]
        for value in values:
            kind, amount, *links = value.split("\t")
            if kind == "share":
                shares.append(float(amount))
            else:
                old_rank, targets = float(amount), links
        rank = 1 - damping + damping * math.fsum(shares)  # Unlike sum, fsum gives the same result in any order.
        count("pagerank", "moved", abs(rank - old_rank) > tolerance * rank)
        yield node_record(name, rank, targets)


if __name__ == "__main__":
    run_reducer(reducer)
