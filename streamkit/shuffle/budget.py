"""How one memory budget is shared among batches, runs held in memory, and merges."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import isqrt
from pathlib import Path

import pyarrow as pa

from streamkit.columns.records import MOST_LINES
from streamkit.shuffle.merge import Merger
from streamkit.shuffle.pipeline import BlockMap, map_ahead
from streamkit.shuffle.runs import Store
from streamkit.units import KIB, MIB


class Budget:
    """Gives up to half of the memory to the workers, for sorting batches and for merging.

    Half as much again is set aside for what allocators waste. The rest holds runs in memory.
    """

    def __init__(self, memory: int, workers: int, slots: int, folder: Path, steps_at_once: int = 1) -> None:
        self._working = min(memory // 2, slots * 192 * MIB)
        self._workers = workers
        self._steps_at_once = steps_at_once
        self.slots = slots  # the most tasks that run at once
        self.store = Store(folder, memory - self._working * 3 // 2)
        self.pool = ThreadPoolExecutor(workers, thread_name_prefix="sort")
        self.largest_batch = min(self._working // slots // 3, 32 * MIB)

    def batch_size(self) -> int:
        """Return the next batch's size. It starts small, for the CPU's cache, and grows so that runs stay few."""
        stored = self.store.bytes_stored
        return min(max(min(MIB + stored, 16 * MIB), isqrt(stored * 128 * KIB)), self.largest_batch)

    @property
    def most_lines(self) -> int:
        """The most lines that a batch may hold. Each line costs about a hundred bytes in index arrays."""
        return min(max(self.batch_size() // 64, MOST_LINES), self.largest_batch // 64)

    def output_block_size(self) -> int:
        """Return the size of the blocks in which to read output that needs no sorting."""
        return min(2 * MIB, self.largest_batch)

    def merger(self, at_once: int) -> Merger:
        """Return a merger with one task's share of the memory, when `at_once` tasks of a step merge together."""
        share = self._working // min(at_once * self._steps_at_once, self.slots)
        # Two spare ranges keep the threads busy while a reader stalls.
        return Merger(self.store, self.pool, share, self._workers // at_once + 2)

    def block_map(self, at_once: int) -> BlockMap:
        """Return a parallel `map` with one task's share of the threads, when `at_once` tasks compress."""
        return partial(map_ahead, pool=self.pool, ahead=self._workers // at_once + 1)

    def release_unused(self) -> None:
        """Give Arrow's freed memory back to the system. The next phase would not reuse the last one's buffers."""
        pa.default_memory_pool().release_unused()

    def close(self) -> None:
        self.pool.shutdown(cancel_futures=True)
