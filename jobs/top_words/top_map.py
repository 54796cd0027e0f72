#!/usr/bin/env python3
"""Pass on only this split's top words, since no other can be among the top of all."""

import heapq
import os

from streamkit.task import run_mapper


def mapper(lines):
    pairs = (tuple(line.split("\t")) for line in lines)
    yield from heapq.nsmallest(int(os.environ["TOP"]), pairs, key=lambda pair: (-int(pair[1]), pair[0]))


if __name__ == "__main__":
    run_mapper(mapper)
