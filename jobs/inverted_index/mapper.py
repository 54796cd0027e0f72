#!/usr/bin/env python3
"""Print `word<TAB>file` for each distinct word, in lower case."""

import os
import re
from unicodedata import normalize

from streamkit.task import input_file, run_mapper


def mapper(lines):
    file_name = os.path.basename(input_file()) or "-"
    # A word is a run of letters or digits. NFC joins an accent to its letter.
    words = {word for line in lines for word in re.findall(r"[^\W_]+", normalize("NFC", line.lower()))}
    for word in sorted(words):
        yield word, file_name


if __name__ == "__main__":
    run_mapper(mapper)
