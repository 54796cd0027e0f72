#!/usr/bin/env python3
"""Print each integer from 0 to 20 in two digits, so that text order is numeric order."""

import re
import sys

INTEGER = re.compile(rb"([+-]?)([0-9]+)")


def main():
    seen = set()
    not_integers = out_of_range = 0
    for number, line in enumerate(sys.stdin.buffer):
        if number == 0 and line.startswith(b"\xef\xbb\xbf"):
            line = line[3:]
        for word in line.split():
            match = INTEGER.fullmatch(word)
            if not match:
                not_integers += 1
                continue
            # Three digits are enough to tell that a number is too large.
            n = int(match[1] + b"0" + match[2].lstrip(b"0")[:3])
            if 0 <= n <= 20:
                seen.add(n)
            else:
                out_of_range += 1
    for n in sorted(seen):
        print(f"{n:02d}")
    print(f"reporter:counter:words,not integers,{not_integers}", file=sys.stderr)
    print(f"reporter:counter:words,out of range,{out_of_range}", file=sys.stderr)


if __name__ == "__main__":
    main()
