#!/usr/bin/env python3
"""Print the sum of the even integers on stdin."""

import re
import sys

INTEGER = re.compile(rb"[+-]?[0-9]+")


def main():
    getattr(sys, "set_int_max_str_digits", int)(0)  # newer Pythons limit integers to 4,300 digits
    total = skipped = 0
    for number, line in enumerate(sys.stdin.buffer):
        if number == 0 and line.startswith(b"\xef\xbb\xbf"):
            line = line[3:]
        for word in line.split():
            if not INTEGER.fullmatch(word):
                skipped += 1
            elif word[-1] in b"02468":
                total += int(word)
    print(f"Sum of Even Numbers:\t{total}")
    print(f"reporter:counter:words,not integers,{skipped}", file=sys.stderr)


if __name__ == "__main__":
    main()
