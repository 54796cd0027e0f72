"""TextOutputFormat."""

from collections.abc import Iterator
from typing import BinaryIO

from streamkit.columns.records import KEY_ONLY, Batch, Pairs
from streamkit.columns.strings import Strings
from streamkit.columns.writables import NULL, Types
from streamkit.formats.codecs.table import output_codec
from streamkit.hadoop.conf import Conf
from streamkit.shuffle.pipeline import BlockMap
from streamkit.units import MIB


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
