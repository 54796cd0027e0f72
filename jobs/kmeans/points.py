"""Reading points and centroids."""

import math

from streamkit.task import count, side_lines


def read_points(lines):
    """A point is numbers with blanks or commas between. With semicolons or tabs between, commas are decimal."""
    for line in lines:
        line = line.replace('"', "")
        line = line.replace(",", ".").replace(";", " ") if ";" in line or "\t" in line else line.replace(",", " ")
        try:
            point = tuple(map(float, line.split()))
        except ValueError:
            point = (math.nan,)
        if not all(map(math.isfinite, point)):
            count("rows", "unreadable")
        elif point:
            count("rows", "read")
            yield point


def read_centroids():
    rows = (line.split("\t") for line in side_lines("centroids"))
    return {int(number): tuple(map(float, coordinates)) for number, *coordinates in rows}


def squared_distance(point, other):
    if len(point) != len(other):
        raise ValueError(f"Every point needs the same number of coordinates, unlike {point} and {other}")
    return sum((a - b) ** 2 for a, b in zip(point, other))
