"""One call of a verb: its arguments, what it prints, and whether anything has failed."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from streamkit.errors import StreamkitError, UsageError
from streamkit.fs_shell.items import MISSING, Item, PathError, matches
from streamkit.report.text import printable


class Call:
    def __init__(self, verb: str, flags: dict[str, str], operands: list[str], default: str) -> None:
        self.verb, self.flags, self.operands = verb, flags, operands
        self.default = default  # This is the URI of the file system that a path without a scheme is on.
        self.failures = 0

    def has(self, *flags: str) -> bool:
        return any(flag in self.flags for flag in flags)

    def say(self, line: str) -> None:
        """Print a line. A script that reads it gets names as they are, and a terminal gets them made harmless."""
        self.write([os.fsencode((printable(line) if sys.stdout.isatty() else line) + "\n")])

    def write(self, chunks: Iterable[bytes]) -> None:
        for chunk in chunks:
            rest = memoryview(chunk)
            while rest:
                rest = rest[os.write(1, rest) :]

    def fail(self, message: str) -> None:
        self.failures += 1
        print(printable(f"{self.verb}: {message}"), file=sys.stderr)

    @contextmanager
    def reporting(self, item: object = None) -> Iterator[None]:
        """Report a problem with one path, so that the command goes on to the next."""
        try:
            yield
        except (UsageError, BrokenPipeError):
            raise
        except StreamkitError as error:
            self.fail(str(error))
        except OSError as error:
            name = error.filename if item is None else item
            self.fail(f"`{name}': {error.strerror or error}" if name else str(error))

    def expand(self, texts: Iterable[str], must_match: bool = True) -> list[Item]:
        """Expand all the arguments before any is acted on, as Hadoop does."""
        items: list[Item] = []
        for text in texts:
            with self.reporting(text):
                found = matches(text, self.default)
                if must_match and not found:
                    raise PathError(text, MISSING)
                items += found
        return items

    def each(self, items: Iterable[Item], act: Callable[[Item], object]) -> None:
        for item in items:
            with self.reporting(item):
                act(item)

    def each_below(self, items: Iterable[Item], act: Callable[[Item], object], recursive: bool = True) -> None:
        """Act on items that must exist, and on all that they hold. A link inside a folder is passed over."""

        def visit(item: Item) -> None:
            if item.parent and item.place.is_link(item.path):
                return
            is_folder = item.found.is_folder
            act(item)
            if recursive and is_folder:
                self.each(item.children(), visit)

        self.each(items, visit)
