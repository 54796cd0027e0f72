#!/usr/bin/env python3
"""Print each palindrome as a key, so that the shuffle brings its repeats together."""

import re
import sys


def is_palindrome(word):
    letters = re.sub(r"[^A-Za-z]", "", word).lower()
    return len(letters) >= 2 and letters == letters[::-1]


with open(0, encoding="utf-8-sig", errors="surrogateescape") as stdin:
    for line in stdin:
        for word in re.findall(r"\S+", line, re.ASCII):
            if is_palindrome(word):
                sys.stdout.buffer.write(word.encode("utf-8", "surrogateescape") + b"\n")
