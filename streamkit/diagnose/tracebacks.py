"""Reading a script's stderr: where in the user's own files it failed, and with what error."""

import os
import re
from collections.abc import Callable

from streamkit.events import Origin

# Gives the user's own path for a file's name in a task's folder, or "" if the file is not the user's.
OwnPath = Callable[[str], str]

# A task's folder, or the folder of one shipped file's copy, here or on YARN.
_COPY = re.compile(
    r"""(?:(?<=")/[^"\n]*?|(?<![^\s"'():=`])/[^\s"'():=`]*?)"""
    r"/(?:attempt_\w+|container_\w+|job_local\w+/\d+|filecache/\d+)/"
    r"""(?:\./)?((?<=/)[^"\n]+(?=", line)|[^\s"'():]+)"""
)
_LIBRARY_FRAME = re.compile(
    r'^  File "(<frozen [^"]*|[^"]*(streamkit/task|streamkit-call)\.py)", line .*\n(    .*\n)*', re.MULTILINE
)
_FRAME = re.compile(
    r'^  File "(.*)", line (\d+)(, in .*)?\n(?:    (.*)\n)?(?:    .*\n|  \[Previous .*\n)*', re.MULTILINE
)
_SYNTAX_ERROR = re.compile(r"(Sorry: )?(Syntax|Indentation|Tab)Error\b")
_OTHER_LANGUAGES = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        # Node names the place of a syntax error, or of a thrown text, first.
        r"^(?:file://)?(?P<file>/[^\n:]+):(?P<line>\d+)\n.*\n[ \t^]*\n\n?(?P<error>.+)",
        r"^(?P<error>\w*Error\b.*)\n(?:Require stack:\n(?:- .*\n)*)?(?:    at .*\n)*?"
        r"    at (?:.*\()?(?:file://)?(?!node:)(?P<file>[^\s():]+):(?P<line>\d+):\d+",  # Node
        r"^(?P<error>.+?)(?: \(@INC .*\))? at (?P<file>\S+) line (?P<line>\d+)[.,].*\n?"
        r"(?:(?:BEGIN failed|Compilation failed|Execution of ).*\n?)*\Z",  # Perl
        r"^(?P<file>[^\s:]+):(?P<line>\d+):in [`'].*?': (?P<error>.+)",  # Ruby
        r"^\S+:\d+:in [`'].*?': (?P<error>.+)\n(?:.*\n)*?"
        r"\tfrom (?!/usr/)(?P<file>[^\s:<]+):(?P<line>\d+):in ",  # Ruby, from inside a library
        r"^(?:[gmn]?awk: )?(?P<file>[^\s:]+):(?: line | )?(?P<line>\d+): (?P<error>.+)\n?\Z",  # awk and sh
    )
]
# What interpreters print after an error, and says nothing about it.
_TRAILER = re.compile(
    r"\s*|Node\.js v.*|\(Use `node .*|\s+(at|from) \S.*|Require stack:|- /.*|\}"
    r"|  (code|errno|syscall|path|url|requireStack): .*|    '/.*',?|  \],?"
    r"|Execution halted|Calls: .*|BEGIN failed--.*"
)


def up_to_error(stderr: str) -> list[str]:
    """Return the lines of stderr, ending on the one that holds the error."""
    lines = stderr.splitlines()
    while len(lines) > 1 and _TRAILER.fullmatch(lines[-1]):
        lines.pop()
    return lines


def last_error(stderr: str) -> str:
    """Return the error that ended a script, without earlier ones that it got over."""
    if frames := list(_FRAME.finditer(stderr)):
        return stderr[frames[-1].end() :]
    return "\n".join(up_to_error(stderr)[-6:])


def place_of_copy(path: str) -> tuple[bool, str]:
    """Return whether a path lies beside a shipped file's copy, and the path from there or from the task's folder."""
    copy = _COPY.match(f'"{path}", line', 1)
    if not copy:
        return False, path
    return not re.search(r"/(attempt|container)_\w+/", path), copy[1]


def without_copies(stderr: str, own_path: OwnPath = lambda name: "") -> str:
    """Name the user's files in place of their copies, and leave out the task library's frames."""
    return _COPY.sub(lambda match: own_path(match[1]) or match[1], _LIBRARY_FRAME.sub("", stderr))


def find_origin(stderr: str, own_path: OwnPath, in_error: OwnPath) -> Origin | None:
    """Return the innermost place in the user's files that stderr blames. `in_error` names the error's files."""

    def own(path: str) -> str:
        return own_path(os.path.normpath(place_of_copy(path)[1]))

    frames = list(_FRAME.finditer(stderr.rpartition("Traceback (most recent call last):\n")[2]))
    if frames:
        last = frames[-1]
        error = without_copies(last.string[last.end() :].strip(), in_error)
        if not (frame := next((frame for frame in reversed(frames) if own(frame[1])), None)) or not error:
            return None
        # Source that cannot be compiled is in no function. A record given to `eval` is in no file of the user's.
        is_syntax = frame is last and not frame[3] and bool(_SYNTAX_ERROR.match(error))
        return Origin(own(frame[1]), int(frame[2]), (frame[4] or "").strip(), error, is_syntax)
    for pattern in _OTHER_LANGUAGES:
        if (match := pattern.search(stderr)) and (path := own(match["file"])):
            return Origin(path, int(match["line"]), "", without_copies(match["error"], in_error))
    return None
