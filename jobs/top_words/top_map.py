#!/usr/bin/env python3
"""Print the $TOP commonest words of this split. No other word in it can be among the commonest of all."""

import heapq
import os

from streamkit.task import run_mapper


def mapper(lines):
    records = (line.split("\t") for line in lines)
    # With its count negated, the commonest word is the smallest, and ties go by the word.
    ranked = ((-int(count), word) for word, count in records)
    for negated_count, word in heapq.nsmallest(int(os.environ["TOP"]), ranked):
        yield word, -negated_count


if __name__ == "__main__":
    run_mapper(mapper)
