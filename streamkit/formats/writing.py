"""What every output format is."""

import os
from collections.abc import Iterator
from typing import NamedTuple, Protocol

from streamkit.formats.writables import Types
from streamkit.shuffle.batch import Batch
from streamkit.shuffle.pipeline import BlockMap


class Written(NamedTuple):
    batch: Batch
    types: Types


class OutputFormat(Protocol):
    """Made from a job's Conf and its declared output types."""

    @property
    def suffix(self) -> str: ...

    @property
    def separator(self) -> bytes | None:
        """Given if the format is plain lines, which may then come many to a row."""

    def write(self, path: str, written: Iterator[Written], block_map: BlockMap) -> None: ...


def sync_mark(path: str) -> bytes:
    """Hadoop's is random. This one keeps a part's bytes the same from run to run."""
    import hashlib  # which text output never needs

    return hashlib.blake2b(os.path.basename(path).encode(), digest_size=16).digest()
