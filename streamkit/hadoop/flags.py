"""Cutting a `mapred streaming` argument list into flags and values, as its two parsers do."""

import re
import shlex
from collections import defaultdict, deque
from collections.abc import Sequence

from streamkit.errors import Unsupported, UsageError, did_you_mean

FlagValues = defaultdict[str, list[str]]

GENERIC = ("D", "conf", "fs", "jt", "files", "archives", "libjars", "tokenCacheFile")
MANY_VALUES = ("input", "file", "cacheFile", "cacheArchive")
ONE_VALUE = (
    *("output", "mapper", "combiner", "reducer", "inputformat", "outputformat", "partitioner", "numReduceTasks"),
    *("inputreader", "io", "mapdebug", "reducedebug", "dfs", "additionalconfspec", "cmdenv", "jobconf"),
)
NO_VALUE = ("lazyOutput", "verbose", "background", "debug", "help", "info")
STREAMING = MANY_VALUES + ONE_VALUE + NO_VALUE
_FLAGS = [f"-{name}" for name in GENERIC + STREAMING]
_COMMANDS = ("mapper", "combiner", "reducer")

GENERIC_FIRST = "Generic options such as {flag} must come before -input, -mapper and the other streaming options."


def read_flags(arguments: Sequence[str]) -> FlagValues:
    """Return every flag's values in order. A flag without a value has an empty string."""
    words = deque(arguments)
    if words and words[0] in ("dumptb", "loadtb"):
        raise Unsupported(f"The typed-bytes tool {words[0]}")
    if words and words[0] == "streamjob":
        words.popleft()
    flags = take_generic(words)
    while words:
        word = words.popleft()
        if word == "--" and not words:
            break
        if not (flag := _streaming(word)):
            raise UsageError(_unexpected(word, arguments[: len(arguments) - len(words) - 1], list(words)))
        flags[flag] += [""] if flag in NO_VALUE else _take_values(flag, words)
    return flags


def take_generic(words: deque[str]) -> FlagValues:
    """Remove the generic options from the front of the words, and return their values."""
    flags: FlagValues = defaultdict(list)
    while words and (generic := _generic(words[0])):
        words.popleft()
        name, value = generic
        if value is None:
            if not words or _generic(words[0]):
                raise UsageError(f"-{name} needs a value.")
            value = words.popleft()
        flags[name].append(_unquoted(value))
    if words and words[0] == "--":
        words.popleft()
    return flags


def misplaced_generic(word: str) -> str | None:
    """Return advice if the word is a generic option that came too late."""
    generic = _generic(word)
    return GENERIC_FIRST.format(flag=f"-{generic[0]}") if generic else None


def _generic(word: str) -> tuple[str, str | None] | None:
    match = re.fullmatch(r"--?([^=]+)(?:=(.*))?", word, re.DOTALL)
    if match and match[1] in GENERIC:
        return match[1], match[2]
    return ("D", word[2:]) if word.startswith("-D") else None


def _streaming(word: str) -> str | None:
    name = word.removeprefix("-").removeprefix("-")
    return name if word.startswith("-") and name in STREAMING else None


def _take_values(flag: str, words: deque[str]) -> list[str]:
    values: list[str] = []
    while words and not _streaming(words[0]) and (not values or flag in MANY_VALUES):
        values.append(_unquoted(words.popleft()))
    if not values:
        raise UsageError(f"-{flag} needs a value.")
    return values


def _unquoted(value: str) -> str:
    return value[1:-1] if re.fullmatch(r'"[^"]*"', value) else value


def _unexpected(word: str, before: Sequence[str], after: Sequence[str]) -> str:
    """Explain a word that is no flag and no flag's value."""
    if advice := misplaced_generic(word):
        return advice
    if word == "-" and after and f"-{after[0]}" in _FLAGS:
        return f"Write -{after[0]} with no space after its hyphen."
    flag, value = _last_flag(before)
    if not word.startswith("-"):
        return f"Unexpected argument {word!r}. {_why_left_over(word, flag, value)}".rstrip()
    name, equals, _ = word.partition("=")
    if equals and _streaming(name):
        return f"Write a space after {name}, not `=`."
    if not (hint := did_you_mean(name, _FLAGS)) and flag in _COMMANDS:
        hint = f" If it belongs to the {flag}, put that whole command in quotes."
    return f"Unknown option {word}.{hint}"


def _last_flag(words: Sequence[str]) -> tuple[str, str]:
    """Return the flag and the value with which the words end, or two empty strings."""
    if len(words) > 1 and words[-2].startswith("-") and words[-2].lstrip("-") in GENERIC + STREAMING:
        return words[-2].lstrip("-"), words[-1]
    generic = _generic(words[-1]) if words else None
    return (generic[0], generic[1] or "") if generic else ("", "")


def _why_left_over(word: str, flag: str, value: str) -> str:
    if f"-{word}" in _FLAGS:
        return f"Did you mean -{word}?"
    if flag in ("files", "archives", "libjars"):
        return f"-{flag} takes one list, with commas and no spaces: -{flag} {value.rstrip(',')},{word.lstrip(',')}"
    if flag in ("D", "jobconf", "cmdenv"):
        if "=" not in value or value.endswith("=") or word.startswith("="):
            return f"Write -{flag} NAME=VALUE, with no space around the `=`."
        if "=" in word:
            return f"Each setting needs a -{flag} of its own: -{flag} {word}"
    if flag == "inputreader" and value.endswith(","):
        return "Write no space after a comma in -inputreader."
    if flag in _COMMANDS:
        return f"Quote a command that has arguments: -{flag} {shlex.quote(f'{value} {word}')}"
    if flag and flag not in NO_VALUE:
        return f"-{flag} takes one value. If that has a space in it, put it in quotes."
    return ""


def split_command(command: str) -> list[str]:
    """Cut a command into words as Hadoop does: no shell, and every quote ends the current word."""
    matches = re.finditer(r"""'([^']*)'?|"([^"]*)"?|([^ '"]+)""", command)
    return [word for match in matches if (word := match[1] or match[2] or match[3])]
