#!/usr/bin/env python3
"""Add up the mappers' sums. They share one key, so one reducer gets them all."""

import sys


def main():
    getattr(sys, "set_int_max_str_digits", int)(0)  # newer Pythons limit integers to 4,300 digits
    sums = [int(line.split("\t")[1]) for line in sys.stdin]
    if sums:
        print(f"Sum of Even Numbers:\t{sum(sums)}")


if __name__ == "__main__":
    main()
