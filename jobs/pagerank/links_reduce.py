#!/usr/bin/env python3
"""Print each node with a starting rank of 1 and its distinct targets."""

from nodes import node_record

from streamkit.task import run_reducer


def reducer(groups):
    for name, targets in groups:
        yield node_record(name, 1.0, sorted(set(targets) - {""}))


if __name__ == "__main__":
    run_reducer(reducer)
