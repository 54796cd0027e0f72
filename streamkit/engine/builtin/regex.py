"""RegexMapper, with the pattern translated from Java's dialect."""

import os
import re
import sys
import warnings

from streamkit.columns.records import Pairs
from streamkit.columns.strings import Bytes, Spans, as_bytes, join
from streamkit.columns.writables import TEXT
from streamkit.engine.builtin import regex_search
from streamkit.engine.builtin.registry import PipedMapper, each_once
from streamkit.errors import Unsupported, UsageError
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.wording import setting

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


def mapper(conf: Conf) -> PipedMapper:
    """The search runs as a script, since a pattern can backtrack for ever and a thread cannot be killed."""
    if not (text := os.fsdecode(conf.regex)):
        raise UsageError(f"RegexMapper needs its pattern: {setting('mapreduce.mapper.regex', '...')}")
    pattern, group = java_pattern(text), conf.regex_group
    if not 0 <= group <= pattern.groups:
        raise UsageError(f"The regular expression {text} has no group {group}.")

    def stdin(pairs: Pairs) -> Bytes:
        pairs.require("RegexMapper", value=TEXT)
        return join(_translated(pairs.as_java_strings().values, regex_search.HIDE), b"\n").data

    argv = [sys.executable, "-IS", regex_search.__file__, pattern.pattern, str(pattern.flags), str(group)]
    return PipedMapper(argv, stdin, lambda lines: each_once(_translated(lines, regex_search.SHOW)))


def _translated(column: Spans, table: bytes) -> Spans:
    return column._replace(data=as_bytes(column.data.tobytes().translate(table)))
