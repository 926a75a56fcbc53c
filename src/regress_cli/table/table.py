"""A parsed table. Its one operation is a pass: run a scan over the chunks, and merge in order."""

from collections.abc import Collection, Iterator, Mapping
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np

from regress_cli.errors import DataError
from regress_cli.linalg import Floats
from regress_cli.progress import track
from regress_cli.read.part import Skipped
from regress_cli.read.profile import Profile
from regress_cli.read.source import Source
from regress_cli.read.text.delimited import Delimited
from regress_cli.record import Record
from regress_cli.table.chunk import BLANK, Chunk, Text
from regress_cli.table.places import Places, part_and_line
from regress_cli.table.scan import Scan, Visit, copies, cut, joined, merged, scan
from regress_cli.table.split import Rows
from regress_cli.table.store import Kept
from regress_cli.table.threads import Runner

T = TypeVar("T")


class Segment(Record, frozen=True):
    """One task's rows: a chunk here, or a part on a cluster's worker."""

    kept: Any
    rows: int
    # A model's names for columns that this file spells another way.
    aliases: Mapping[str, str] = {}


class Table(Record, frozen=True):
    source: Source
    places: Places
    profiles: Mapping[str, Profile]
    segments: tuple[Segment, ...]
    skipped: tuple[Skipped, ...]
    runner: Runner

    @property
    def rows(self) -> int:
        return sum(segment.rows for segment in self.segments)

    def reduce(self, activity: str, scan: Scan[T]) -> T:
        """A scan that needs no rows makes no pass."""
        if not scan.visits:
            return scan.finish([])
        calls = (
            (segment.kept, segment.aliases, cut(scan.visits, *bounds))
            for segment, bounds in zip(self.segments, self._bounds, strict=True)
        )
        results = track(self.runner.map(_visit_segment, calls), activity, len(self.segments))
        return scan.finish(merged(scan.visits, results))

    def shuffled_chunks(self, random: np.random.Generator, rows: Rows) -> Iterator[Chunk]:
        """One at a time, for work that cannot be merged. Not on a cluster."""
        bounds, mask = self._bounds, rows.mask
        for index in random.permutation(len(self.segments)):
            segment = self.segments[index]
            (chunk,) = segment.kept.load()
            yield chunk.aliased(segment.aliases).take(mask[slice(*bounds[index])])

    def keys(self, name: str) -> Scan[Floats]:
        """For each row, a number that sorts and repeats as the column does. NaN for a gap."""
        if self.profiles[name].kind == "text":
            return scan(None, lambda chunk: [_copy(chunk.text(name))]).then(_ranks)
        numbers = scan(None, lambda chunk: copies(chunk.numbers(name)))
        return numbers.then(lambda pieces: joined(pieces)[0])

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
        segments = tuple(each.replace(aliases=aliases) for each in self.segments)
        return self.replace(profiles=profiles, segments=segments)

    def followed_by(self, other: "Table") -> "Table":
        """Both tables' rows. `other` was read as the parts after this one's."""
        segments, skipped = self.segments + other.segments, self.skipped + other.skipped
        return self.replace(places=other.places, segments=segments, skipped=skipped)

    @property
    def _bounds(self) -> list[tuple[int, int]]:
        return list(pairwise(accumulate((each.rows for each in self.segments), initial=0)))


def _visit_segment(kept: Kept, aliases: Mapping[str, str], visits: list[Visit]) -> list[Any]:
    chunks = [chunk.aliased(aliases) for chunk in kept.load()]
    bounds = pairwise(accumulate(map(len, chunks), initial=0))
    results = (
        [visit.result(chunk) for visit in cut(visits, start, stop)]
        for chunk, (start, stop) in zip(chunks, bounds, strict=True)
    )
    return merged(visits, results)


def _copy(text: Text) -> Text:
    return Text(text.codes.copy(), text.vocabulary)


def _ranks(texts: list[Text]) -> Floats:
    vocabularies = {text.vocabulary for text in texts}
    labels = sorted({label for each in vocabularies for label in each.labels})
    rank = {label: np.nan if label == BLANK else index for index, label in enumerate(labels)}
    ranks = {each: np.array([rank[label] for label in each.labels]) for each in vocabularies}
    return np.concatenate([ranks[text.vocabulary][text.codes] for text in texts], dtype=float)
