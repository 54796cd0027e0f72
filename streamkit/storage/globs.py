"""Hadoop's glob patterns: `*`, `?`, `[a-c]`, `[!a]`, `[^a]`, `{a,b}` and backslash escapes."""

import os
import re
from contextlib import suppress
from typing import Protocol

from streamkit.errors import LaunchError

MOST_ALTERNATIVES = 10_000
MOST_PATHS = 1_000_000

_TOKEN = re.compile(r"\\.|\[[!^]?+(?:\\[^/]|[^\]\\/])+\]|.", re.DOTALL)


class Tree(Protocol):
    """The folders that a pattern is matched against."""

    def names_in(self, path: str) -> list[str]:
        """Return what a folder holds, and nothing for any other path."""

    def exists(self, path: str) -> bool: ...


class Disk:
    """Unlike `os.path`, this raises an error where it cannot tell, so that an unreadable folder is not skipped."""

    def names_in(self, path: str) -> list[str]:
        with suppress(FileNotFoundError, NotADirectoryError):
            return os.listdir(path)
        return []

    def exists(self, path: str) -> bool:
        with suppress(FileNotFoundError, NotADirectoryError):
            return bool(os.lstat(path))
        return False


DISK = Disk()


def expand(pattern: str, tree: Tree = DISK) -> list[str]:
    """Return the absolute paths that match, sorted."""
    tokens = _TOKEN.findall(pattern)
    if "[" in tokens or "\\" in tokens:
        raise LaunchError(
            f"The input pattern {pattern} has an empty or unclosed `[`, or ends in `\\`. Escape it with `\\`."
        )
    if "\0" in pattern:
        raise LaunchError(f"The input {pattern!r} has a NUL character, which no path can have.")
    # Hadoop expands braces that hold a slash, duplicates included, and matches all others against a folder's names.
    spans_folders = re.search(r"\{[^}]*/", pattern)
    paths: list[str] = []
    for alternative in _alternatives(tokens, pattern):
        if spans_folders or _depth(alternative) == _depth(pattern):
            paths += _matches(alternative, tree)
        refuse_too_many(len(paths), pattern)
    return sorted(paths if spans_folders else set(paths))


def matches_within(pattern: str, names: list[str]) -> bool:
    """Say whether a relative pattern matches some adjacent names of a path."""
    for alternative in _alternatives(_TOKEN.findall(pattern), pattern):
        parts = [_compile(_TOKEN.findall(part)) for part in alternative.split("/") if part]
        for start in range(len(names) - len(parts) + 1):
            if all(part.fullmatch(name) for part, name in zip(parts, names[start:], strict=False)):
                return True
    return False


def refuse_too_many(count: int, pattern: str) -> None:
    if count > MOST_PATHS:
        raise LaunchError(f"The input {pattern} has more than {MOST_PATHS:,} files. Join them into fewer.")


def _alternatives(tokens: list[str], pattern: str) -> list[str]:
    """Expand the braces, so that `a{b,c}` gives `ab` and `ac`."""
    # Each open brace has the texts that come before it, and its finished choices.
    open_braces: list[tuple[list[str], list[str]]] = []
    current = [""]
    for token in tokens:
        if token == "{":
            open_braces.append((current, []))
            current = [""]
        elif token in ",}" and open_braces:
            before, choices = open_braces[-1]
            choices += current
            if len(before) * len(choices) > MOST_ALTERNATIVES:
                raise LaunchError(f"The braces in {pattern} make more than {MOST_ALTERNATIVES:,} patterns. Use `*`.")
            current = [""]
            if token == "}":
                current = [start + choice for start in before for choice in choices]
                open_braces.pop()
        else:
            current = [text + token for text in current]
    if open_braces:
        raise LaunchError(f"The input pattern {pattern} has a `{{` that is not closed. Escape it with `\\`.")
    return current


def _depth(pattern: str) -> int:
    """Count a path's names. The empty choice in `in/{a,}` has one too few, and must not match the whole folder."""
    return sum(name not in ("", ".", "..") for name in pattern.split("/"))


def _matches(pattern: str, tree: Tree) -> list[str]:
    paths = ["/" if pattern.startswith("/") else os.getcwd()]
    for component in os.path.normpath(pattern).split("/"):
        tokens = _TOKEN.findall(component)
        if any(token[0] in "*?[" for token in tokens):
            matches = _compile(tokens).fullmatch
            paths = [os.path.join(path, name) for path in paths for name in tree.names_in(path) if matches(name)]
            refuse_too_many(len(paths), pattern)
        else:
            name = "".join(token[-1] for token in tokens)
            paths = [os.path.normpath(os.path.join(path, name)) for path in paths]
    return list(filter(tree.exists, paths))


def _compile(tokens: list[str]) -> re.Pattern[str]:
    """Compile `a*b*c` as `(?>a)(?>.*?b)(?>.*?c$)`. Atomic groups never backtrack, so many stars take linear time."""
    regex = "".join(")(?>.*?" if token == "*" else _as_regex(token) for token in tokens)
    try:
        return re.compile(rf"(?>{regex}\Z)", re.DOTALL)
    except re.error as error:
        raise LaunchError(f"The input pattern {''.join(tokens)} has a {error.msg}.") from None


def _as_regex(token: str) -> str:
    if not token.startswith("["):
        return "." if token == "?" else re.escape(token[-1])
    negation = "^" if token[1] in "!^" else ""
    members = re.findall(r"\\?.", token[1 + len(negation) : -1], re.DOTALL)
    return f"[{negation}{''.join(each if each == '-' else re.escape(each[-1]) for each in members)}]"
