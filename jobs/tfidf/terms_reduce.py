#!/usr/bin/env python3
"""Add up the counts of each word in each document. The key is a tuple of the two."""

from streamkit.task import run_reducer


def reducer(groups):
    for (word, document), counts in groups:
        yield word, document, sum(map(int, counts))


if __name__ == "__main__":
    run_reducer(reducer)
