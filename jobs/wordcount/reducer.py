#!/usr/bin/env python3
"""Add up the counts of each word. Sums of sums are sums, so this is the combiner too."""

# Latin-1 gives each byte a character, so any text passes unchanged in any locale.
BYTES = {"encoding": "latin-1", "newline": "\n"}


def main():
    current, total = None, 0
    with open(0, **BYTES) as stdin, open(1, "w", **BYTES) as stdout:
        # Cutting and printing many lines at once is quicker than taking each alone.
        for block in iter(lambda: stdin.read(1 << 14) + stdin.readline(), ""):
            fields, finished = block.replace("\n", "\t").split("\t"), []
            for word, count in zip(fields[::2], map(int, fields[1::2])):
                if word == current:
                    total += count
                    continue
                if current is not None:
                    finished.append(f"{current}\t{total}\n")
                current, total = word, count
            stdout.write("".join(finished))
        if current is not None:
            stdout.write(f"{current}\t{total}\n")


if __name__ == "__main__":
    main()
