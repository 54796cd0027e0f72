"""What every input format is."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from streamkit.errors import DataError
from streamkit.formats.listing import InputFile
from streamkit.formats.splits import Split
from streamkit.formats.writables import Pairs
from streamkit.job.conf import Conf
from streamkit.shuffle.lines import Chunk
from streamkit.units import MIB


class Reading(NamedTuple):
    conf: Conf
    max_record: int = 256 * MIB
    warn: Callable[[str], None] = lambda _: None  # is told of data that Hadoop would lose without a word


def refuse(text: str) -> None:
    """The `warn` of a reader that must lose nothing."""
    raise DataError(text)


class Records(NamedTuple):
    """Some of a split's records. Neither form of them is made until it is asked for."""

    size: int
    progress: int  # bytes of the split that have been read
    pairs: Callable[[], Pairs]
    value_lines: Chunk | None = None  # the values, each with a newline, where they lie so already

    @classmethod
    def of(cls, pairs: Pairs, progress: int) -> "Records":
        return cls(pairs.keys.size, progress, lambda: pairs)


class InputFormat(NamedTuple):
    splits: Callable[[list[InputFile], Conf], Iterable[Split]]
    read: Callable[[Split, Reading], Iterator[Records]]


def corrupt(path: str, kind: str, offset: int, fault: object) -> DataError:
    return DataError(f"{path} is not a valid {kind}, at byte {offset}: {fault}.")
