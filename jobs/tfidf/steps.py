"""Count the terms and the documents' lengths side by side, and then weigh each term."""

import os
import re
from collections import Counter
from math import log
from unicodedata import normalize

from streamkit.task import input_file, side_lines


def terms(lines):
    """Yield `word<TAB>document<TAB>count` for each word of this split. The word and the document are the key."""
    document = document_name()
    for word, count in Counter(words(lines)).items():
        yield (word, document), count


def length(lines):
    """Yield `document<TAB>number of words` for this split."""
    yield document_name(), sum(1 for _ in words(lines))


def total(groups):
    """Add up each key's numbers: the counts of a word in a document, or the lengths of a document's splits."""
    for key, numbers in groups:
        yield key, sum(map(int, numbers))


def weigh(groups):
    """Yield `word<TAB>document<TAB>weight`. The weight is the term frequency times the inverse document frequency."""
    document_lengths = dict(line.split("\t") for line in side_lines("lengths"))
    for word, values in groups:
        documents_with_word = [value.split("\t") for value in values]
        inverse_document_frequency = log(len(document_lengths) / len(documents_with_word))
        for document, count in documents_with_word:
            term_frequency = int(count) / int(document_lengths[document])
            yield word, document, f"{term_frequency * inverse_document_frequency:.9f}"


def document_name():
    return os.path.basename(input_file())


def words(lines):
    """Yield each run of letters or digits, in lower case. NFC joins an accent to its letter."""
    for line in lines:
        yield from re.findall(r"[^\W_]+", normalize("NFC", line.lower()))
