#!/usr/bin/env python3
"""Move each centroid to the mean of its points. One without points stays where it is."""

import math

from points import read_centroids

from streamkit.task import count, run_reducer


def reducer(groups):
    centroids = read_centroids()
    for number, values in groups:
        size, *sums = map(math.fsum, zip(*(map(float, value.split("\t")) for value in values)))
        old = centroids[int(number)]
        new = tuple(total / size for total in sums) if size else old
        count("kmeans", "moved", not all(map(math.isclose, old, new)))
        yield number, new


if __name__ == "__main__":
    run_reducer(reducer)
