#!/usr/bin/env python3
"""Offer the K points with the lowest hashes: a random choice that no way of splitting the input changes."""

import hashlib
import heapq
import os

from points import read_points

from streamkit.task import run_mapper


def mapper(lines):
    hashed = {(hashlib.sha1(repr(point).encode()).hexdigest(), point) for point in read_points(lines)}
    yield from heapq.nsmallest(int(os.environ["K"]), hashed)


if __name__ == "__main__":
    run_mapper(mapper)
