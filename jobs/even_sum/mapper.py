#!/usr/bin/env python3
"""Add up the even integers on stdin, and print the sum under a key that all mappers share."""

import re
import sys

if hasattr(sys, "set_int_max_str_digits"):
    sys.set_int_max_str_digits(0)  # Newer Pythons otherwise refuse integers of more than 4,300 digits.

total = not_integers = 0
with open(0, encoding="utf-8-sig", errors="surrogateescape") as stdin:
    for line in stdin:
        for word in re.findall(r"\S+", line, re.ASCII):
            if not re.fullmatch(r"[+-]?[0-9]+", word):
                not_integers += 1
            elif int(word) % 2 == 0:
                total += int(word)

print(f"Sum of Even Numbers:\t{total}")
print(f"reporter:counter:words,not integers,{not_integers}", file=sys.stderr)
