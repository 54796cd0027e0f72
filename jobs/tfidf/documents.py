"""What counts as a document and as a word, for every step alike."""

import os
import re

from streamkit.task import input_file

WORD = re.compile(r"[^\W_]+")


def document():
    return os.path.basename(input_file())


def words(lines):
    return (word for line in lines for word in WORD.findall(line.lower()))
