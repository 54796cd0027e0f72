#!/usr/bin/env python3
"""Add up the mappers' sums. They share one key, so one reducer gets them all."""

import sys

if hasattr(sys, "set_int_max_str_digits"):
    sys.set_int_max_str_digits(0)  # Newer Pythons otherwise refuse integers of more than 4,300 digits.

sums = [int(line.split("\t")[1]) for line in sys.stdin]
if sums:  # Any other reducer gets no input, and prints nothing.
    print(f"Sum of Even Numbers:\t{sum(sums)}")
