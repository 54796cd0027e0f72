#!/usr/bin/env python3
"""Turn each input line into records. A record is a key followed by a value."""

from streamkit.task import count, run_mapper


def mapper(lines):
    for line in lines:
        count("input", "lines")
        for word in line.lower().split():
            yield word, 1


if __name__ == "__main__":
    run_mapper(mapper)
