"""Between steps, a node is the record `name<TAB>rank<TAB>targets...`. The ranks are scaled so that they average 1."""

import os

from streamkit.task import count

BILLION = 10**9  # Counters hold whole numbers, so a rank is counted in billionths.


def node_record(name, rank, targets):
    """Return a node's record, and add the node to the counters that job.toml carries into the next round."""
    count("pagerank", "nodes")
    count("pagerank", "dangling_ppb", 0 if targets else round(rank * BILLION))
    return (name, rank, *targets)


def dangling_share():
    """Return what each node receives from the dangling nodes, which have no links and so share their rank with all."""
    return int(os.environ["DANGLING"]) / BILLION / max(int(os.environ["NODES"]), 1)
