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

    def __init__(self, memory: int, workers: int, folder: Path) -> None:
        kept = memory * 3 // 8
        self.store = Store(folder, kept)
        self.pool = ThreadPoolExecutor(workers, thread_name_prefix="sort")
        self._working = memory - kept
        self._workers = workers
        share = self._working // workers
        self._largest_batch = min(share // 5, 32 * MIB)
        self.most_marks = min(share // 64, MOST_MARKS)

    def batch_size(self) -> int:
        """Batches start small enough for the cache, and grow with the job to keep the runs few."""
        return min(max(6 * MIB, isqrt(self.store.bytes_stored * 128 * KIB)), self._largest_batch)

    def merger(self, at_once: int) -> Merger:
        """A merger for each of that many tasks that run side by side."""
        at_once = min(at_once, self._workers)
        return Merger(self.store, self.pool, self._working // at_once, self._workers // at_once)

    def close(self) -> None:
        self.pool.shutdown(cancel_futures=True)
        drop_spare_buffers()
