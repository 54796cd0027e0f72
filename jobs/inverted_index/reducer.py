#!/usr/bin/env python3
"""Print each word with the files that hold it. Values arrive in no particular order, so the reducer sorts them."""

from streamkit.task import run_reducer


def reducer(groups):
    for word, file_names in groups:
        yield word, ",".join(sorted(set(file_names)))


if __name__ == "__main__":
    run_reducer(reducer)
