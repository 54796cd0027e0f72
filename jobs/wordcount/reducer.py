#!/usr/bin/env python3
"""Add up the counts of each word. Sums of sums are sums, so this is the combiner too."""

import sys


def main():
    write = sys.stdout.buffer.write
    current, total = None, 0
    for line in sys.stdin.buffer:
        word, count = line.split(b"\t")
        if word != current:
            if current is not None:
                write(b"%s\t%d\n" % (current, total))
            current, total = word, 0
        total += int(count)
    if current is not None:
        write(b"%s\t%d\n" % (current, total))


if __name__ == "__main__":
    main()
