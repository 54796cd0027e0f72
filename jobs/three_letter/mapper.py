#!/usr/bin/env python3
"""Print each `title<TAB>text` document with only its three-letter words left."""

import re
import sys
from collections import Counter
from unicodedata import normalize

WORD = re.compile(r"[^\W_]+")  # in NFC, where an accent is part of its letter
LONGEST = 30  # Hadoop allows only so many counters, so longer words share one
ANY_BYTES = {"errors": "surrogateescape"}


def main():
    lengths = Counter()
    untitled = 0
    with open(0, encoding="utf-8-sig", **ANY_BYTES) as stdin, open(1, "w", encoding="utf-8", **ANY_BYTES) as stdout:
        for line in stdin:
            title, tab, text = line.partition("\t")
            if tab:
                words = WORD.findall(normalize("NFC", text))
                lengths.update(map(len, words))
                stdout.write(title + "\t" + " ".join(word for word in words if len(word) == 3) + "\n")
            elif line.strip():
                untitled += 1
    for length, words in lengths.items():
        name = str(length) if length < LONGEST else f"{LONGEST} or more"
        print(f"reporter:counter:word length,{name},{words}", file=sys.stderr)
    if untitled:
        print(f"reporter:counter:lines,without a tab,{untitled}", file=sys.stderr)


if __name__ == "__main__":
    main()
