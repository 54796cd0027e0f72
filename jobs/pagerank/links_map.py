#!/usr/bin/env python3
"""Print `source<TAB>target` for each edge, so that one reducer gets all the links of a node."""

from edges import read_edges

from streamkit.task import run_mapper


def mapper(lines):
    for source, target in read_edges(lines):
        yield source, target
        yield target, ""  # The target is a node too, even if it links to nothing.


if __name__ == "__main__":
    run_mapper(mapper)
