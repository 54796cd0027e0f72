#!/usr/bin/env python3
"""Print `word<TAB>document<TAB>count` for each word of this split. The word and the document together are the key."""

from collections import Counter

from documents import document_name, words

from streamkit.task import run_mapper


def mapper(lines):
    document = document_name()
    for word, count in Counter(words(lines)).items():
        yield (word, document), count


if __name__ == "__main__":
    run_mapper(mapper)
