#!/usr/bin/env python3
"""Give each point to its nearest centroid, and print `centroid<TAB>number of points<TAB>sum of the points`."""

from centroids import nearest_centroid, read_centroids
from points import read_points

from streamkit.task import run_mapper


def mapper(lines):
    centroids = read_centroids()
    sizes = dict.fromkeys(centroids, 0)
    sums = {number: [0] * len(centroid) for number, centroid in centroids.items()}
    for point in read_points(lines):
        nearest = nearest_centroid(point, centroids)
        sizes[nearest] += 1
        sums[nearest] = [total + coordinate for total, coordinate in zip(sums[nearest], point)]
    for number in centroids:
        yield number, sizes[number], tuple(sums[number])


if __name__ == "__main__":
    run_mapper(mapper)
