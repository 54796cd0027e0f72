#!/usr/bin/env python3
"""The shuffle has sorted the points by hash, so number the first $K of them as the first centroids."""

import os
from itertools import islice

from streamkit.task import run_reducer


def reducer(groups):
    for number, (_hash, points) in enumerate(islice(groups, int(os.environ["K"]))):
        yield number, next(points)


if __name__ == "__main__":
    run_reducer(reducer)
