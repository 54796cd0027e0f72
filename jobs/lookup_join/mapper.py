#!/usr/bin/env python3
"""Add the name that exchanges.tsv gives for each row's first column. No shuffle is needed."""

import re

from streamkit.task import count, run_mapper, side_lines

FIRST_COLUMN = re.compile(r' *"?([^\t,;"]*?)"? *([\t,;])')


def mapper(lines):
    names = dict(line.split("\t") for line in side_lines("exchanges.tsv") if line)
    for line in lines:
        match = FIRST_COLUMN.match(line)
        name = match and names.get(match[1].upper())
        if name:
            count("rows", "matched")
            yield line + match[2] + name
        elif line.strip("\t,; "):
            count("rows", "without a match")


if __name__ == "__main__":
    run_mapper(mapper)
