#!/usr/bin/env python3
"""Print each word with its files, sorted because values come in no order."""

from streamkit.task import run_reducer


def reducer(groups):
    for word, names in groups:
        yield word, ",".join(sorted(set(names)))


if __name__ == "__main__":
    run_reducer(reducer)
