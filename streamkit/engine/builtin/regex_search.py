"""RegexMapper's search. It runs in a helper process, which starts quickly because this imports so little."""

import re
from collections.abc import Iterator
from itertools import chain
from operator import itemgetter


def find_all(pattern: re.Pattern[str], group: int, lines: list[bytes]) -> Iterator[list[bytes] | None]:
    """Yield one list with that group of every match, or None if the group took no part in some match."""
    found = list(map(itemgetter(group), chain.from_iterable(map(pattern.finditer, map(bytes.decode, lines)))))
    yield None if None in found else list(map(str.encode, found))
