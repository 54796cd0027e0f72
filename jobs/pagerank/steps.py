"""Between steps, a node is the record `name<TAB>rank<TAB>targets...`. The ranks are scaled so that they average 1."""

import math
import os

from edges import read_edges

from streamkit.task import count

BILLION = 10**9  # Counters hold whole numbers, so a rank is counted in billionths.


def links(lines):
    """Yield `source<TAB>target` for each edge, so that one reducer gets all the links of a node."""
    for source, target in read_edges(lines):
        yield source, target
        yield target, ""  # The target is a node too, even if it links to nothing.


def start(groups):
    """Yield each node with a starting rank of 1 and its distinct targets."""
    for name, targets in groups:
        yield node_record(name, 1.0, sorted(set(targets) - {""}))


def share(lines):
    """Send each target an equal share of a node's rank. The node is sent too, since the next round needs its links."""
    for line in lines:
        name, rank, *targets = line.split("\t")
        yield (name, "node", rank, *targets)
        for target in targets:
            yield target, "share", float(rank) / len(targets)


def gather(groups):
    """Add up the shares that each node received, and count the nodes whose rank still moves."""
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


def scale(lines):
    """Yield `name<TAB>rank`, with the ranks scaled to add up to 1. The shuffle then sorts the nodes by rank."""
    node_count = max(int(os.environ["NODES"]), 1)
    for line in lines:
        name, rank, *_ = line.split("\t")
        yield name, f"{float(rank) / node_count:.12f}"  # Hadoop's numeric sort cannot read an exponent.


def node_record(name, rank, targets):
    """Return a node's record, and add the node to the counters that job.toml carries into the next round."""
    count("pagerank", "nodes")
    count("pagerank", "dangling_ppb", 0 if targets else round(rank * BILLION))
    return (name, rank, *targets)


def dangling_share():
    """Return what each node receives from the dangling nodes, which have no links and so share their rank with all."""
    return int(os.environ["DANGLING"]) / BILLION / max(int(os.environ["NODES"]), 1)
