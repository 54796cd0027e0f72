#!/usr/bin/env python3
"""Print `word<TAB>1` for each word, in lower case. The combiner adds up the ones before the shuffle."""

import re
from unicodedata import normalize

from streamkit.task import run_mapper


def mapper(lines):
    for line in lines:
        # A word is a run of letters or digits. NFC joins an accent to its letter.
        for word in re.findall(r"[^\W_]+", normalize("NFC", line.lower())):
            yield word, 1


if __name__ == "__main__":
    run_mapper(mapper)
