"""The centroids are a side file of `number<TAB>coordinates...` lines, which each round replaces."""

from streamkit.task import side_lines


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
