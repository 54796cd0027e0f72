#!/usr/bin/env python3
"""Print the lines in which the regular expression $PATTERN is found. A filter needs no reducer."""

import os
import re

from streamkit.task import run_mapper


def mapper(lines):
    # The pattern is read as UTF-8 in any locale, as the lines are.
    pattern = re.compile(os.environb[b"PATTERN"].decode("utf-8", "surrogateescape"))
    for line in lines:
        if pattern.search(line):
            yield line


if __name__ == "__main__":
    run_mapper(mapper)
