#!/usr/bin/env python3
"""Print the lines in which $PATTERN is found."""

import os
import re

from streamkit.task import run_mapper


def mapper(lines):
    pattern = re.compile(os.environb[b"PATTERN"].decode("utf-8", "surrogateescape"))
    yield from filter(pattern.search, lines)


if __name__ == "__main__":
    run_mapper(mapper)
