#!/usr/bin/env python3
"""Print `key<TAB>table<TAB>other columns`. Files whose names match $RIGHT are table 0, and the others table 1."""

import csv
import json
import os
import re
from fnmatch import fnmatch

from streamkit.task import count, input_file, run_mapper

TOTALS = re.compile(r"\b(sub)?(totals?|sum):?$", re.IGNORECASE)


def split_row(line):
    """At tabs if there are any, or else at whichever of semicolons and commas gives more columns."""
    rows = (next(csv.reader([line], delimiter=mark)) for mark in ("\t" if "\t" in line else ",;"))
    return [field.strip() for field in max(rows, key=len)]


def mapper(lines):
    is_right = fnmatch(os.path.basename(input_file()), os.environ["RIGHT"])
    columns = [int(column) - 1 for column in os.environ["COLUMNS"].split(",")]
    for fields in filter(any, map(split_row, lines)):
        if len(fields) <= max(columns):
            count("rows", "too short")
            continue
        if not all(fields[column] for column in columns) and TOTALS.search(next(filter(None, fields))):
            count("rows", "totals")  # two such rows would match on their empty keys
            continue
        count("rows", "right" if is_right else "left")
        key = json.dumps([fields[column] for column in columns], ensure_ascii=False)
        yield key, int(not is_right), tuple(field for place, field in enumerate(fields) if place not in columns)


if __name__ == "__main__":
    run_mapper(mapper)
