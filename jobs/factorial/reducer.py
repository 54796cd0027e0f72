#!/usr/bin/env python3
"""Print `n<TAB>n!` once for each n."""

import sys
from itertools import groupby
from math import factorial


def main():
    for n, _ in groupby(map(int, sys.stdin)):
        print(f"{n}\t{factorial(n)}")


if __name__ == "__main__":
    main()
