#!/usr/bin/env python3
"""Print the `key<TAB>value` lines whose key starts with $LETTER, in either case."""

import os

ANY_BYTES = {"errors": "surrogateescape"}


def main():
    letter = os.environb.get(b"LETTER", b"A").decode("utf-8", "surrogateescape")
    starts = (letter.upper(), letter.lower())
    with open(0, encoding="utf-8-sig", **ANY_BYTES) as stdin, open(1, "w", encoding="utf-8", **ANY_BYTES) as stdout:
        for line in stdin:
            if line.startswith(starts):
                stdout.write(line.rstrip("\n") + "\n")


if __name__ == "__main__":
    main()
