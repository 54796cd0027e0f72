#!/usr/bin/env python3
"""Print each symbol's highest close. The highest of several maxima is the maximum, so this is also the combiner."""

import sys
from decimal import Decimal
from itertools import groupby

records = (line.rstrip(b"\n").split(b"\t") for line in sys.stdin.buffer)
for symbol, group in groupby(records, key=lambda record: record[0]):
    highest = max(Decimal(close.decode()) for _, close in group)
    sys.stdout.buffer.write(symbol + f"\t{highest:f}\n".encode())
