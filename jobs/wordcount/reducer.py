#!/usr/bin/env python3
"""Add up the counts of each word. Sums of sums are sums, so this is the combiner too."""

# Latin-1 gives each byte a character, so any text passes unchanged in any locale.
BYTES = {"encoding": "latin-1", "newline": "\n"}


def main():
    current, total = None, 0
    with open(0, **BYTES) as stdin, open(1, "w", **BYTES) as stdout:
        for line in stdin:
            word, _, count = line.partition("\t")
            if word == current:
                total += int(count)
                continue
            if current is not None:
                stdout.write(f"{current}\t{total}\n")
            current, total = word, int(count)
        if current is not None:
            stdout.write(f"{current}\t{total}\n")


if __name__ == "__main__":
    main()
