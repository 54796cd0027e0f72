"""How one memory budget is shared among batches, kept runs and merges."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import isqrt
from pathlib import Path

import pyarrow as pa

from streamkit.columns.records import MOST_LINES
from streamkit.shuffle.merge import Merger
from streamkit.shuffle.pipeline import BlockMap, map_behind
from streamkit.shuffle.runs import Store
from streamkit.units import KIB, MIB


class Budget:
    """Up to half is for the workers, to sort batches or to merge. Allocators waste half as much again,
    and the rest keeps runs in memory."""

    def __init__(self, memory: int, workers: int, slots: int, folder: Path) -> None:
        self._working = min(memory // 2, slots * 192 * MIB)
        self._workers = workers
        self.slots = slots  # the most tasks that run at once
        self.store = Store(folder, memory - self._working * 3 // 2)
        self.pool = ThreadPoolExecutor(workers, thread_name_prefix="sort")
        share = self._working // slots
        self.largest_batch = min(share // 3, 32 * MIB)

    def batch_size(self) -> int:
        """Batches start small enough for the cache, and grow with the job to keep the runs few."""
        stored = self.store.bytes_stored
        return min(max(min(MIB + stored, 16 * MIB), isqrt(stored * 128 * KIB)), self.largest_batch)

    @property
    def most_lines(self) -> int:
        """In a batch. Each costs about a hundred bytes in index arrays."""
        return min(max(self.batch_size() // 64, MOST_LINES), self.largest_batch // 64)

    def output_block_size(self) -> int:
        """For what needs no sorting."""
        return min(2 * MIB, self.largest_batch)

    def merger(self, at_once: int) -> Merger:
        """A merger for each of that many tasks that run side by side."""
        # Two spare ranges keep the threads busy while a reader stalls.
        return Merger(self.store, self.pool, self._working // at_once, self._workers // at_once + 2)

    def block_map(self, at_once: int) -> BlockMap:
        """For each of that many tasks that compress side by side."""
        return partial(map_behind, pool=self.pool, behind=self._workers // at_once + 1)

    def release_unused(self) -> None:
        """Between phases, whose buffers are of other sizes and on other threads."""
        pa.default_memory_pool().release_unused()

    def close(self) -> None:
        self.pool.shutdown(cancel_futures=True)
