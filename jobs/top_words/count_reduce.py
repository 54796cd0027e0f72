#!/usr/bin/env python3
"""Add up the counts of each word. A sum of sums is still the sum, so this script is also the combiner."""

from streamkit.task import run_reducer


def reducer(groups):
    for word, counts in groups:
        yield word, sum(map(int, counts))


if __name__ == "__main__":
    run_reducer(reducer)
