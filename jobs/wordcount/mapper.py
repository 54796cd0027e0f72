#!/usr/bin/env python3
"""Print `word<TAB>count` for the words on stdin."""

import sys
from collections import Counter

# The blanks at which Hadoop's own WordCount cuts.
BLANKS_TO_SPACES = bytes.maketrans(b"\t\n\r\f", b"    ")
BOM = b"\xef\xbb\xbf"


def flush(counts):
    del counts[""]
    sys.stdout.buffer.write("".join([f"{word}\t{count}\n" for word, count in counts.items()]).encode("latin-1"))
    counts.clear()


def main():
    # Adding up here, before the shuffle, leaves far fewer lines to sort.
    counts = Counter()
    stdin = sys.stdin.buffer
    block = stdin.read(len(BOM)).replace(BOM, b"") + stdin.readline()
    while block:
        # Latin-1 gives each byte a character, so any text passes unchanged, and strings count faster.
        counts.update(block.translate(BLANKS_TO_SPACES).decode("latin-1").split(" "))
        if len(counts) > 500000:
            flush(counts)
        block = stdin.read(4096) + stdin.readline()
    flush(counts)


if __name__ == "__main__":
    main()
