#!/usr/bin/env python3
"""Print `n<TAB>n!` once for each n. The input is sorted, so the repeats of a number are next to each other."""

import sys
from itertools import groupby
from math import factorial

for n, _repeats in groupby(int(line) for line in sys.stdin):
    print(f"{n}\t{factorial(n)}")
