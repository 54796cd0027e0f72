#!/usr/bin/env python3
"""Read edges: two names with a tab, a comma, a semicolon or spaces between. Lines that start with # are comments."""

import csv
import re

from streamkit.task import count, run_mapper

HEADERS = {("source", "target"), ("source", "destination"), ("from", "to"), ("src", "dst"), ("src", "dest")}
TOTALS = re.compile(r"(grand |sub-?)?(totals?|sum):?\t[\d., ]+", re.IGNORECASE)


def names_in(line):
    separator = next((mark for mark in "\t;," if mark in line), " ")
    fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [field.strip() for field in fields if field.strip()]


def mapper(lines):
    for line in lines:
        names = [] if line.startswith("#") else names_in(line)
        if tuple(map(str.lower, names)) in HEADERS:
            count("rows", "headers")
        elif TOTALS.fullmatch("\t".join(names)):
            count("rows", "totals")
        elif len(names) == 2:
            source, target = names
            yield source, target
            yield target, ""  # so that a node without links exists too
        elif names:
            count("rows", "not two names")


if __name__ == "__main__":
    run_mapper(mapper)
