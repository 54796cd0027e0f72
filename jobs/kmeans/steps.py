"""The centroids are a side file of `number<TAB>coordinates...` lines, which each round replaces."""

import hashlib
import heapq
import math
import os
from itertools import islice

from points import read_points

from streamkit.task import count, side_lines


def candidates(lines):
    """Yield the $K points with the lowest hashes. The choice is as good as random, but the same for any splits."""
    hashed_points = {(hashlib.sha1(repr(point).encode()).hexdigest(), point) for point in read_points(lines)}
    yield from heapq.nsmallest(int(os.environ["K"]), hashed_points)


def seeds(groups):
    """The shuffle has sorted the points by hash, so number the first $K of them as the first centroids."""
    for number, (_hash, points) in enumerate(islice(groups, int(os.environ["K"]))):
        yield number, next(points)


def assign(lines):
    """Give each point to its nearest centroid, and yield `centroid<TAB>number of points<TAB>sum of the points`."""
    centroids = read_centroids()
    sizes = dict.fromkeys(centroids, 0)
    sums = {number: [0] * len(centroid) for number, centroid in centroids.items()}
    for point in read_points(lines):
        nearest = nearest_centroid(point, centroids)
        sizes[nearest] += 1
        sums[nearest] = [total + coordinate for total, coordinate in zip(sums[nearest], point)]
    for number in centroids:
        yield number, sizes[number], tuple(sums[number])


def move(groups):
    """Move each centroid to the mean of its points. A centroid without points stays where it is."""
    centroids = read_centroids()
    for number, values in groups:
        rows = [map(float, value.split("\t")) for value in values]  # Each mapper sent a size and its sums.
        size, *sums = [math.fsum(column) for column in zip(*rows)]
        old = centroids[int(number)]
        new = tuple(total / size for total in sums) if size else old
        count("kmeans", "moved", not all(map(math.isclose, old, new)))
        yield number, new


def read_centroids():
    rows = (line.split("\t") for line in side_lines("centroids"))
    return {int(number): tuple(map(float, coordinates)) for number, *coordinates in rows}


def nearest_centroid(point, centroids):
    """Return the number of the nearest centroid. A tie goes to the lower number."""
    return min(centroids, key=lambda number: (squared_distance(point, centroids[number]), number))


def squared_distance(point, other):
    if len(point) != len(other):
        raise ValueError(f"Every point needs the same number of coordinates, unlike {point} and {other}")
    return sum((a - b) ** 2 for a, b in zip(point, other))
