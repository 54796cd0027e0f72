#!/usr/bin/env python3
"""Print `user<TAB>time` for rows of user, time in seconds, and anything else."""

import re

from streamkit.task import count, run_mapper

CLICK = re.compile(r' *"?([^\t"]+?)"? *([\t,;]) *"?([0-9]{1,18})(?:\.00?)?"? *(?:\2|$)')
# A spreadsheet's last row has a label and sums. A user who is called Total has a page as well.
TOTALS = re.compile(r'[ "]*(\w+ |sub-?)?(totals?|sum)[ :"]*[\t,;][\d\s.,;"]*', re.IGNORECASE)


def mapper(lines):
    for line in lines:
        match = CLICK.match(line)
        if TOTALS.fullmatch(line):
            count("rows", "totals")
        elif match:
            count("rows", "read")
            yield match[1], int(match[3])
        elif line.strip("\t,; "):
            count("rows", "unreadable")


if __name__ == "__main__":
    run_mapper(mapper)
