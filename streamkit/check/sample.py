"""Choosing a small part of a large input in which keys still repeat, and shrinking it further."""

import os
import random
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from streamkit.diagnose.observations import refuse_loss
from streamkit.formats.base import Reading, input_format
from streamkit.formats.codecs.table import codec_of
from streamkit.formats.splits import Split
from streamkit.formats.text import value_lines
from streamkit.hadoop import classes
from streamkit.hadoop.conf import Conf
from streamkit.storage.files import InputFile
from streamkit.units import MIB

_MOST_LINES = 1500
_MOST_BYTES = MIB
_MOST_FILES = 6
_POOL_BYTES = 8 * MIB
_POOL_LINES = 150_000
_BLOCKS = 32
# A sample that shows too little is grown to these multiples of its size, and so to 96,000 lines or 64 MiB at most.
SCALES = (1, 8, 64)
_FIELD_END = re.compile(rb"[\t,; ]")


class Line(NamedTuple):
    file: str  # the name under which the sample holds it
    text: bytes


class Sample(NamedTuple):
    lines: list[Line]
    is_whole: bool


def sample(files: Sequence[InputFile], seed: int, max_record: int, scale: int = 1, table: str = "") -> Sample:
    """Return some of the files' lines, in the order of the input. A small input comes back whole.

    With `table`, which is that property's value, the lines are those that a mapper gets from the tables.
    """
    chance = random.Random(seed)
    most_lines, most_bytes, pools = _MOST_LINES * scale, _MOST_BYTES * scale, max(scale // 8, 1)
    chosen = _varied(files, chance, _MOST_FILES * scale)
    pool: list[Line] = []
    for number, file in enumerate(chosen):
        codec = codec_of(file.path)
        name = f"{number:03}/{os.path.basename(file.path)[: -len(codec.suffix) if codec else None]}"
        pool += (Line(name, text) for text in _some_lines(file, pools / len(chosen), chance, max_record, table))
    if len(pool) <= most_lines and sum(len(line.text) for line in pool) <= most_bytes:
        return Sample(pool, len(chosen) == sum(1 for file in files if file.size))
    rows: set[int] = set()
    size = 0
    for row in _by_priority(pool, chance, most_lines):
        size += 0 if row in rows else len(pool[row].text)
        rows.add(row)
        if len(rows) >= most_lines or (size > most_bytes and len(rows) >= 12):
            break
    return Sample([pool[row] for row in sorted(rows)], False)


def save(lines: Sequence[Line], folder: Path) -> list[str]:
    """Write the lines into their files, and return the paths."""
    texts = defaultdict(list)
    for name, text in lines:
        texts[folder / name].append(text + b"\n")
    for path, content in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(content))
    return list(map(str, texts))


def _varied(files: Sequence[InputFile], chance: random.Random, most: int) -> list[InputFile]:
    """Choose a few files, starting with one for each folder and kind of name, since a join needs both its tables."""
    filled = [file for file in files if file.size]
    shuffled = chance.sample(filled, len(filled))
    kinds = {re.sub(r"\d+", "", file.path): file for file in shuffled}
    kept = list(dict.fromkeys([*kinds.values(), *shuffled]))[: max(most, min(len(kinds), 3 * _MOST_FILES))]
    return [file for file in filled if file in kept]


def _some_lines(
    file: InputFile, part_of_pool: float, chance: random.Random, max_record: int, table: str
) -> Iterator[bytes]:
    """Yield lines from the file's start and, if it can be split, from blocks all over it."""
    share, splits = int(_POOL_BYTES * part_of_pool), [Split(file, 0, file.size)]
    conf = Conf({Conf.input_format: classes.TABLE_INPUT, Conf.table: table} if table else {})
    reader = input_format(conf)
    if file.size > share and table:
        splits = list(reader.splits([file._replace(block_size=file.size // _BLOCKS + 1)], conf | {Conf.maps: "1"}))
    elif file.size > share and not codec_of(file.path):
        block = share // _BLOCKS
        numbers = [0, *sorted(chance.sample(range(1, file.size // block), _BLOCKS - 1))]
        splits = [Split(file, number * block, block) for number in numbers]
    for split in splits:
        room, lines_left = share, int(_POOL_LINES * part_of_pool) // len(splits)
        for lines in map(value_lines, reader.read(split, Reading(conf, max_record, refuse_loss))):
            texts = lines.tobytes().split(b"\n")[:-1][:lines_left]
            yield from texts
            room, lines_left = room - len(lines), lines_left - len(texts)
            if room <= 0 or not lines_left:
                break


def _by_priority(pool: list[Line], chance: random.Random, turns: int) -> Iterator[int]:
    """Yield each file's first rows, and then, by turns, rows that share a leading field and rows at random."""
    heads = [row for row, line in enumerate(pool) if not row or pool[row - 1].file != line.file]
    yield from (row + step for step in range(5) for row in heads if row + step < len(pool))
    by_field: list[defaultdict[bytes, list[int]]] = [defaultdict(list) for _ in range(3)]
    for row, line in enumerate(pool):
        for groups, value in zip(by_field, _FIELD_END.split(line.text, 3), strict=False):
            groups[value].append(row)
    repeated = [[rows for rows in groups.values() if len(rows) > 1] for groups in by_field]
    for _ in range(turns):
        for shared in filter(None, repeated):
            rows = chance.choice(shared)
            yield from (rows[0], rows[-1], chance.choice(rows), chance.choice(rows))
        start = chance.randrange(len(pool))
        yield from range(start, min(start + 4, len(pool)))


T = TypeVar("T")


def shrink(items: list[T], still_shows: Callable[[list[T]], bool], seconds: float) -> list[T]:
    """Return the smallest part of `items` that still shows a fault, as far as `seconds` of searching find one."""
    deadline = time.monotonic() + seconds
    # Most faults show on the first few lines.
    size = 2
    while size < len(items) / 2 and time.monotonic() < deadline:
        if still_shows(items[:size]):
            items = items[:size]
        size *= 4
    chunk = len(items) // 2
    while chunk and time.monotonic() < deadline:
        for start in reversed(range(0, len(items), chunk)):
            smaller = items[:start] + items[start + chunk :]
            if smaller and time.monotonic() < deadline and still_shows(smaller):
                items = smaller
        chunk = min((chunk + 1) // 2, len(items) // 2) if chunk > 1 else 0
    return items
