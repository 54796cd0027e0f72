"""Comparing a job's result with the one that the user expects, for `run --expect`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from streamkit.check.compare import difference
from streamkit.diagnose.observations import refuse_loss
from streamkit.errors import LaunchError, StreamkitError, UsageError
from streamkit.events import Sample
from streamkit.formats.as_text import text_of_parts
from streamkit.formats.signatures import HEAD_SIZE, kind_of
from streamkit.formats.text import BOM
from streamkit.report.text import plural
from streamkit.report.trace import visible
from streamkit.storage.inputs import files_named, parts_of
from streamkit.units import MIB, format_size

_LARGEST = 256 * MIB  # Both sides are held in memory.
_MOST_SHOWN = 10


class Unexpected(StreamkitError):
    """The job ran, and its result is not the expected one."""


class Expectation:
    def __init__(self, path: str) -> None:
        """Read the expected result now, since the job may replace it."""
        self._path, self._result = path, bytearray()
        self._expected: list[bytes] = []
        size = 0
        try:
            files = files_named(path)
        except LaunchError as error:
            raise LaunchError(str(error).replace("The input", "The expected result", 1)) from None
        for file in files:
            text = bytearray()
            for chunk in text_of_parts([file], refuse_loss):
                text += chunk
                _refuse_large(size := size + len(chunk), path)
            if content := kind_of(bytes(text[:HEAD_SIZE])):
                raise UsageError(f"{file.path} is {content}, and --expect reads UTF-8 text. Convert it.")
            self._expected += _lines(bytes(text).removeprefix(BOM))

    def add(self, chunks: Iterable[bytes]) -> None:
        for chunk in chunks:
            self._result += chunk
            _refuse_large(len(self._result), "The result")

    def verify(self, output: str | None) -> str:
        """Return a line that confirms a match, or raise an error that shows the difference.

        The result is in the folder `output`, or else it has been added.
        """
        if output:
            self.add(text_of_parts(parts_of(output), refuse_loss))
        found = _lines(bytes(self._result))
        missing, extra = difference(self._expected, found)
        if missing or extra:
            raise Unexpected("\n".join([f"The result differs from {self._path}.", *_differences(missing, extra)]))
        return f"The result matches {self._path}: {plural(len(found), 'record')}."


def _refuse_large(size: int, what: str) -> None:
    if size > _LARGEST:
        raise UsageError(f"{what} is over {format_size(_LARGEST)}, which is the most that --expect compares.")


def _lines(text: bytes) -> list[bytes]:
    """Line ends, blank lines and trailing tabs do not count."""
    return [line for line in (line.rstrip(b"\t") for line in text.splitlines()) if line]


def _differences(missing: list[bytes], extra: list[bytes]) -> Iterator[str]:
    expected, found = _by_key(missing), _by_key(extra)
    kinds = {
        "missing": [_shown(lines) for key, lines in expected.items() if key not in found],
        "extra": [_shown(lines) for key, lines in found.items() if key not in expected],
        "changed": [f"{_shown(found[key])}    expected {_shown(expected[key])}" for key in expected if key in found],
    }
    for kind, rows in kinds.items():
        if rows:
            yield f"  {plural(len(rows), f'{kind} key')}:"
            yield from (f"    {row}" for row in rows[:_MOST_SHOWN])
            yield from ["    ..."] if len(rows) > _MOST_SHOWN else []


def _by_key(lines: list[bytes]) -> dict[bytes, list[bytes]]:
    by_key = defaultdict(list)
    for line in sorted(lines):
        by_key[line.partition(b"\t")[0]].append(line)
    return by_key


def _shown(lines: list[bytes]) -> str:
    key, tab, value = lines[0][:200].decode(errors="surrogateescape").partition("\t")
    return visible(Sample(0, "", key, tab + value)) + (f" and {len(lines) - 1:,} more" if len(lines) > 1 else "")
