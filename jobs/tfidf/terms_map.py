#!/usr/bin/env python3
"""Print `word<TAB>document<TAB>count`."""

from collections import Counter

from documents import document, words

from streamkit.task import run_mapper


def mapper(lines):
    name = document()
    for word, count in Counter(words(lines)).items():
        yield (word, name), count


if __name__ == "__main__":
    run_mapper(mapper)
