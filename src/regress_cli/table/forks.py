"""Running a function over many items, in order, in copies of this process.

Small fits are mostly Python, which threads cannot share out. A fork has the rows and the imports
already, so only the results are sent.
"""

import os
import pickle
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import IO, Any, NoReturn, TypeVar

from threadpoolctl import threadpool_limits

from regress_cli.errors import DataError

T = TypeVar("T")
# A fork takes about as long as this many small fits.
_LEAST_SHARE = 10


def map_in_forks(function: Callable[[Any], T], items: Sequence[Any], jobs: int) -> Iterator[T]:
    """This process takes the first share. Only Linux's libraries are safe to use after a fork."""
    jobs = min(jobs, len(items) // _LEAST_SHARE) if sys.platform == "linux" else 1
    if jobs < 2:
        yield from map(function, items)
        return
    own, *others = (
        items[len(items) * n // jobs : len(items) * (n + 1) // jobs] for n in range(jobs)
    )
    with threadpool_limits(1), ExitStack() as stack:
        pipes = [_fork(function, share, stack) for share in others]
        yield from map(function, own)
        for pipe in pipes:
            try:
                results, error = pickle.load(pipe)
            except (EOFError, pickle.UnpicklingError):
                raise DataError(
                    "A worker died, probably for want of memory.", "Lower --jobs."
                ) from None
            yield from results
            if error:
                raise error


def _fork(function: Callable[[Any], Any], items: Sequence[Any], stack: ExitStack) -> IO[bytes]:
    reading, writing = os.pipe()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # Arrow's threads are idle
        child = os.fork()
    if not child:
        _work(function, items, reading, writing)
    os.close(writing)
    stack.callback(os.waitpid, child, 0)
    stack.callback(os.kill, child, signal.SIGKILL)
    return stack.enter_context(os.fdopen(reading, "rb"))


def _work(
    function: Callable[[Any], Any], items: Sequence[Any], reading: int, writing: int
) -> NoReturn:
    """It leaves without a word, however it ends, and runs none of its parent's cleaning up."""
    try:
        os.close(reading)
        parent, results, error = os.getppid(), [], None
        try:
            for item in items:
                if os.getppid() == parent:
                    results.append(function(item))
        except Exception as raised:
            error = raised
        with os.fdopen(writing, "wb") as pipe:
            pipe.write(pickle.dumps((results, error), pickle.HIGHEST_PROTOCOL))
    finally:
        os._exit(0)
