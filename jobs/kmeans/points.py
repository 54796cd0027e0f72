"""Read points. A point is a line of numbers, with blanks, commas, semicolons or tabs between them."""

import math

from streamkit.task import count


def read_points(lines):
    for line in lines:
        # Where semicolons or tabs separate the numbers, a comma is a decimal comma.
        comma_means = "." if ";" in line or "\t" in line else " "
        fields = line.replace('"', "").replace(",", comma_means).replace(";", " ").split()
        if not all(map(is_finite_number, fields)):
            count("rows", "unreadable")
        elif fields:
            count("rows", "read")
            yield tuple(map(float, fields))


def is_finite_number(text):
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False
