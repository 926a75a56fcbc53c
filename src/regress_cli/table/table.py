"""A parsed table. Its one operation is a pass: run a scan over the chunks, and merge in order."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np

from regress_cli.errors import DataError
from regress_cli.linalg import Floats, Mask
from regress_cli.progress import track
from regress_cli.read.part import Skipped
from regress_cli.read.profile import Profile
from regress_cli.read.source import Source
from regress_cli.read.text.delimited import Delimited
from regress_cli.record import Record
from regress_cli.table.chunk import Chunk
from regress_cli.table.keys import label_keys, number_keys
from regress_cli.table.places import Places, part_and_line
from regress_cli.table.profiling import profiling
from regress_cli.table.scan import Scan, Visit, cut, merged
from regress_cli.table.sifting import Condition
from regress_cli.table.split import Rows
from regress_cli.table.store import Kept
from regress_cli.table.threads import Runner
from regress_cli.table.views import View, each_changed, only_rows, with_columns, with_rows

T = TypeVar("T")


class Segment(Record, frozen=True):
    """One task's rows: a chunk here, or a part on a cluster's worker."""

    kept: Any
    rows: int
    views: tuple[View, ...] = ()

    def seen(self, view: View) -> "Segment":
        return self.replace(views=(*self.views, view))


class Table(Record, frozen=True):
    source: Source
    places: Places
    profiles: Mapping[str, Profile]
    segments: tuple[Segment, ...]
    skipped: tuple[Skipped, ...]
    runner: Runner
    # What its rows were chosen by, and how many that left out.
    where: Condition | None = None
    excluded: int = 0
    # Of those, the rows for which it was unknown.
    unknown: int = 0

    @property
    def rows(self) -> int:
        return sum(segment.rows for segment in self.segments)

    def reduce(self, activity: str, scan: Scan[T]) -> T:
        """A scan that needs no rows makes no pass."""
        if not scan.visits:
            return scan.finish([])
        calls = (
            (segment.kept, segment.views, cut(scan.visits, *bounds))
            for segment, bounds in zip(self.segments, self._bounds, strict=True)
        )
        results = track(self.runner.map(_visit_segment, calls), activity, len(self.segments))
        return scan.finish(merged(scan.visits, results))

    def shuffled_chunks(self, random: np.random.Generator, rows: Rows) -> Iterator[Chunk]:
        """One at a time, for work that cannot be merged. Not on a cluster."""
        bounds, mask = self._bounds, rows.mask
        for index in random.permutation(len(self.segments)):
            segment = self.segments[index]
            (chunk,) = _load(segment.kept, segment.views)
            yield chunk.take(mask[slice(*bounds[index])])

    def keys(self, name: str) -> Scan[Floats]:
        """For each row, a number that sorts and repeats as the column does. NaN for a gap."""
        return label_keys(name) if self.profiles[name].kind == "text" else number_keys(name)

    def check_cells(self, names: Collection[str], features: Collection[str] = ()) -> None:
        """Refuse the first cell of these columns that cannot be read as its column is.

        `features` are more columns, which a fit could also do without, or take as labels.
        """
        self.source.refuse_copies([*names, *features])
        profiles = (self.profiles[name] for name in (*names, *features))
        problems = [(each.name, problem) for each in profiles if (problem := each.problem())]
        if problems:
            name, problem = min(problems, key=lambda each: each[1].cell)
            is_optional = name in features and name not in names
            fault = self.places.fault(name, problem if is_optional else problem.replace(tips=()))
            raise self.explain(problem.cell.place) or fault

    def explain(self, place: int) -> DataError | None:
        """A better account of a bad cell, if its file has one."""
        number, line = part_and_line(place)
        part = next((p for p in self.source.parts if p.name == self.places.parts[number][0]), None)
        return part.explain(line) if isinstance(part, Delimited) else None

    def aliased(self, spellings: Mapping[str, str]) -> "Table":
        """With each key as another name for the column that is its value."""
        aliases = {alias: own for alias, own in spellings.items() if alias != own}
        profiles = {**self.profiles, **{a: self.profiles[own] for a, own in aliases.items()}}
        return self.changed(partial(Chunk.aliased, aliases=aliases)).replace(profiles=profiles)

    def changed(self, change: Callable[[Chunk], Chunk]) -> "Table":
        """Each chunk is changed as it is loaded, so that takes no memory."""
        view = partial(each_changed, change)
        return self.replace(segments=tuple(each.seen(view) for each in self.segments))

    def with_numbers(self, columns: Mapping[str, Floats]) -> "Table":
        """Each has an item for every row."""
        segments = (
            segment.seen(partial(with_columns, {n: c[start:stop] for n, c in columns.items()}))
            for segment, (start, stop) in zip(self.segments, self._bounds, strict=True)
        )
        return self.replace(segments=tuple(segments)) if columns else self

    def only(self, chosen: Mask) -> "Table":
        """Some of its rows. The profiles are still those of them all."""
        masks = (chosen[start:stop] for start, stop in self._bounds)
        segments = (
            segment.seen(partial(only_rows, mask)).replace(rows=int(np.count_nonzero(mask)))
            for segment, mask in zip(self.segments, masks, strict=True)
            if mask.any()
        )
        return self.replace(segments=tuple(segments))

    def profiled(self, profiles: Mapping[str, Profile]) -> "Table":
        """With these columns' gaps, ranges and labels as its own rows have them."""
        if not profiles:
            return self
        counted = self.reduce("Profiling", profiling(profiles))
        return self.replace(profiles={**self.profiles, **counted})

    def followed_by(self, other: "Table") -> "Table":
        """Both tables' rows. `other` was read as the parts after this one's."""
        segments, skipped = self.segments + other.segments, self.skipped + other.skipped
        return self.replace(
            places=other.places,
            segments=segments,
            skipped=skipped,
            excluded=self.excluded + other.excluded,
            unknown=self.unknown + other.unknown,
        )

    @property
    def _bounds(self) -> list[tuple[int, int]]:
        return list(pairwise(accumulate((each.rows for each in self.segments), initial=0)))


def _load(kept: Kept, views: tuple[View, ...]) -> list[Chunk]:
    chunks = kept.load()
    for view in views:
        chunks = view(chunks)
    return chunks


def _visit_segment(kept: Kept, views: tuple[View, ...], visits: list[Visit]) -> list[Any]:
    results = (
        [visit.result(chunk) for visit in cut(visits, rows.start, rows.stop)]
        for chunk, rows in with_rows(_load(kept, views))
    )
    return merged(visits, results)
