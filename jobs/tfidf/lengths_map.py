#!/usr/bin/env python3
"""Print `document<TAB>number of words`."""

from documents import document, words

from streamkit.task import run_mapper


def mapper(lines):
    yield document(), sum(1 for _ in words(lines))


if __name__ == "__main__":
    run_mapper(mapper)
