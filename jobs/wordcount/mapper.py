#!/usr/bin/env python3
"""Print `word<TAB>count` for the words on stdin. Adding up here, before the shuffle, leaves far fewer lines to sort."""

import io
import sys
from collections import Counter
from itertools import chain, islice

# The blanks at which Hadoop's own WordCount cuts.
BLANKS_TO_NEWLINES = bytes.maketrans(b" \t\r\f", b"\n\n\n\n")
BOM = b"\xef\xbb\xbf"


def piles_of(blocks):
    """A file of words, one to a line, for each first byte. A pile has few enough to be counted in the CPU's cache."""
    piles = [io.BytesIO() for _ in range(256)]
    add_to = [pile.write for pile in piles]
    for block in blocks:
        for word in io.BytesIO(block.translate(BLANKS_TO_NEWLINES) + b"\n"):
            add_to[word[0]](word)
    del piles[ord("\n")]  # empty lines
    return piles


def main():
    stdin, stdout = sys.stdin.buffer, sys.stdout.buffer
    first_line = stdin.read(len(BOM)).replace(BOM, b"") + stdin.readline()
    blocks = chain([first_line], iter(lambda: stdin.read(1 << 16) + stdin.readline(), b""))
    for block in blocks:
        for pile in piles_of(chain([block], islice(blocks, 500))):  # about 32 MB at a time
            pile.seek(0)
            stdout.write(b"".join([b"%s\t%d\n" % (word[:-1], count) for word, count in Counter(pile).items()]))


if __name__ == "__main__":
    main()
