"""Running a function over many items, in order, on this machine's cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, Protocol, TypeVar

from regress_cli.record import Record

T = TypeVar("T")


class Runner(Protocol):
    def map(self, function: Callable[..., T], calls: Iterable[tuple[Any, ...]]) -> Iterator[T]: ...


def thread_count(asked: int | None) -> int:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    return min(asked or cores, 4 * cores)


class Threads(Record, frozen=True):
    """Arrow, NumPy and LAPACK release the GIL, so threads use every core and share the rows."""

    jobs: int

    def map(self, function: Callable[..., T], calls: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        calls = iter(calls)
        first = list(islice(calls, 2))
        if len(first) < 2:
            yield from (function(*call) for call in chain(first, calls))
            return
        from concurrent.futures import Future, ThreadPoolExecutor

        from threadpoolctl import threadpool_limits

        pool = ThreadPoolExecutor(self.jobs)
        running: deque[Future[T]] = deque()
        try:
            with threadpool_limits(1):
                for call in chain(first, calls):
                    running.append(pool.submit(function, *call))
                    if len(running) > self.jobs + 1:  # few enough that memory stays flat
                        yield running.popleft().result()
                while running:
                    yield running.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
