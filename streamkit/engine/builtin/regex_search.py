"""RegexMapper's search, as a script: `regex_search.py PATTERN FLAGS GROUP` prints that group of each match on a line.

A line break within a record or a match travels as the byte FE or FF, which valid UTF-8 never holds.
"""

import re
import sys
from itertools import chain, repeat
from operator import itemgetter

HIDE, SHOW = bytes.maketrans(b"\n\r", b"\xfe\xff"), bytes.maketrans(b"\xfe\xff", b"\n\r")

if __name__ == "__main__":
    pattern, group = re.compile(sys.argv[1], int(sys.argv[2])), int(sys.argv[3])
    for block in iter(lambda: sys.stdin.buffer.read(1 << 16) + sys.stdin.buffer.readline(), b""):
        records = map(bytes.decode, map(bytes.translate, block.splitlines(), repeat(SHOW)))
        found = list(map(itemgetter(group), chain.from_iterable(map(pattern.finditer, records))))
        if None in found:
            sys.exit(f"Group {group} of the regular expression took no part in one of its matches.")
        sys.stdout.buffer.write(b"\n".join([*map(bytes.translate, map(str.encode, found), repeat(HIDE)), b""]))
