#!/usr/bin/env python3
"""Print `word<TAB>document<TAB>weight`. The weight is the term frequency times the inverse document frequency."""

from math import log

from streamkit.task import run_reducer, side_lines


def reducer(groups):
    document_lengths = dict(line.split("\t") for line in side_lines("lengths"))
    for word, values in groups:
        documents_with_word = [value.split("\t") for value in values]
        inverse_document_frequency = log(len(document_lengths) / len(documents_with_word))
        for document, count in documents_with_word:
            term_frequency = int(count) / int(document_lengths[document])
            yield word, document, f"{term_frequency * inverse_document_frequency:.9f}"


if __name__ == "__main__":
    run_reducer(reducer)
