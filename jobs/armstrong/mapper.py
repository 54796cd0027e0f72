#!/usr/bin/env python3
"""Print each Armstrong number as a key, padded with zeros so that the shuffle's text order is numeric order."""

import re
import sys
from decimal import Decimal

MAX_DIGITS = 60  # In a longer number, even the powers of all nines add up to less than the number.

not_integers = 0
with open(0, encoding="utf-8-sig", errors="surrogateescape") as stdin:
    for line in stdin:
        for word in re.findall(r"\S+", line, re.ASCII):
            if not re.fullmatch(r"[+-]?[0-9]+", word):
                not_integers += 1
            elif 0 <= Decimal(word) < 10**MAX_DIGITS:  # Unlike int, Decimal reads any number of digits.
                digits = word.lstrip("+-0") or "0"
                if int(digits) == sum(int(digit) ** len(digits) for digit in digits):
                    print(digits.zfill(MAX_DIGITS))

print(f"reporter:counter:words,not integers,{not_integers}", file=sys.stderr)
