#!/usr/bin/env python3
"""Print each integer from 0 to 20 as a key of two digits, so that the shuffle's text order is numeric order."""

import re
import sys
from decimal import Decimal

not_integers = out_of_range = 0
with open(0, encoding="utf-8-sig", errors="surrogateescape") as stdin:
    for line in stdin:
        for word in re.findall(r"\S+", line, re.ASCII):
            if not re.fullmatch(r"[+-]?[0-9]+", word):
                not_integers += 1
            elif 0 <= Decimal(word) <= 20:  # Unlike int, Decimal reads any number of digits.
                print(f"{int(Decimal(word)):02d}")
            else:
                out_of_range += 1

print(f"reporter:counter:words,not integers,{not_integers}", file=sys.stderr)
print(f"reporter:counter:words,out of range,{out_of_range}", file=sys.stderr)
