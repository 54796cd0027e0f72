"""NLineInputFormat: a map for every few lines."""

import sys
from collections.abc import Iterator

from streamkit.errors import UsageError
from streamkit.formats.codecs import codec_of
from streamkit.formats.listing import InputFile
from streamkit.formats.reading import InputFormat, Reading
from streamkit.formats.source import open_source
from streamkit.formats.splits import Split
from streamkit.formats.text import read_text, terminators
from streamkit.job.conf import Conf
from streamkit.shuffle.lines import read_blocks
from streamkit.units import MIB


def _splits(files: list[InputFile], conf: Conf) -> Iterator[Split]:
    lines_per_map = conf.get_int("mapreduce.input.lineinputformat.linespermap", 1)
    for file in files:
        begin = 0
        for end in _ends(file, lines_per_map if lines_per_map > 0 else sys.maxsize, Reading(conf)):
            if begin and codec_of(file.path):
                raise UsageError(f"NLineInputFormat counts lines in the compressed bytes of {file.path}. Unpack it.")
            # Shifted by a byte, so that the rule for records on a boundary gives just these lines.
            yield Split(file, begin - 1, end - begin) if begin else Split(file, 0, end - 1)
            begin = end


def _ends(file: InputFile, lines_per_map: int, reading: Reading) -> Iterator[int]:
    offset = lines = last = 0
    with open_source(Split(file, 0, file.size), None) as source:
        for block in read_blocks(source.read_into, lambda: MIB, reading.max_record, f"The input {file.path}"):
            ends = terminators(block, b"")[1]
            for end in ends[(-lines - 1) % lines_per_map :: lines_per_map].tolist():
                yield (last := offset + end)
            offset, lines = offset + len(block), lines + len(ends)
    if last < offset:
        yield offset


FORMAT = InputFormat(_splits, lambda split, reading: read_text(split, reading, delimiter=b""))
