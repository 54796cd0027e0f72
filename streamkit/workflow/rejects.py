"""The records that a job set aside, by `reject` or by --skip-bad.

A task writes them in its output's `_rejects`, so only a winning attempt's are kept. After each round, that folder
moves beside the round's output, where no later step can take it for data. At the end, each such folder becomes one
file, `_rejects/STEP.tsv` or `_rejects/STEP.ROUND.tsv`, of the result. A line is: file, line, reason, record.
"""

import os
import shutil
from pathlib import Path
from posixpath import basename
from typing import NamedTuple

from streamkit.errors import StreamkitError
from streamkit.hadoop.counters import Counters, Key
from streamkit.storage.files import Files
from streamkit.storage.layout import REJECTS

# task.py runs on the nodes, so it spells the first of these, and the folder, itself.
REJECTED: Key = ("streamkit", "rejected")
SKIPPED: Key = ("streamkit", "skipped")
_SUFFIX = ".rejects"


class Rejects(NamedTuple):
    """What one round set aside."""

    folder: str
    rejected: int
    skipped: int

    @property
    def file_name(self) -> str:
        return basename(self.folder).removesuffix(_SUFFIX) + ".tsv"


def set_aside(files: Files, output: str, counters: Counters) -> Rejects:
    """Move a round's rejects out of its output."""
    if not files.move(f"{output}/{REJECTS}", output + _SUFFIX):
        raise StreamkitError(f"Step {basename(output)} counted rejected records, but its tasks did not keep them.")
    return Rejects(output + _SUFFIX, counters[REJECTED], counters[SKIPPED])


def join_local_files(folder: str, target: str) -> None:
    os.makedirs(os.path.dirname(target), exist_ok=True)
    with open(target, "wb") as joined:
        for path in sorted(Path(folder).glob("[!.]*")):
            with path.open("rb") as file:
                shutil.copyfileobj(file, joined)
