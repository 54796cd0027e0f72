"""Cutting files into the byte ranges that maps read."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from streamkit.errors import LaunchError
from streamkit.hadoop.conf import Conf
from streamkit.storage.files import InputFile

MOST_SPLITS = 1_000_000


class Split(NamedTuple):
    file: InputFile
    start: int
    length: int
    more: tuple["Split", ...] = ()  # further splits for the same map, from CombineTextInputFormat

    @property
    def size(self) -> int:
        return self.length + sum(other.length for other in self.more)

    @property
    def end(self) -> int:
        return self.start + self.length

    def __str__(self) -> str:
        text = f"{self.file.path}, bytes {self.start} to {self.end}"
        return f"{text}, and {len(self.more)} more" if self.more else text


def file_splits(
    files: list[InputFile], conf: Conf, splittable: Callable[[str], bool], least: int = 1
) -> Iterator[Split]:
    """Split files as FileInputFormat does. Hadoop's local mode (-jt local) ignores mapreduce.job.maps."""
    goal = sum(file.size for file in files) // (1 if conf.is_local_mode else conf.maps or 1)
    smallest = max(conf.smallest_split, least)
    for file in files:
        size = max(smallest, min(goal, file.block_size))
        start = 0
        if file.size > size and splittable(file.path):
            while (file.size - start) / size > 1.1:
                yield Split(file, start, size)
                start += size
        yield Split(file, start, file.size - start)


def in_map_order(splits: Iterable[Split]) -> list[Split]:
    """Return the splits in the order in which Hadoop numbers its maps, which is largest first."""
    listed = list(islice(splits, MOST_SPLITS + 1))
    if len(listed) > MOST_SPLITS:
        raise LaunchError(f"The input makes more than {MOST_SPLITS:,} maps. Ask for larger splits.")
    return sorted(listed, key=lambda split: -split.size)
