#!/usr/bin/env python3
"""Read edges: two names with a tab, a comma, a semicolon or spaces between. Lines that start with # are comments."""

import csv

from streamkit.task import count, run_mapper

HEADERS = {("source", "target"), ("source", "destination"), ("from", "to"), ("src", "dst"), ("src", "dest")}


def names_in(line):
    separator = next((mark for mark in "\t;," if mark in line), " ")
    fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [field.strip() for field in fields if field.strip()]


def mapper(lines):
    for line in lines:
        names = [] if line.startswith("#") else names_in(line)
        if tuple(map(str.lower, names)) in HEADERS:
            count("rows", "headers")
        elif len(names) == 2:
            source, target = names
            yield source, target
            yield target, ""  # so that a node without links exists too
        elif names:
            count("rows", "not two names")


if __name__ == "__main__":
    run_mapper(mapper)
