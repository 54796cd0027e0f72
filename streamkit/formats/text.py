"""TextInputFormat, KeyValueTextInputFormat and TextOutputFormat.

A record belongs to the split in which the byte before it lies.
"""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import BinaryIO

import numpy as np

from streamkit.columns.delimiters import NEWLINE, occurrences
from streamkit.columns.lines import RETURN, last_line_end, plain_lines, read_blocks
from streamkit.columns.numbers import format_longs
from streamkit.columns.records import KEY_ONLY, Batch, KeySplit, Pairs, cut_lines
from streamkit.columns.strings import Bytes, Ints, Spans, Strings, follow, join
from streamkit.columns.writables import LONG, NULL, TEXT, Types
from streamkit.formats.base import InputFormat, Reading, Records
from streamkit.formats.codecs.table import codec_of, is_splittable, output_codec
from streamkit.formats.splits import Source, Split, file_splits, open_source
from streamkit.hadoop.conf import Conf
from streamkit.shuffle.pipeline import BlockMap
from streamkit.units import KIB, MIB

BOM = b"\xef\xbb\xbf"
_LINE_END = re.compile(rb"\r\n?|\n")


def terminators(block: Bytes, delimiter: bytes) -> tuple[Ints, Ints]:
    """Return where each record terminator starts and ends. Without a delimiter, they are LF, CRLF and CR."""
    if delimiter:
        starts = np.flatnonzero(occurrences(block, delimiter))
        if (np.diff(starts) < len(delimiter)).any():
            starts = starts.take(follow(starts.searchsorted(starts + len(delimiter))))
        return starts, starts + len(delimiter)
    marks = np.flatnonzero((block == NEWLINE) | (block == RETURN))
    is_pair = (block.take(marks) == RETURN) & (block.take(marks + 1, mode="clip") == NEWLINE)
    kept = ~np.concatenate([[False], is_pair])[:-1]
    return marks[kept], (marks + 1 + is_pair)[kept]


def read_text(split: Split, reading: Reading, delimiter: bytes | None = None) -> Iterator[Records]:
    """Yield records whose keys are byte offsets. The delimiter is the job's by default; an empty one means lines."""
    delimiter = reading.conf.record_delimiter if delimiter is None else delimiter
    max_length = reading.conf.longest_line if Conf.longest_line in reading.conf else None
    for own, offset, source, has_bom in _own_blocks(split, delimiter, reading):
        pairs = partial(text_pairs, own, split.start + offset, delimiter, max_length, has_bom)
        if delimiter or max_length is not None:
            yield Records.of(pairs(), source.progress)
        else:
            lines = plain_lines(own)
            yield Records(int(np.count_nonzero(lines == NEWLINE)), source.progress, pairs, lines)


def _own_blocks(split: Split, delimiter: bytes, reading: Reading) -> Iterator[tuple[Bytes, int, Source, bool]]:
    """Yield blocks of the split's own records, each with its offset, its source and whether a BOM came before it."""
    ending = re.compile(re.escape(delimiter)) if delimiter else _LINE_END
    overhang = max(len(delimiter) - 1, 0)  # A delimiter that straddles the split's end belongs to the split.

    def find_end(block: Bytes) -> int:
        end = int(terminators(block, delimiter)[1].max(initial=0)) if delimiter else last_line_end(block)
        # A split that lies wholly inside one record has no records, and need not read on to that record's end.
        is_inside = split.start and not offset and len(block) > source.own_bytes + overhang
        return end or (len(block) if is_inside else 0)

    def end_of_record_at(block: Bytes, position: int) -> int:
        if position and delimiter:
            ends = np.append(terminators(block, delimiter)[1], len(block))
            return int(ends[ends.searchsorted(position, side="right")])
        match = ending.search(block.data, position)
        return match.end() if match else len(block)

    with open_source(split, codec_of(split.file.path), reading.observe) as source:
        offset = 0

        def block_size() -> int:
            return min(MIB, max(source.own_bytes - offset, 0) + 4 * KIB)

        name = f"The input {split.file.path}"
        for block in read_blocks(source.read_into, block_size, reading.max_record, name, find_end):
            has_bom = not offset and not split.start and block[: len(BOM)].tobytes() == BOM
            start = len(BOM) if has_bom else 0
            if split.start and not offset:  # The first record belongs to the split before.
                start = end_of_record_at(block, 0)
            last_start = source.own_bytes + overhang - offset
            stop = end_of_record_at(block, last_start) if last_start < len(block) else len(block)
            if start < stop:
                yield block[start:stop], offset + start, source, has_bom
            if last_start < len(block):
                return
            offset += stop


