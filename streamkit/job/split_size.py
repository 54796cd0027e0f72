"""The split size of a job folder's step. It follows from the input alone, so results do not depend on the machine."""

from collections.abc import Sequence
from math import ceil, log2

from streamkit.units import MIB

# Between them they give one split size on YARN, in Hadoop's local mode and here.
PROPERTIES = ("mapreduce.job.maps", "mapreduce.input.fileinputformat.split.minsize", "fs.local.block.size")
# What CombineTextInputFormat goes by.
LARGEST_COMBINED = "mapreduce.input.fileinputformat.split.maxsize"
SMALLEST = MIB
WHOLE_FILES = 1 << 50
LARGEST = 128 * MIB


def split_properties(sizes: Sequence[int], keep_order: bool) -> dict[str, str]:
    """8 maps for 100 MB, and 32 for 1 GB. A power of two leaves most machines no core idle in the last round."""
    total = sum(sizes)
    maps = 2 ** max(round(log2(max(total, 1) / MIB) / 2), 1)
    size = min(max(ceil(total / maps), SMALLEST), LARGEST)
    if (largest := max(sizes, default=0)) > size:
        size = ceil(largest / ceil(largest / size))  # in equal parts
    if keep_order:
        size = _keeping_order(size, sizes)
    return dict(zip(PROPERTIES, map(str, (total // size + 1, size, size)), strict=True))


def block_properties(sizes: Sequence[int] = (), block_size: int = 0) -> dict[str, str]:
    """Cut at the file system's blocks, and no finer. Given their size, keep each file's parts in its order."""
    maps, least, _ = PROPERTIES
    return {maps: "1"} | ({least: str(_keeping_order(block_size, sizes))} if block_size else {})


def unsplit_properties() -> dict[str, str]:
    """One map for each file, which keeps any input in order."""
    return dict(zip(PROPERTIES, map(str, (1, WHOLE_FILES, WHOLE_FILES)), strict=True))


def _keeping_order(size: int, sizes: Sequence[int]) -> int:
    """Hadoop adds a short end to a file's last split, and then numbers that one first for being the largest."""
    while any(size < each and 0 < each % size <= size // 10 + 1 for each in sizes):
        size += max(size // 64, 1)
    return size
