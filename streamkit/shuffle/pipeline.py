"""Overlapping a producer and a consumer, on threads."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
# Like `map` over blocks of bytes, and perhaps on several threads.
BlockMap = Callable[[Callable[[memoryview], bytes], Iterable[memoryview]], Iterator[bytes]]


def map_ahead(work: Callable[[T], R], items: Iterator[T], pool: Executor, ahead: int) -> Generator[R, None, None]:
    """Like Executor.map, with at most `ahead` results waiting. A thread of its own draws the items."""
    first = list(islice(items, 2))
    if len(first) < 2:
        yield from map(work, first)
        return
    items, first = chain(iter(first), items), []
    futures: queue.SimpleQueue[Future[R] | BaseException | None] = queue.SimpleQueue()
    room = threading.Semaphore(ahead)
    is_wanted = True

    def submit_all() -> None:
        try:
            for item in items:
                room.acquire()
                if not is_wanted:
                    return
                futures.put(pool.submit(work, item))
            futures.put(None)
        except BaseException as error:
            futures.put(error)

    threading.Thread(target=submit_all, daemon=True).start()
    try:
        while future := futures.get():
            if isinstance(future, BaseException):
                raise future
            result = future.result()
            room.release()
            yield result
    finally:
        is_wanted = False
        room.release()


def map_behind(work: Callable[[T], R], items: Iterable[T], pool: Executor, behind: int) -> Iterator[R]:
    """Like `map_ahead`, but the caller's thread draws the items, so that it can close their source at any time."""
    pending: deque[Future[R]] = deque()
    for item in items:
        pending.append(pool.submit(work, item))
        if len(pending) > behind:
            yield pending.popleft().result()
    for future in pending:
        yield future.result()


def consume_behind(consume: Callable[[T], object], items: Iterator[T]) -> None:
    """Consume the items in order on another thread, while the next are made. A single item needs no thread."""
    for first in islice(items, 1):
        consume(first)
    with ThreadPoolExecutor(1) as thread:
        deque(map_behind(consume, items, thread, 2), maxlen=0)
