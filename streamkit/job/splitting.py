"""Where a step's input is cut. That follows from the input alone, so results do not depend on the machine."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import ceil, log2

from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.streaming import StreamingJob
from streamkit.job.model import Step
from streamkit.storage.files import InputFile
from streamkit.units import MIB

WHOLE_FILES = 1 << 50  # a split size that no file reaches
_SMALLEST, _LARGEST = MIB, 128 * MIB
# Between them, these give one split size on YARN, in Hadoop's local mode and here.
_PROPERTIES = (Conf.maps, Conf.smallest_split, Conf.block_size)


def with_splits(
    job: StreamingJob,
    step: Step,
    files: list[InputFile] | None,
    on_cluster: bool,
    may_cut: Callable[[StreamingJob], bool],
) -> StreamingJob:
    """Return the job with the properties that choose its splits.

    `files` is None in a dry run, where the input is not there yet. `may_cut` tries the mapper with the given splits.
    """

    def sized(maps: int, size: int) -> StreamingJob:
        return with_properties(dict(zip(_PROPERTIES, map(str, (maps, size, size)), strict=True)))

    def with_properties(chosen: dict[str, str]) -> StreamingJob:
        properties = job.properties | chosen
        # CombineTextInputFormat goes by a property of its own, without which all the files go to one map.
        if step.formats.input == "combine" and (step.split is False or Conf.largest_combined_split not in properties):
            properties[Conf.largest_combined_split] = properties.get(Conf.block_size, str(_LARGEST))
        return replace(job, properties=properties)

    if step.split is False or step.formats.input == "files":
        return sized(1, WHOLE_FILES)
    if any(name in job.properties for name in _PROPERTIES):
        return with_properties({})
    sizes, keeps_order = [file.size for file in files or ()], not job.reducers
    if files is None and (keeps_order or (_needs_trial(job, step) and not on_cluster)):
        return sized(1, WHOLE_FILES)
    if files is None or (step.split is None and on_cluster):
        block_size = max((file.block_size for file in files or () if file.size > file.block_size), default=0)
        least = {Conf.smallest_split: str(_keeping_order(block_size, sizes))} if block_size and keeps_order else {}
        return with_properties({Conf.maps: "1"} | least)
    size = _keeping_order(_split_size(sizes), sizes) if keeps_order else _split_size(sizes)
    cut = sized(sum(sizes) // size + 1, size)
    if _needs_trial(job, step) and max(sizes, default=0) > _SMALLEST and not may_cut(cut):
        return sized(1, WHOLE_FILES)
    return cut


def has_chosen_splits(conf: Conf) -> bool:
    """Say whether a step's splits are those that `with_splits` sized, and not the user's."""
    return Conf.block_size in conf and conf.smallest_split == conf.block_size


def _needs_trial(job: StreamingJob, step: Step) -> bool:
    """Cuts that the user asked for need no trial, and neither does a mapper that is known to take each line alone."""
    if step.split or step.formats.input == "n_lines":
        return False
    if step.formats.input == "combine" and Conf.largest_combined_split in job.properties:
        return False
    return job.mapper != "cat" and classes.is_script(job.mapper)


def _split_size(sizes: list[int]) -> int:
    """Give 16 maps for 100 MB, and 64 for 1 GB. A power of two leaves few cores idle in the last round."""
    maps = 2 ** max(round(0.6 * log2(max(sum(sizes), 1) / MIB)), 1)
    size = min(max(ceil(sum(sizes) / maps), _SMALLEST), _LARGEST)
    largest = max(sizes, default=0)
    return ceil(largest / ceil(largest / size)) if largest > size else size  # The largest file is cut evenly.


def _keeping_order(size: int, sizes: Sequence[int]) -> int:
    """Enlarge the size until no file has a short end, which would make its last split the largest and so map 0."""
    while any(size < each and 0 < each % size <= size // 10 + 1 for each in sizes):
        size += max(size // 64, 1)
    return size
