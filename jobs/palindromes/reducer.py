#!/usr/bin/env python3
"""Print each word once."""

import sys
from itertools import groupby


def main():
    # Hadoop puts a tab after a key that has no value, and a pipe does not.
    for word, _ in groupby(line.rstrip(b"\t\n") for line in sys.stdin.buffer):
        sys.stdout.buffer.write(word + b"\n")


if __name__ == "__main__":
    main()
