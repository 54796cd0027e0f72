"""How one memory budget is shared among batches, kept runs and merges."""

from concurrent.futures import ThreadPoolExecutor
from math import isqrt
from pathlib import Path

from streamkit.shuffle.batch import MOST_MARKS
from streamkit.shuffle.lines import drop_spare_buffers
from streamkit.shuffle.merge import Merger
from streamkit.shuffle.runs import Store
from streamkit.units import KIB, MIB


class Budget:
    """Three eighths keep runs in memory. The rest is for the workers, to sort batches or to merge."""

    def __init__(self, memory: int, workers: int, slots: int, folder: Path) -> None:
        kept = memory * 3 // 8
        self.store = Store(folder, kept)
        self.pool = ThreadPoolExecutor(workers, thread_name_prefix="sort")
        self._working = memory - kept
        self._workers = workers
        share = self._working // slots
        self._largest_batch = min(share // 4, 32 * MIB)
        self.most_marks = min(share // 64, MOST_MARKS)

    def batch_size(self) -> int:
        """Batches start small enough for the cache, and grow with the job to keep the runs few."""
        stored = self.store.bytes_stored
        return min(max(min(MIB + stored, 8 * MIB), isqrt(stored * 128 * KIB)), self._largest_batch)

    def merger(self, at_once: int) -> Merger:
        """A merger for each of that many tasks that run side by side."""
        memory = self._working // at_once
        spare_ranges = 2 if memory > 256 * MIB else 0  # they keep the threads busy while a reader stalls
        return Merger(self.store, self.pool, memory, max(self._workers // at_once, 1) + spare_ranges)

    def close(self) -> None:
        self.pool.shutdown(cancel_futures=True)
        drop_spare_buffers()
