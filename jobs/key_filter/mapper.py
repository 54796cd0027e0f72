#!/usr/bin/env python3
"""Print the `key<TAB>value` lines whose key starts with $LETTER, in either case. A filter needs no reducer."""

import os
import sys

# The variable and the input are read as UTF-8 in any locale, and invalid bytes pass through unchanged.
letter = os.environb.get(b"LETTER", b"A").decode("utf-8", "surrogateescape")

with open(0, encoding="utf-8-sig", errors="surrogateescape") as stdin:
    for line in stdin:
        if line.startswith((letter.upper(), letter.lower())):
            sys.stdout.buffer.write(line.rstrip("\n").encode("utf-8", "surrogateescape") + b"\n")
