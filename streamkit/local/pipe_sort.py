"""The shuffle alone, from one stream to another."""

from collections.abc import Callable

from streamkit.columns.lines import plain_lines, read_blocks
from streamkit.columns.records import KeySplit, cut_lines
from streamkit.columns.strings import Bytes
from streamkit.diagnose.observations import observer
from streamkit.events import Listener
from streamkit.hadoop.conf import Conf
from streamkit.hadoop.keyspec import parse_key_options
from streamkit.local.resources import Resources, Settings
from streamkit.process.pipes import PipeReader
from streamkit.shuffle.collect import Shuffled, Sorting, Spill, spill
from streamkit.shuffle.order import KeyFieldOrder
from streamkit.shuffle.partition import key_field_partitioner
from streamkit.shuffle.pipeline import map_ahead


def sort_stream(
    source: int,
    write: Callable[[memoryview], object],
    options: str,
    key_split: KeySplit,
    conf: Conf,
    listener: Listener,
) -> None:
    """Write a descriptor's lines as a single reducer would read them. `options` are KeyFieldBasedComparator's."""
    specs = parse_key_options(options).specs
    order = KeyFieldOrder(specs, conf.key_separator, observer(listener, refuses_loss=False)) if specs else None
    sorting = Sorting(order, key_field_partitioner((), b"\t"), partitions=1)
    with Resources(Settings.read(conf)) as resources:
        budget = resources.budget

        def sort_block(block: Bytes) -> list[Spill]:
            batches = cut_lines(plain_lines(block), key_split, budget.most_lines)
            return [spill(batch.laid_out(key_split.separator), sorting, budget.store) for batch in batches]

        blocks = read_blocks(
            PipeReader(source).read_into, budget.batch_size, resources.settings.max_record, "The input"
        )
        spills = [each for some in map_ahead(sort_block, blocks, budget.pool, resources.workers.count) for each in some]
        budget.release_unused()
        for merged in budget.merger(1).merge(Shuffled(spills)[0].runs):
            write(merged.pieces.lines.data.data)
