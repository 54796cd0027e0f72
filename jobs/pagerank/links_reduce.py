#!/usr/bin/env python3
"""Give each node its distinct targets and a first rank."""

from nodes import node_record

from streamkit.task import run_reducer


def reducer(groups):
    for name, targets in groups:
        yield node_record(name, 1.0, sorted(set(targets) - {""}))


if __name__ == "__main__":
    run_reducer(reducer)
