"""The input format that gives each map one file, byte for byte. The file counts as one record."""

from collections.abc import Iterator
from typing import NoReturn

import numpy as np

from streamkit.errors import UsageError
from streamkit.formats.base import InputFormat, Reading, Records
from streamkit.formats.splits import Split, open_source
from streamkit.hadoop.conf import Conf
from streamkit.storage.files import InputFile
from streamkit.units import MIB


def whole_splits(files: list[InputFile], conf: Conf) -> Iterator[Split]:
    return (Split(file, 0, file.size) for file in files)


def read_whole(split: Split, reading: Reading) -> Iterator[Records]:
    """Yield the record, and then its bytes a block at a time, so that a file may be larger than memory."""
    yield Records(1, 0, _no_pairs, np.empty(0, np.uint8))
    with open_source(split, codec=None) as source:
        while count := source.read_into(memoryview(block := bytearray(min(split.length + 1, MIB)))):
            yield Records(0, source.progress, _no_pairs, np.frombuffer(block, np.uint8, count), continues=True)


def _no_pairs() -> NoReturn:
    raise UsageError('With input_format = "files" there are no keys and values. The mapper must be a command.')


FORMAT = InputFormat(whole_splits, read_whole, order=list)
