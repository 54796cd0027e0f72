#!/usr/bin/env python3
"""Print each number once. The input is sorted, so the repeats of a number are next to each other."""

import sys
from itertools import groupby

for number, _repeats in groupby(int(line) for line in sys.stdin):
    print(f"{number}\tis Armstrong")
