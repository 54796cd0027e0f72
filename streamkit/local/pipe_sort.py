"""The shuffle alone, from one stream to another."""

from collections.abc import Callable

from streamkit.local.resources import Resources
from streamkit.shuffle.batch import Cut, cut_lines
from streamkit.shuffle.collect import Shuffled, Sorting, Spill, spill
from streamkit.shuffle.lines import ReadInto, plain_lines, read_blocks
from streamkit.shuffle.order import Order
from streamkit.shuffle.partition import hash_partitioner
from streamkit.shuffle.pipeline import map_ahead
from streamkit.shuffle.strings import Bytes


def sort_stream(
    read_into: ReadInto, write: Callable[[memoryview], object], cut: Cut, order: Order | None, resources: Resources
) -> None:
    """Write the lines as a single reducer would read them."""
    budget = resources.budget
    sorting = Sorting(order, hash_partitioner, 1)

    def sort_block(block: Bytes) -> list[Spill]:
        batches = cut_lines(plain_lines(block), cut, budget.most_lines)
        return [spill(batch.laid_out(cut.separator), sorting, budget.store) for batch in batches]

    blocks = read_blocks(read_into, budget.batch_size, resources.settings.max_record, "The input")
    spills = [each for some in map_ahead(sort_block, blocks, budget.pool, resources.workers.count) for each in some]
    budget.release_unused()
    for merged in budget.merger(1).merge(Shuffled(spills)[0].runs):
        write(merged.pieces.lines.data.data)
