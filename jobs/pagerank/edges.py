"""Read edges. An edge is two names with a tab, a semicolon, a comma or spaces between them."""

import csv
import re

from streamkit.task import count

HEADERS = {("source", "target"), ("source", "destination"), ("from", "to"), ("src", "dst"), ("src", "dest")}
TOTALS_ROW = re.compile(r"(grand |sub-?)?(totals?|sum):?\t[\d., ]+", re.IGNORECASE)


def read_edges(lines):
    """Yield each source and target. Lines that start with # are comments, and other lines are counted."""
    for line in lines:
        names = () if line.startswith("#") else split_names(line)
        if tuple(name.lower() for name in names) in HEADERS:
            count("rows", "headers")
        elif TOTALS_ROW.fullmatch("\t".join(names)):
            count("rows", "totals")
        elif len(names) == 2:
            yield names
        elif names:
            count("rows", "not two names")


def split_names(line):
    separator = next((separator for separator in "\t;," if separator in line), " ")
    fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [field.strip() for field in fields if field.strip()]
