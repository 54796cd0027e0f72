#!/usr/bin/env python3
"""Count the words on stdin, and print `word<TAB>count` for each of them."""

from collections import Counter
from itertools import chain


def words(line):
    """Cut a line where Hadoop's own WordCount does: at spaces, tabs and form feeds."""
    return filter(None, line.rstrip("\n").replace("\t", " ").replace("\f", " ").split(" "))


# Naming the encoding makes the locale irrelevant, and "surrogateescape" lets invalid bytes through unchanged.
with open(0, encoding="utf-8-sig", errors="surrogateescape") as stdin:
    counts = Counter(chain.from_iterable(map(words, stdin)))

with open(1, "w", encoding="utf-8", errors="surrogateescape") as stdout:
    for word, count in counts.items():
        stdout.write(f"{word}\t{count}\n")
