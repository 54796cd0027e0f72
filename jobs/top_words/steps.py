"""Count the words, and then keep the commonest."""

import heapq
import os
import re
from itertools import islice
from unicodedata import normalize


def words(lines):
    """Yield `word<TAB>1` for each word, in lower case. The combiner adds up the ones before the shuffle."""
    for line in lines:
        # A word is a run of letters or digits. NFC joins an accent to its letter.
        for word in re.findall(r"[^\W_]+", normalize("NFC", line.lower())):
            yield word, 1


def total(groups):
    """Add up the counts of each word. A sum of sums is still the sum, so this is also the combiner."""
    for word, counts in groups:
        yield word, sum(map(int, counts))


def commonest(lines):
    """Yield the $TOP commonest words of this split. No other word in it can be among the commonest of all."""
    records = (line.split("\t") for line in lines)
    # With its count negated, the commonest word is the smallest, and ties go by the word.
    ranked = ((-int(count), word) for word, count in records)
    for negated_count, word in heapq.nsmallest(int(os.environ["TOP"]), ranked):
        yield word, -negated_count


def first(groups):
    """The shuffle has put the commonest words first, so keep the first $TOP of them."""
    for word, counts in islice(groups, int(os.environ["TOP"])):
        yield word, next(counts)
