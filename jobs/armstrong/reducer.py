#!/usr/bin/env python3
"""Print each number once."""

import sys
from itertools import groupby


def main():
    for number, _ in groupby(map(int, sys.stdin)):
        print(f"{number}\tis Armstrong")


if __name__ == "__main__":
    main()
