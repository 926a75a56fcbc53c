"""A parsed table. Its one operation: map a pure function over the chunks, and merge in order."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import add
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from regress_cli.errors import DataError
from regress_cli.linalg import Floats
from regress_cli.progress import track
from regress_cli.read.part import Skipped
from regress_cli.read.profile import Problem, Profile
from regress_cli.read.source import Source
from regress_cli.table.chunk import BLANK, Chunk, Text, part_and_line
from regress_cli.table.store import Kept
from regress_cli.table.threads import Runner
from regress_cli.wording import quoted

T = TypeVar("T")


@dataclass(frozen=True)
class View:
    """What a function sees of a chunk: other names for columns, and dates as days."""

    aliases: Mapping[str, str] = field(default_factory=dict)
    date_orders: Mapping[str, str] = field(default_factory=dict)

    def of(self, chunk: Chunk) -> Chunk:
        if not self.aliases and not self.date_orders:
            return chunk
        columns = {**chunk.columns, **{a: chunk.columns[own] for a, own in self.aliases.items()}}
        for name, order in self.date_orders.items():
            if isinstance(column := columns[name], Text):
                columns[name] = column.vocabulary.days(order)[column.codes]
        return Chunk(chunk.places, columns)


@dataclass(frozen=True)
class Segment:
    """One task's rows: a chunk here, or a part on a cluster's worker."""

    kept: Any
    rows: int
    view: View = field(default_factory=View)


@dataclass(frozen=True)
class Places:
    """Turns a place into words."""

    parts: tuple[tuple[str, str], ...]  # each part's name, and whether it has lines or rows

    @classmethod
    def of(cls, source: Source) -> "Places":
        return cls(tuple((part.name, part.dialect.unit) for part in source.parts))

    def where(self, place: int) -> str:
        part, line = part_and_line(place)
        name, unit = self.parts[part]
        return f"{name}, {unit} {line}"

    def briefly(self, place: int) -> str:
        return self.where(place) if self.parts[1:] else f"{self.parts[0][1]} {place}"

    def fault(self, name: str, problem: Problem) -> DataError:
        where = self.where(problem.cell.place)
        return DataError(f"{where}: column {quoted(name)} {problem.complaint}.", problem.hint)


@dataclass(frozen=True)
class Table:
    source: Source
    places: Places
    profiles: Mapping[str, Profile]
    segments: tuple[Segment, ...]
    skipped: tuple[Skipped, ...]
    runner: Runner

    @property
    def rows(self) -> int:
        return sum(segment.rows for segment in self.segments)

    def reduce(
        self,
        activity: str,
        function: Callable[..., T],
        merge: Callable[[T, T], T],
        *by_row: NDArray[Any],
    ) -> T:
        """Merge `function(chunk, *slices)`, where each array in `by_row` has one item a row."""
        bounds = np.cumsum([0, *(segment.rows for segment in self.segments)])
        calls = (
            (segment.kept, segment.view, function, merge, [each[start:stop] for each in by_row])
            for segment, start, stop in zip(self.segments, bounds, bounds[1:], strict=False)
        )
        results = self.runner.map(_reduce_segment, calls)
        return functools.reduce(merge, track(results, activity, len(self.segments)))

    def gather(self, activity: str, function: Callable[..., T], *by_row: NDArray[Any]) -> list[T]:
        """Each chunk's result."""
        return self.reduce(activity, lambda *given: [function(*given)], add, *by_row)

    def collect(
        self, activity: str, function: Callable[..., Sequence[NDArray[Any]]], *by_row: NDArray[Any]
    ) -> list[NDArray[Any]]:
        """The function returns some arrays; each is joined over the chunks."""

        def copied(*given: Any) -> list[NDArray[Any]]:  # a view would keep a spilled chunk mapped
            return [each if each.base is None else each.copy() for each in function(*given)]

        results = self.gather(activity, copied, *by_row)
        return [np.concatenate(arrays) for arrays in zip(*results, strict=True)]

    def shuffled_chunks(
        self, random: np.random.Generator, by_row: NDArray[Any]
    ) -> Iterator[tuple[Chunk, NDArray[Any]]]:
        """One at a time, for work that cannot be merged. Not on a cluster."""
        bounds = np.cumsum([0, *(segment.rows for segment in self.segments)])
        for index in random.permutation(len(self.segments)):
            segment = self.segments[index]
            yield segment.view.of(segment.kept.load()[0]), by_row[bounds[index] : bounds[index + 1]]

    def keys(self, name: str) -> Floats:
        """Numbers that sort and repeat as the column does. NaN where it is empty."""

        def column(chunk: Chunk) -> Any:
            values = chunk.columns[name]
            return chunk.labels(name) if isinstance(values, Text) else values

        pieces = self.gather(f"Reading {name}", column)
        if not isinstance(pieces[0], tuple):
            return np.concatenate(pieces)
        labels = sorted({label for _, labels in pieces for label in labels})
        rank = {label: np.nan if label == BLANK else index for index, label in enumerate(labels)}
        return np.concatenate(
            [np.array([*map(rank.get, own)], float)[codes] for codes, own in pieces]
        )

    def using(self, names: Iterable[str], aliases: Mapping[str, str] | None = None) -> "Table":
        """The table with these columns checked and ready, under `aliases` if given."""
        aliases = {alias: own for alias, own in (aliases or {}).items() if alias != own}
        profiles = {**self.profiles, **{a: self.profiles[own] for a, own in aliases.items()}}
        names = list(names)
        problems = [(name, problem) for name in names if (problem := profiles[name].problem())]
        if problems:
            raise self.places.fault(*min(problems, key=lambda each: each[1].cell))
        dates = {n: profiles[n].reading.date_order for n in names if profiles[n].kind == "date"}
        earlier = self.segments[0].view
        view = View({**earlier.aliases, **aliases}, {**earlier.date_orders, **dates})
        segments = tuple(replace(each, view=view) for each in self.segments)
        return replace(self, profiles=profiles, segments=segments)

    def followed_by(self, other: "Table") -> "Table":
        """Both tables' rows. `other` was read as the parts after this one's."""
        segments, skipped = self.segments + other.segments, self.skipped + other.skipped
        return replace(self, places=other.places, segments=segments, skipped=skipped)


def _reduce_segment(
    kept: Kept,
    view: View,
    function: Callable[..., T],
    merge: Callable[[T, T], T],
    by_row: list[NDArray[Any]],
) -> T:
    chunks = kept.load()
    bounds = np.cumsum([0, *map(len, chunks)])
    results = (
        function(view.of(chunk), *(each[start:stop] for each in by_row))
        for chunk, start, stop in zip(chunks, bounds, bounds[1:], strict=False)
    )
    return functools.reduce(merge, results)
