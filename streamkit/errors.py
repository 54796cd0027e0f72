"""Errors that users see. Each carries the exit code that the command ends with."""

import errno
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class StreamkitError(Exception):
    """A problem that the message explains, so no traceback is shown."""

    exit_code = 1


class UsageError(StreamkitError):
    """The command line or the job is wrong as written."""

    exit_code = 2


class Unsupported(UsageError):
    """Hadoop could run this, and streamkit would not give its result."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is not emulated. Run this job on a real Hadoop with `mapred streaming`.")


class LaunchError(StreamkitError):
    """The inputs or the output cannot be used. The code is Hadoop's for the same fault."""

    exit_code = 5


class DataError(StreamkitError):
    """A file is corrupt or a record is past a limit, so that another attempt cannot help."""


def require_posix() -> None:
    if sys.platform == "win32":
        raise StreamkitError("On Windows, streamkit needs WSL: run `wsl --install`, then install streamkit inside it.")


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Add the file's name to the error of a failed write."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or (path if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) else None)
        raise


def closest(word: str, choices: Iterable[str], likeness: float = 0.7) -> str | None:
    import difflib

    by_lower = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_lower, n=1, cutoff=likeness)
    return by_lower[close[0]] if close else None


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a sentence to append to a message, or nothing if no choice is close."""
    choice = closest(word, choices)
    return f" Did you mean {choice}?" if choice else ""
