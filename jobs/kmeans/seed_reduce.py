#!/usr/bin/env python3
"""Number the first K points as centroids."""

import os

from streamkit.task import run_reducer


def reducer(groups):
    for number, (_, points) in zip(range(int(os.environ["K"])), groups):
        yield number, next(points)


if __name__ == "__main__":
    run_reducer(reducer)
