#!/usr/bin/env python3
"""Print `word<TAB>file` for each word, in lower case."""

import os
import re
from unicodedata import normalize

from streamkit.task import input_file, run_mapper

WORD = re.compile(r"[^\W_]+")  # in NFC, where an accent is part of its letter


def mapper(lines):
    name = os.path.basename(input_file()) or "-"
    seen = set()  # a split is bounded, and so is this
    for line in lines:
        for word in WORD.findall(normalize("NFC", line.lower())):
            if word not in seen:
                seen.add(word)
                yield word, name


if __name__ == "__main__":
    run_mapper(mapper)
