#!/usr/bin/env python3
"""Print the $K points with the lowest hashes. The choice is as good as random, but the same for any splits."""

import hashlib
import heapq
import os

from points import read_points

from streamkit.task import run_mapper


def mapper(lines):
    hashed_points = {(hashlib.sha1(repr(point).encode()).hexdigest(), point) for point in read_points(lines)}
    yield from heapq.nsmallest(int(os.environ["K"]), hashed_points)


if __name__ == "__main__":
    run_mapper(mapper)
