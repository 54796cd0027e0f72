#!/usr/bin/env python3
"""Print `word<TAB>count` for the words of a split, in lower case."""

import re
from collections import Counter
from unicodedata import normalize

from streamkit.task import run_mapper

WORD = re.compile(r"[^\W_]+")  # in NFC, where an accent is part of its letter


def mapper(lines):
    yield from Counter(word for line in lines for word in WORD.findall(normalize("NFC", line.lower()))).items()


if __name__ == "__main__":
    run_mapper(mapper)
