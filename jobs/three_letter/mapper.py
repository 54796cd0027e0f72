#!/usr/bin/env python3
"""Print each `title<TAB>text` line with only its three-letter words left, and count the words of each length."""

import re
import sys
from collections import Counter
from unicodedata import normalize

counters = Counter()
with open(0, encoding="utf-8-sig", errors="surrogateescape") as stdin:
    for line in stdin:
        title, tab, text = line.partition("\t")
        if tab:
            words = re.findall(r"[^\W_]+", normalize("NFC", text))  # NFC joins an accent to its letter.
            kept = " ".join(word for word in words if len(word) == 3)
            sys.stdout.buffer.write(f"{title}\t{kept}\n".encode("utf-8", "surrogateescape"))
            for word in words:  # Hadoop limits the number of counters, so the longest words share one.
                counters["word length", len(word) if len(word) < 30 else "30 or more"] += 1
        elif line.strip():
            counters["lines", "without a tab"] += 1

for (group, name), amount in counters.items():
    print(f"reporter:counter:{group},{name},{amount}", file=sys.stderr)
