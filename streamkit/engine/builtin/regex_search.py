"""RegexMapper's search. It runs in a helper process, which starts quickly because this imports so little."""

import re
from itertools import chain
from operator import itemgetter


def find_all(pattern: re.Pattern[str], group: int, lines: list[bytes]) -> list[bytes] | None:
    """Return that group of every match, or None if it took no part in one."""
    found = list(map(itemgetter(group), chain.from_iterable(map(pattern.finditer, map(bytes.decode, lines)))))
    return None if None in found else list(map(str.encode, found))