def text_pairs(block: Bytes, offset: int, delimiter: bytes, max_length: int | None, has_bom: bool) -> Pairs:
    stops, ends = terminators(block, delimiter)
    if not len(ends) or ends[-1] < len(block):
        stops, ends = np.append(stops, len(block)), np.append(ends, len(block))
    starts = np.concatenate([[0], ends[:-1]])
    offsets = starts + offset
    if has_bom:
        offsets[0] -= len(BOM)
    kept = slice(None) if max_length is None else ends - starts < max_length
    return Pairs(format_longs(offsets[kept]), Spans(block, starts[kept], (stops - starts)[kept]), Types(LONG, TEXT))


def value_lines(records: Records) -> Bytes:
    return join(records.pairs().values, b"\n").data if records.value_lines is None else records.value_lines


def read_key_values(split: Split, reading: Reading) -> Iterator[Records]:
    # Hadoop casts the separator's first character to a byte.
    separator = bytes([ord(os.fsdecode(reading.conf.key_value_separator)[0]) & 0xFF])
    for records in read_text(split, reading, delimiter=b""):
        for batch in cut_lines(value_lines(records), KeySplit(separator)):
            yield Records.of(Pairs.of(batch), records.progress)


def lines_before(
    split: Split, reading: Reading, read: Callable[[Split, Reading], Iterator[Records]] = read_text
) -> int:
    """Count the lines of the file that belong to earlier splits."""
    earlier = Split(split.file, 0, split.start)
    return sum(records.size for records in read(earlier, reading)) if split.start else 0


text_splits = partial(file_splits, splittable=is_splittable)
TEXT_FORMAT = InputFormat(text_splits, read_text)
KEY_VALUE_FORMAT = InputFormat(text_splits, read_key_values)


def text_lines(batch: Batch, separator: bytes) -> Strings:
    """Return records as lines. A null key or value is left out with the separator, and two nulls give no line."""
    key, value = batch.types
    if is_plain(batch.types):
        return batch.laid_out(KEY_ONLY if value is NULL else separator).lines
    keys, values, _ = Pairs.of(batch)
    columns = [kind.as_text(column) for kind, column in ((key, keys), (value, values)) if kind is not NULL]
    if len(columns) == 2:
        return Batch.of(columns[0], columns[1], separator).lines
    return Batch.of(columns[0], None, KEY_ONLY).lines if columns else Strings.of([])


def is_plain(types: Types) -> bool:
    """Tell whether records of these types are printed exactly as a batch holds them."""
    return types.key is not NULL and not types.key.to_string and not types.value.to_string


class TextOutput:
    def __init__(self, conf: Conf, declared: Types) -> None:
        self._conf = conf
        self._codec = output_codec(conf)
        self.suffix = self._codec.suffix if self._codec else ""
        self.separator = conf.output_separator

    def write(self, file: BinaryIO, batches: Iterator[Batch], block_map: BlockMap) -> None:
        chunks = (text_lines(batch, self.separator).data.data for batch in batches)
        if self._codec:
            file.writelines(self._codec.compress(self._conf, _even_blocks(chunks), block_map))
        else:
            file.writelines(chunks)


def _even_blocks(chunks: Iterator[memoryview]) -> Iterator[memoryview]:
    """Regroup chunks into blocks of one size, so that compressed bytes do not depend on how records were batched."""
    held = b""
    for chunk in chunks:
        held += chunk
        whole = len(held) - len(held) % MIB
        yield from (memoryview(held)[start : start + MIB] for start in range(0, whole, MIB))
        held = held[whole:]
    yield memoryview(held)
