#!/usr/bin/env python3
"""Move each centroid to the mean of its points. A centroid without points stays where it is."""

import math

from centroids import read_centroids

from streamkit.task import count, run_reducer


def reducer(groups):
    centroids = read_centroids()
    for number, values in groups:
        rows = [map(float, value.split("\t")) for value in values]  # Each mapper sent a size and its sums.
        size, *sums = [math.fsum(column) for column in zip(*rows)]
        old = centroids[int(number)]
        new = tuple(total / size for total in sums) if size else old
        count("kmeans", "moved", not all(map(math.isclose, old, new)))
        yield number, new


if __name__ == "__main__":
    run_reducer(reducer)
