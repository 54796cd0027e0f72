"""RegexMapper, with the pattern translated from Java's dialect."""

import os
import re
import warnings
from collections.abc import Callable
from functools import partial

from streamkit.columns.records import Pairs
from streamkit.columns.strings import Strings
from streamkit.columns.writables import TEXT
from streamkit.engine.builtin.regex_search import find_all
from streamkit.engine.builtin.registry import IsolatedMapper, each_once
from streamkit.errors import DataError, Unsupported, UsageError
from streamkit.hadoop.conf import Conf

_CLASSES = {
    "Lower": "a-z",
    "Upper": "A-Z",
    "Alpha": "a-zA-Z",
    "Digit": "0-9",
    "Alnum": "a-zA-Z0-9",
    "XDigit": "0-9a-fA-F",
    "Punct": r"!-/:-@\[-`{-~",
    "Space": r"\s",
    "Blank": r" \t",
    "ASCII": r"\x00-\x7f",
}
_OUTSIDE_A_CLASS = {".": "[^\n\r\x85\u2028\u2029]", r"\b": r"(?u:\b)", r"\B": r"(?u:\B)", r"\z": r"\Z", r"\Z": "$"}
_TOKEN = re.compile(r"\\Q.*?(?:\\E|$)|\\p\{\w+\}|\\.|\(\?<(?=\w)|\[\^?\]?|&&|.", re.DOTALL)


def java_pattern(pattern: str) -> re.Pattern[str]:
    """Compile a pattern of Java's dialect, refusing whatever Python would read differently."""
    refusal = Unsupported(f"The regular expression {pattern}")
    parts, in_class = [], False
    dot_is_all = bool(re.search(r"\(\?[a-z]*s", pattern))
    flags = re.match(r"\(\?([a-zA-Z]+)\)", pattern)
    if re.search(r"\(\?[a-zA-Z-]*[uU]", pattern[flags.end() if flags else 0 :]) or (flags and "U" in flags[1]):
        raise refusal
    # Java's `u` folds the case of all letters. Python's does too, but would also widen \w, \d and \s.
    folds_unicode = bool(flags and "u" in flags[1])
    if folds_unicode and re.search(r"\\[wWdDsSp]", pattern):
        raise refusal
    for token in _TOKEN.findall(pattern):
        if token in (r"\v", r"\0") or (in_class and token[0] in "[&" and token != "&"):
            raise refusal
        if token.startswith(r"\Q"):
            token = re.escape(token[2:].removesuffix(r"\E"))
        elif token.startswith(r"\p{") and token[3:-1] in _CLASSES:
            token = _CLASSES[token[3:-1]] if in_class else f"[{_CLASSES[token[3:-1]]}]"
        elif token[0] == "[" or token == "]":
            in_class = token != "]"
        elif not in_class and not (token == "." and dot_is_all):
            token = "(?P<" if token == "(?<" else _OUTSIDE_A_CLASS.get(token, token)
        parts.append(token)
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile("".join(parts), re.UNICODE if folds_unicode else re.ASCII)
    except (re.error, ValueError, OverflowError, RecursionError):
        raise refusal from None


def mapper(conf: Conf) -> IsolatedMapper:
    """The search runs in a helper process, since a pattern can backtrack for ever and a thread cannot be killed."""
    if not (text := os.fsdecode(conf.regex)):
        raise UsageError("RegexMapper needs its pattern: -D mapreduce.mapper.regex=...")
    pattern, group = java_pattern(text), conf.regex_group
    if not 0 <= group <= pattern.groups:
        raise UsageError(f"The regular expression {text} has no group {group}.")

    def matches(search: Callable[[list[bytes]], list[bytes] | None], pairs: Pairs) -> Pairs:
        pairs.require("RegexMapper", value=TEXT)
        found = search(pairs.as_java_strings().values.pack().to_arrow().to_pylist())
        if found is None:
            raise DataError(f"Group {group} of the regular expression {text} took no part in one of its matches.")
        return each_once(Strings.of(found).spans)

    return IsolatedMapper(partial(find_all, pattern, group), matches)
