#!/usr/bin/env python3
"""For each centroid, print how many points are nearest to it and their sum."""

from points import read_centroids, read_points, squared_distance

from streamkit.task import run_mapper


def mapper(lines):
    centroids = read_centroids()
    totals = {number: [0] * (1 + len(centroid)) for number, centroid in centroids.items()}
    for point in read_points(lines):
        _, nearest = min((squared_distance(point, centroid), number) for number, centroid in centroids.items())
        totals[nearest] = [total + part for total, part in zip(totals[nearest], (1, *point))]
    for number, total in totals.items():
        yield number, tuple(total)


if __name__ == "__main__":
    run_mapper(mapper)
