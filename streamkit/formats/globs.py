"""Hadoop's glob patterns: `*`, `?`, `[a-c]`, `[!a]`, `[^a]`, `{a,b}` and backslash escapes."""

import fnmatch
import os
import re

from streamkit.errors import LaunchError

MOST_ALTERNATIVES = 10_000
MOST_PATHS = 1_000_000

_TOKEN = re.compile(r"\\.|\[[^\]]*\]|.", re.DOTALL)


def expand(pattern: str) -> list[str]:
    """Return the absolute paths that match, sorted."""
    tokens = _TOKEN.findall(pattern)
    if "[" in tokens or "\\" in tokens:
        raise LaunchError(f"The input pattern {pattern} has a `[` or `\\` that is not closed. Escape it with `\\`.")
    paths: list[str] = []
    for alternative in _alternatives(tokens, pattern):
        paths += _matches("".join(alternative))
        refuse_too_many(len(paths), pattern)
    # Hadoop expands braces that hold a slash, duplicates included, and matches all others in one pass.
    return sorted(paths if re.search(r"\{[^}]*/", pattern) else set(paths))


def refuse_too_many(count: int, pattern: str) -> None:
    if count > MOST_PATHS:
        raise LaunchError(f"The input {pattern} has more than {MOST_PATHS:,} files. Join them into fewer.")


def _alternatives(tokens: list[str], pattern: str) -> list[str]:
    # For each open brace: the texts before it, and its finished choices.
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


def _matches(pattern: str) -> list[str]:
    paths = ["/" if pattern.startswith("/") else os.getcwd()]
    for component in os.path.normpath(pattern).split("/"):
        tokens = _TOKEN.findall(component)
        if any(token[0] in "*?[" for token in tokens):
            matches = re.compile(fnmatch.translate("".join(map(_for_fnmatch, tokens)))).match
            folders = filter(os.path.isdir, paths)
            paths = [os.path.join(path, name) for path in folders for name in os.listdir(path) if matches(name)]
            refuse_too_many(len(paths), pattern)
        else:
            name = "".join(token[-1] for token in tokens)
            paths = [os.path.normpath(os.path.join(path, name)) for path in paths]
    return list(filter(os.path.lexists, paths))


def _for_fnmatch(token: str) -> str:
    if token.startswith("\\"):
        return f"[{token[1]}]" if token[1] in "*?[" else token[1]
    return re.sub(r"^\[\^", "[!", re.sub(r"\\(.)", r"\1", token))
