#!/usr/bin/env python3
"""Add the name that exchanges.tsv gives for each row's first column. Every mapper holds that table in memory."""

import re

from streamkit.task import count, run_mapper, side_lines

# The first column may be quoted, and it ends at a tab, a comma or a semicolon.
FIRST_COLUMN = re.compile(r' *"?(?P<exchange>[^\t,;"]*?)"? *(?P<separator>[\t,;])')


def mapper(lines):
    names = dict(line.split("\t") for line in side_lines("exchanges.tsv") if line)
    for line in lines:
        match = FIRST_COLUMN.match(line)
        name = names.get(match["exchange"].upper()) if match else None
        if name:
            count("rows", "matched")
            yield line + match["separator"] + name
        elif line.strip("\t,; "):
            count("rows", "without a match")


if __name__ == "__main__":
    run_mapper(mapper)
