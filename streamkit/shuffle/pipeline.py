"""Running a function over a stream of items on a pool of threads, with a bound on the results that wait."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
# A BlockMap applies a function to blocks of bytes as `map` does, but it may use several threads.
BlockMap = Callable[[Callable[[memoryview], bytes], Iterable[memoryview]], Iterator[bytes]]


def map_ahead(work: Callable[[T], R], items: Iterable[T], pool: Executor, ahead: int) -> Iterator[R]:
    """Yield `work(item)` for each item in order. The pool works on up to `ahead` items beyond the one yielded."""
    pending: deque[Future[R]] = deque()
    for item in items:
        pending.append(pool.submit(work, item))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
