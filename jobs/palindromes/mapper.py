#!/usr/bin/env python3
"""Print each word whose letters, at least two, read the same backwards."""

import sys
from string import ascii_letters

NOT_LETTERS = bytes(set(range(256)) - set(ascii_letters.encode()))


def main():
    for number, line in enumerate(sys.stdin.buffer):
        if number == 0 and line.startswith(b"\xef\xbb\xbf"):
            line = line[3:]
        for word in line.split():
            letters = word.translate(None, NOT_LETTERS).lower()
            if len(letters) >= 2 and letters == letters[::-1]:
                sys.stdout.buffer.write(word + b"\n")


if __name__ == "__main__":
    main()
