"""Formats that read text but choose other splits: NLineInputFormat and CombineTextInputFormat."""

import sys
from collections.abc import Iterator

from streamkit.columns.lines import read_blocks
from streamkit.errors import UsageError
from streamkit.formats.base import InputFormat, Reading, Records
from streamkit.formats.codecs.table import codec_of, is_splittable
from streamkit.formats.splits import Split, open_source
from streamkit.formats.text import read_text, terminators
from streamkit.hadoop.conf import Conf
from streamkit.storage.files import InputFile
from streamkit.units import MIB


def _n_line_splits(files: list[InputFile], conf: Conf) -> Iterator[Split]:
    lines_per_map = conf.lines_per_map
    for file in files:
        begin = 0
        for end in _ends(file, lines_per_map if lines_per_map > 0 else sys.maxsize, Reading(conf)):
            if begin and codec_of(file.path):
                raise UsageError(f"NLineInputFormat counts lines in the compressed bytes of {file.path}. Unpack it.")
            # A line belongs to the split that holds the byte before it, so the split is moved back by one byte.
            yield Split(file, begin - 1, end - begin) if begin else Split(file, 0, end - 1)
            begin = end


def _ends(file: InputFile, lines_per_map: int, reading: Reading) -> Iterator[int]:
    """Yield the offset at which each map's lines end."""
    offset = lines = last = 0
    with open_source(Split(file, 0, file.size), None) as source:
        for block in read_blocks(source.read_into, lambda: MIB, reading.max_record, f"The input {file.path}"):
            ends = terminators(block, b"")[1]
            for end in ends[(-lines - 1) % lines_per_map :: lines_per_map].tolist():
                yield (last := offset + end)
            offset, lines = offset + len(block), lines + len(ends)
    if last < offset:
        yield offset


N_LINES_FORMAT = InputFormat(_n_line_splits, lambda split, reading: read_text(split, reading, delimiter=b""))


def _combined_splits(files: list[InputFile], conf: Conf) -> Iterator[Split]:
    largest = conf.largest_combined_split
    packed: list[Split] = []
    size = 0
    for chunk in (chunk for file in files for chunk in _chunks(file, largest)):
        packed.append(chunk)
        size += chunk.length
        if 0 < largest <= size:
            yield packed[0]._replace(more=tuple(packed[1:]))
            packed, size = [], 0
    if packed:
        yield packed[0]._replace(more=tuple(packed[1:]))


def _chunks(file: InputFile, largest: int) -> Iterator[Split]:
    start = 0
    while 0 < largest < (left := file.size - start) and is_splittable(file.path):
        length = left // 2 if left < 2 * largest else largest
        yield Split(file, start, length)
        start += length
    yield Split(file, start, file.size - start)


def _read_combined(split: Split, reading: Reading) -> Iterator[Records]:
    done = 0
    for chunk in (split, *split.more):
        for records in read_text(chunk, reading):
            yield records._replace(progress=done + records.progress)
        done += chunk.length


COMBINE_FORMAT = InputFormat(_combined_splits, _read_combined)
