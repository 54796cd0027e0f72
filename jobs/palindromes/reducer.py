#!/usr/bin/env python3
"""Print each word once. The input is sorted, so the repeats of a word are next to each other."""

import sys
from itertools import groupby

# Hadoop puts a tab after a key that has no value, and a pipe does not.
words = (line.rstrip(b"\t\n") for line in sys.stdin.buffer)
for word, _repeats in groupby(words):
    sys.stdout.buffer.write(word + b"\n")
