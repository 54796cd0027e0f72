"""Between steps a node is `name<TAB>rank<TAB>targets...`, and ranks average 1."""

from streamkit.task import count

BILLION = 10**9  # counters hold whole numbers


def node_record(name, rank, targets):
    """Also counts what the next round must know: a node without links shares its rank with all."""
    count("pagerank", "nodes")
    count("pagerank", "dangling_ppb", 0 if targets else round(rank * BILLION))
    return (name, rank, *targets)
