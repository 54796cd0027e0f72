"""What the readers of tables share. Importing this does not load pyarrow."""

from __future__ import annotations

import json
from importlib import import_module
from typing import TYPE_CHECKING, BinaryIO, Iterator, NamedTuple, Protocol, cast

if TYPE_CHECKING:
    import pyarrow as pa

READERS = {"csv": "csv_file", "parquet": "parquet_file", "orc": "orc_file", "rcfile": "rc_file"}


class TableError(Exception):
    """A table cannot be read as the job asks. The message names the file."""


class Settings(NamedTuple):
    """What job.toml says of a step's tables."""

    format: str
    columns: tuple[str | int, ...] = ()  # names, or numbers from 1
    header: bool = True
    delimiter: str = ""
    encoding: str = ""

    def to_json(self) -> str:
        return json.dumps(self._asdict(), separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Settings:
        settings = cls(**json.loads(text))
        return settings._replace(columns=tuple(settings.columns))


class Reader(Protocol):
    """The functions of a format's module. `name` is the file's name in messages."""

    def cuts(self, file: BinaryIO, name: str, size: int, settings: Settings, split_size: int) -> list[int]:
        """Return where the file's splits start. The first starts at 0."""

    def batches(
        self, file: BinaryIO, name: str, size: int, start: int, end: int, settings: Settings
    ) -> Iterator[pa.RecordBatch]:
        """Yield the records between two cuts, with only the wanted columns, in the wanted order."""


def reader_for(format: str) -> Reader:
    return cast(Reader, import_module(f"streamkit.tables.{READERS[format]}"))
