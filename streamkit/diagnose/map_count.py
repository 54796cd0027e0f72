"""Saying why a job has fewer maps than it asked for."""

from collections.abc import Iterator
from math import ceil

from streamkit.events import Observe
from streamkit.formats.codecs.table import is_splittable
from streamkit.formats.splits import Split
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.wording import setting

_SLACK = 1.1  # Hadoop lets a file's last split be this much larger than the others.
_SIZES_NOT_READ = (Conf.largest_combined_split, "dfs.blocksize", "dfs.block.size")


def heeds_maps(conf: Conf) -> bool:
    """Say whether mapreduce.job.maps alone would decide the number of maps."""
    has_own_splits = conf.input_format in (classes.N_LINES_INPUT, classes.COMBINE_INPUT)
    return not (has_own_splits or conf.is_local_mode or conf.smallest_split > 1)


def inspect_map_count(splits: list[Split], conf: Conf, observe: Observe) -> None:
    if not (total := sum(split.size for split in splits)):
        return
    if len(splits) < conf.maps:
        reasons = " ".join(_reasons(splits, conf, max(total // conf.maps, 1)))
        reasons = reasons or "The number is a hint, and the input has too few bytes to be cut that finely."
        observe("fewer maps", asked=conf.maps, maps=len(splits), reasons=reasons)
    elif heeds_maps(conf):
        largest = max((split.size for split in splits if is_splittable(split.file.path)), default=0)
        for name in _SIZES_NOT_READ:
            if (size := conf.as_written().get(name, "")).isdecimal() and 0 < int(size) * _SLACK < largest:
                observe("unread split size", name=name, fix=setting(Conf.maps, ceil(total / int(size))))


def _reasons(splits: list[Split], conf: Conf, goal: int) -> Iterator[str]:
    """`goal` is the size of split that would give the maps that were asked for."""
    if conf.input_format == classes.N_LINES_INPUT:
        yield f"NLineInputFormat ignores that, and gives each map {conf.lines_per_map} of the lines."
        yield f"To change that number, use {setting(Conf.lines_per_map, 'N')}."
        return
    large = [split.file.path for split in splits if split.size > goal * _SLACK]
    if whole := [path for path in large if not is_splittable(path)]:
        yield f"{whole[0]} cannot be split, so only one core maps it: unpack it, or cut it into several."
    if conf.input_format == classes.COMBINE_INPUT:
        yield f"CombineTextInputFormat ignores that number: use {setting(Conf.largest_combined_split, goal)}."
    elif len(large) > len(whole):
        if conf.smallest_split > goal:
            yield f"No split may be under {conf.smallest_split} bytes: take out {Conf.smallest_split}."
        if conf.is_local_mode:
            yield f"Local mode ignores that number, and cuts at the block size: use {setting(Conf.block_size, goal)}."
    elif not large and sum(split.size for split in splits) >= conf.maps:
        yield "Hadoop does not cut off the end of a file that is under a tenth of a split."
