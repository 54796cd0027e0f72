#!/usr/bin/env python3
"""Print each symbol's highest close. The highest of highests is the highest, so this is the combiner too."""

import sys
from decimal import Decimal
from itertools import groupby


def main():
    rows = (line.rstrip(b"\n").split(b"\t") for line in sys.stdin.buffer)
    for symbol, group in groupby(rows, key=lambda row: row[0]):
        highest = max((close for _, close in group), key=lambda close: Decimal(close.decode()))
        sys.stdout.buffer.write(symbol + b"\t" + highest + b"\n")


if __name__ == "__main__":
    main()
