"""From a step's `partition` and `sort`, in sort(1)'s syntax, to options that Hadoop reads as they were meant."""

import re
import shlex

from streamkit.errors import UsageError
from streamkit.job.keyspec import parse_key_options
from streamkit.job.model import Ordering

_FIRST_FIELD = "-k1,1"


def read_ordering(partition: str, sort: str) -> Ordering | None:
    """Without `sort` the partition's fields are sorted. Without `partition`, the first that is sorted is used."""
    (partition, partition_separator), (sort, sort_separator) = _normalised(partition), _normalised(sort)
    if not partition and not sort:
        return None
    if partition and "-k" not in partition:
        raise UsageError(f'`partition` must name fields, as in "{_FIRST_FIELD}".')
    if partition_separator and sort_separator and partition_separator != sort_separator:
        raise UsageError("`partition` and `sort` must use one separator.")
    first_sorted = next((re.sub("[nr]", "", word) for word in sort.split() if word.startswith("-k")), _FIRST_FIELD)
    separator = partition_separator or sort_separator or "\t"
    return Ordering(partition or first_sorted, sort or partition, partition or _FIRST_FIELD, separator)


def _normalised(options: str) -> tuple[str, str]:
    """Returns the options, and the separator if -t gives one."""
    kept, separator = [], ""
    try:
        words = iter(shlex.split(options))
    except ValueError:
        raise UsageError(f"{options!r} has a quote that is not closed.") from None
    for word in words:
        match = re.fullmatch(r"-([nr]*)(?:([kt])(.*))?", word, re.DOTALL)
        if not match or word == "-":
            raise UsageError(f"Hadoop has no sort option {word}. It has -k, -n, -r and -t.")
        kept += [f"-{flag}" for flag in "nr" if flag in match[1]]
        value = match[2] and (match[3] or next(words, ""))
        if match[2] == "t":
            if len(value.encode()) != 1:
                raise UsageError("-t takes one ASCII character. A tab is the default.")
            separator = value
        elif match[2]:
            specs = parse_key_options(f"-k{value or '?'}").specs
            if not specs[0].first_field or not specs[0].first_char or 0 < specs[0].last_field < specs[0].first_field:
                raise UsageError(f"-k{value} selects nothing. Fields count from 1, and the end comes last.")
            kept.append(f"-k{value}")
    return " ".join(kept), separator
