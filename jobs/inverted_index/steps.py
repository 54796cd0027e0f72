"""List the files in which each word occurs."""

import os
import re
from unicodedata import normalize

from streamkit.task import input_file


def mapper(lines):
    """Yield `word<TAB>file` for each distinct word, in lower case."""
    file_name = os.path.basename(input_file()) or "-"
    # A word is a run of letters or digits. NFC joins an accent to its letter.
    words = {word for line in lines for word in re.findall(r"[^\W_]+", normalize("NFC", line.lower()))}
    for word in sorted(words):
        yield word, file_name


def reducer(groups):
    """Yield each word with the files that hold it. Values arrive in no particular order, so the reducer sorts them."""
    for word, file_names in groups:
        yield word, ",".join(sorted(set(file_names)))
