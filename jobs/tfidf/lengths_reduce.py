#!/usr/bin/env python3
"""Add up the lengths of each document's splits."""

from streamkit.task import run_reducer


def reducer(groups):
    for document, lengths in groups:
        yield document, sum(map(int, lengths))


if __name__ == "__main__":
    run_reducer(reducer)
