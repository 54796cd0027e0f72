#!/usr/bin/env python3
"""Print each Armstrong number, padded with zeros so that text order is numeric order."""

import re
import sys

INTEGER = re.compile(rb"([+-]?)([0-9]+)")
LONGEST = 60  # with more digits, even all nines add up to less than the number


def is_armstrong(digits):
    return len(digits) <= LONGEST and int(digits) == sum(int(digit) ** len(digits) for digit in digits)


def main():
    skipped = 0
    for number, line in enumerate(sys.stdin.buffer):
        if number == 0 and line.startswith(b"\xef\xbb\xbf"):
            line = line[3:]
        for word in line.split():
            match = INTEGER.fullmatch(word)
            if not match:
                skipped += 1
                continue
            digits = match[2].decode().lstrip("0") or "0"
            if (match[1] != b"-" or digits == "0") and is_armstrong(digits):
                print(digits.zfill(LONGEST))
    print(f"reporter:counter:words,not integers,{skipped}", file=sys.stderr)


if __name__ == "__main__":
    main()
