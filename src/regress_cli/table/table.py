"""A parsed table. Its one operation: map a pure function over the chunks, and merge in order."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import add
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from regress_cli.linalg import Floats
from regress_cli.progress import track
from regress_cli.read.part import Skipped
from regress_cli.read.profile import Profile
from regress_cli.read.source import Source
from regress_cli.table.chunk import BLANK, Chunk
from regress_cli.table.places import Places
from regress_cli.table.store import Kept
from regress_cli.table.threads import Runner

T = TypeVar("T")


@dataclass(frozen=True)
class Segment:
    """One task's rows: a chunk here, or a part on a cluster's worker."""

    kept: Any
    rows: int
    aliases: Mapping[str, str] = field(default_factory=dict)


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
            (segment.kept, segment.aliases, function, merge, [each[start:stop] for each in by_row])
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
            yield (
                segment.kept.load()[0].aliased(segment.aliases),
                by_row[bounds[index] : bounds[index + 1]],
            )

    def keys(self, name: str) -> Floats:
        """Numbers that sort and repeat as the column does. NaN where it is empty."""

        def column(chunk: Chunk) -> Any:
            if name not in chunk.texts:
                return chunk.numbers(name)
            return chunk.text(name).codes, chunk.text(name).vocabulary.labels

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
        aliases = {**self.segments[0].aliases, **aliases}
        segments = tuple(replace(each, aliases=aliases) for each in self.segments)
        return replace(self, profiles=profiles, segments=segments)

    def followed_by(self, other: "Table") -> "Table":
        """Both tables' rows. `other` was read as the parts after this one's."""
        segments, skipped = self.segments + other.segments, self.skipped + other.skipped
        return replace(self, places=other.places, segments=segments, skipped=skipped)


def _reduce_segment(
    kept: Kept,
    aliases: Mapping[str, str],
    function: Callable[..., T],
    merge: Callable[[T, T], T],
    by_row: list[NDArray[Any]],
) -> T:
    chunks = kept.load()
    bounds = np.cumsum([0, *map(len, chunks)])
    results = (
        function(chunk.aliased(aliases), *(each[start:stop] for each in by_row))
        for chunk, start, stop in zip(chunks, bounds, bounds[1:], strict=False)
    )
    return functools.reduce(merge, results)
