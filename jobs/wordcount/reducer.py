#!/usr/bin/env python3
"""Add up the counts of each word. A sum of sums is still the sum, so this script is also the combiner."""

import sys

# The input is sorted, so a word's total is complete as soon as another word arrives.
current_word, total = None, 0
for line in sys.stdin.buffer:
    word, count = line.split(b"\t")
    if word != current_word:
        if current_word is not None:
            sys.stdout.buffer.write(b"%s\t%d\n" % (current_word, total))
        current_word, total = word, 0
    total += int(count)

if current_word is not None:
    sys.stdout.buffer.write(b"%s\t%d\n" % (current_word, total))
