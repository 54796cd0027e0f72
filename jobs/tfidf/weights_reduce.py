#!/usr/bin/env python3
"""Print `word<TAB>document<TAB>weight`: its share of the document, times ln(documents / documents with it)."""

from math import log

from streamkit.task import run_reducer, side_lines


def reducer(groups):
    lengths = dict(line.split("\t") for line in side_lines("lengths"))
    for word, values in groups:
        counts = [value.split("\t") for value in values]
        rarity = log(len(lengths) / len(counts))
        for document, count in counts:
            yield word, document, f"{int(count) / int(lengths[document]) * rarity:.9f}"


if __name__ == "__main__":
    run_reducer(reducer)
