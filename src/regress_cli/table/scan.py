"""Work on a table's rows, as a value. Any number of scans can share one pass."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from operator import add
from typing import Any, Generic, Protocol, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from regress_cli.record import Record
from regress_cli.table.chunk import Chunk
from regress_cli.table.split import Rows

T = TypeVar("T")
U = TypeVar("U")
V = TypeVar("V")
K = TypeVar("K")


class Visit(Record, frozen=True):
    """What travels to the rows. None stands for the result of no rows."""

    rows: Rows | None
    per_chunk: Callable[..., Any]
    merge: Callable[[Any, Any], Any]
    by_row: tuple[NDArray[Any], ...]

    def result(self, chunk: Chunk) -> Any:
        if self.rows is None or (chosen := self.rows.mask).all():
            return self.per_chunk(chunk, *self.by_row)
        if not chosen.any():
            return None
        return self.per_chunk(chunk.take(chosen), *(each[chosen] for each in self.by_row))


class Scan(Record, Generic[T], frozen=True):
    visits: tuple[Visit, ...]
    # From each visit's merged result to the scan's. It runs where the scan was made.
    finish: Callable[[list[Any]], T]

    def then(self, function: Callable[[T], U]) -> "Scan[U]":
        return Scan(self.visits, lambda results: function(self.finish(results)))


class Reducer(Protocol):
    def reduce(self, activity: str, scan: Scan[T]) -> T: ...


def scan(
    rows: Rows | None,
    per_chunk: Callable[..., T],
    merge: Callable[[T, T], T] = add,
    by_row: Sequence[NDArray[Any]] = (),
) -> Scan[T]:
    """Merge `per_chunk(chunk, *slices)` in order, over `rows` or over all.

    It sees only those rows, and never an empty chunk. Each array in `by_row` has an item for every
    row of the table, and is cut to match.
    """
    return Scan((Visit(rows, per_chunk, merge, tuple(by_row)),), lambda results: results[0])


def ready(value: T) -> Scan[T]:
    """A result that needs no rows."""
    return Scan((), lambda results: value)


def copies(*arrays: NDArray[Any]) -> list[list[NDArray[Any]]]:
    """A chunk's result, to be `joined`. A view would keep a spilled chunk mapped."""
    return [[each if each.base is None else each.copy() for each in arrays]]


def joined(results: list[list[NDArray[Any]]]) -> list[NDArray[Any]]:
    return [np.concatenate(arrays) for arrays in zip(*results, strict=True)]


def each(scans: Iterable[Scan[T]]) -> Scan[list[T]]:
    scans = list(scans)

    def finish(results: list[Any]) -> list[T]:
        remaining = iter(results)
        return [one.finish(list(islice(remaining, len(one.visits)))) for one in scans]

    return Scan(tuple(visit for one in scans for visit in one.visits), finish)


def by_name(scans: Mapping[K, Scan[T]]) -> Scan[dict[K, T]]:
    return each(scans.values()).then(lambda results: dict(zip(scans, results, strict=True)))


@overload
def together(a: Scan[T], b: Scan[U], /) -> Scan[tuple[T, U]]: ...
@overload
def together(a: Scan[T], b: Scan[U], c: Scan[V], /) -> Scan[tuple[T, U, V]]: ...
def together(*scans: Scan[Any]) -> Scan[tuple[Any, ...]]:
    return each(scans).then(tuple)


def combined(function: Callable[..., T], *scans: Scan[Any]) -> Scan[T]:
    """The function of their results."""
    return each(scans).then(lambda results: function(*results))


def cut(visits: Sequence[Visit], start: int, stop: int) -> list[Visit]:
    """For a run of rows. An array that visits share is still shared, and so is sent only once."""
    arrays = (each for v in visits for each in (*v.by_row, *([v.rows.roles] if v.rows else [])))
    if not start and all(len(array) == stop for array in arrays):
        return list(visits)
    slices: dict[int, NDArray[Any]] = {}

    def part(array: NDArray[Any]) -> NDArray[Any]:
        return slices.setdefault(id(array), array[start:stop])

    return [
        visit.replace(
            rows=visit.rows and visit.rows.replace(roles=part(visit.rows.roles)),
            by_row=tuple(map(part, visit.by_row)),
        )
        for visit in visits
    ]


def merged(visits: Sequence[Visit], results: Iterable[list[Any]]) -> list[Any]:
    totals: list[Any] = [None] * len(visits)
    for later in results:
        for index, (visit, result) in enumerate(zip(visits, later, strict=True)):
            if result is not None:
                total = totals[index]
                totals[index] = result if total is None else visit.merge(total, result)
    return totals


class InMemory(Record, frozen=True):
    """One chunk, where a table would do."""

    chunk: Chunk

    def reduce(self, activity: str, scan: Scan[T]) -> T:
        return scan.finish([visit.result(self.chunk) for visit in scan.visits])
