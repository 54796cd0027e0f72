"""What counts as a document and as a word, for every step alike."""

import os
import re
from unicodedata import normalize

from streamkit.task import input_file

WORD = re.compile(r"[^\W_]+")  # in NFC, where an accent is part of its letter


def document():
    return os.path.basename(input_file())


def words(lines):
    return (word for line in lines for word in WORD.findall(normalize("NFC", line.lower())))
