#!/usr/bin/env python3
"""Print `document<TAB>number of words` for this split."""

from documents import document_name, words

from streamkit.task import run_mapper


def mapper(lines):
    yield document_name(), sum(1 for _ in words(lines))


if __name__ == "__main__":
    run_mapper(mapper)
