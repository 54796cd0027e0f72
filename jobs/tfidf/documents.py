"""Every step takes its definition of a document and of a word from this module."""

import os
import re
from unicodedata import normalize

from streamkit.task import input_file


def document_name():
    return os.path.basename(input_file())


def words(lines):
    """Yield each run of letters or digits, in lower case. NFC joins an accent to its letter."""
    for line in lines:
        yield from re.findall(r"[^\W_]+", normalize("NFC", line.lower()))
