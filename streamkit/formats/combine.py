"""CombineTextInputFormat: several files, or parts of files, for one map."""

from collections.abc import Iterator

from streamkit.formats.codecs import is_splittable
from streamkit.formats.listing import InputFile
from streamkit.formats.reading import InputFormat, Reading, Records
from streamkit.formats.splits import Split
from streamkit.formats.text import read_text
from streamkit.job.conf import Conf
from streamkit.job.split_size import LARGEST_COMBINED


def _splits(files: list[InputFile], conf: Conf) -> Iterator[Split]:
    largest = conf.get_int(LARGEST_COMBINED, 0)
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


def _read(split: Split, reading: Reading) -> Iterator[Records]:
    done = 0
    for chunk in (split, *split.more):
        for records in read_text(chunk, reading):
            yield records._replace(progress=done + records.progress)
        done += chunk.length


FORMAT = InputFormat(_splits, _read)
