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
        r"^(?P<error>\w*Error\b.*)\n(?:    at .*\n)*?"
        r"    at (?:.*\()?(?!node:)(?P<file>[^\s():]+):(?P<line>\d+):\d+",  # Node
        r"^(?P<error>.+) at (?P<file>\S+) line (?P<line>\d+)[.,].*\n?\Z",  # Perl
        r"^(?P<file>[^\s:]+):(?P<line>\d+):in [`'].*?': (?P<error>.+)",  # Ruby
        r"^(?:[gmn]?awk: )?(?P<file>[^\s:]+):(?: line | )?(?P<line>\d+): (?P<error>.+)\n?\Z",  # awk and sh
    )
]


def without_copies(stderr: str, own_path: OwnPath = lambda name: "") -> str:
    """Name the user's files in place of their copies, and leave out the task library's frames."""
    return _COPY.sub(lambda match: own_path(match[1]) or match[1], _LIBRARY_FRAME.sub("", stderr))


def find_origin(stderr: str, own_path: OwnPath) -> Origin | None:
    """Return the innermost place in the user's files that stderr blames."""

    def own(path: str) -> str:
        copy = _COPY.match(f'"{path}", line', 1)
        return own_path(copy[1] if copy else os.path.normpath(path))

    frames = list(_FRAME.finditer(stderr.rpartition("Traceback (most recent call last):\n")[2]))
    if frames:
        last = frames[-1]
        error = without_copies(last.string[last.end() :].strip(), own_path)
        if not (frame := next((frame for frame in reversed(frames) if own(frame[1])), None)) or not error:
            return None
        # Source that cannot be compiled is in no function. A record given to `eval` is in no file of the user's.
        is_syntax = frame is last and not frame[3] and bool(_SYNTAX_ERROR.match(error))
        return Origin(own(frame[1]), int(frame[2]), (frame[4] or "").strip(), error, is_syntax)
    for pattern in _OTHER_LANGUAGES:
        if (match := pattern.search(stderr)) and (path := own(match["file"])):
            return Origin(path, int(match["line"]), "", without_copies(match["error"], own_path))
    return None
