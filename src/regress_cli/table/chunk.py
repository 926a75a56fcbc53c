"""Some rows of a table, typed, each with its place in its file."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.read import spelling
from regress_cli.read.arrow import from_numpy, strings
from regress_cli.read.names import tidy
from regress_cli.record import Record
from regress_cli.wording import exact

BLANK = "(blank)"


def clock_of(name: str) -> str:
    """What a chunk calls a column's dates as they were written, if they had offsets."""
    return f"{name}\nclock"


def labels_of(numbers: Floats) -> list[str]:
    if (abs(numbers) < 1e15).all() and not (numbers % 1).any():  # ids, which may be very many
        return list(map(str, numbers.astype(np.int64).tolist()))
    return [BLANK if np.isnan(number) else exact(number) for number in numbers.tolist()]


class Vocabulary:
    """The labels that a column's codes stand for. A label may repeat, or go unused."""

    def __init__(self, labels: list[str]) -> None:
        self.labels = labels
        self._lookups: dict[Hashable, Any] = {}

    def lookup(self, key: Hashable, value_of: Callable[[str], Any], dtype: Any) -> Any:
        """An array with a value for each code, worked out once for each `key`."""
        if key not in self._lookups:
            self._lookups[key] = np.fromiter(map(value_of, self.labels), dtype, len(self.labels))
        return self._lookups[key]

    def of(self, codes: Ints) -> list[str]:
        return list(map(self.labels.__getitem__, codes.tolist()))

    def only(self, codes: Ints) -> "Vocabulary":
        return Vocabulary(self.of(codes))

    @cached_property
    def numbers(self) -> Floats:
        cells = strings(["" if label == BLANK else label for label in self.labels])
        return spelling.to_numbers(cells, spelling.classify(cells), ".")


class RawVocabulary(Vocabulary):
    """One chunk's distinct cells, tidied only on demand: a column of ids has one for each row."""

    def __init__(self, cells: pa.Array) -> None:
        self.cells = cells
        self._lookups = {}

    @cached_property
    def labels(self) -> list[str]:  # type: ignore[override]
        return [tidy(cell) or BLANK for cell in self.cells.to_pylist()]

    def of(self, codes: Ints) -> list[str]:
        return self.only(codes).labels

    def only(self, codes: Ints) -> "RawVocabulary":
        return RawVocabulary(self.cells.take(from_numpy(codes)))


class Text(Record, frozen=True):
    codes: Ints
    vocabulary: Vocabulary


class Chunk(Record, frozen=True):
    """Among numbers, NaN is a gap and infinity is a cell that could not be read."""

    places: Ints
    # The columns of numbers and dates, a row each, and where each name is among them.
    matrix: Floats
    positions: Mapping[str, int]
    texts: Mapping[str, Text]
    # Which of the matrix's and texts' rows are meant. They are copied only when asked for.
    rows: Ints | None = None
    # Columns that were worked out, and not read. Each has an item for each place.
    added: Mapping[str, Floats] = {}

    @classmethod
    def of(cls, places: Ints, columns: Mapping[str, Floats | Text]) -> "Chunk":
        texts = {name: column for name, column in columns.items() if isinstance(column, Text)}
        names = [name for name in columns if name not in texts]
        matrix = np.array([columns[name] for name in names], float).reshape(len(names), len(places))
        return cls(places, matrix, {name: index for index, name in enumerate(names)}, texts)

    def __len__(self) -> int:
        return len(self.places)

    def take(self, chosen: Mask) -> "Chunk":
        return self if chosen.all() else self.at(np.flatnonzero(chosen))

    def at(self, rows: Ints) -> "Chunk":
        added = {name: column[rows] for name, column in self.added.items()}
        stored = rows if self.rows is None else self.rows[rows]
        return Chunk(self.places[rows], self.matrix, self.positions, self.texts, stored, added)

    def with_numbers(self, columns: Mapping[str, Floats]) -> "Chunk":
        return self.replace(added={**self.added, **columns}) if columns else self

    def aliased(self, aliases: Mapping[str, str]) -> "Chunk":
        """With other names for some columns."""

        def extended(columns: Mapping[str, Any]) -> dict[str, Any]:
            return {**columns, **{a: columns[own] for a, own in aliases.items() if own in columns}}

        if not aliases:
            return self
        aliases = {**aliases, **{clock_of(alias): clock_of(own) for alias, own in aliases.items()}}
        return self.replace(positions=extended(self.positions), texts=extended(self.texts))

    def clock(self, name: str) -> Floats:
        """Dates by the clock as written, where `numbers` has the instants."""
        return self.numbers(clock_of(name) if clock_of(name) in self.positions else name)

    def numbers(self, name: str) -> Floats:
        if name in self.added:
            return self.added[name]
        if name in self.positions:
            return self._chosen(self.matrix[self.positions[name]])
        text = self.text(name)
        return text.vocabulary.numbers[text.codes]

    def block(self, names: Sequence[str]) -> Floats:
        """A row for each of these columns. It may be the chunk's own, so it is not to change."""
        if not names or not all(name in self.positions for name in names):
            return np.array([self.numbers(name) for name in names]).reshape(len(names), len(self))
        runs = [self.matrix[run] for run in _runs([self.positions[name] for name in names])]
        if self.rows is None:
            return runs[0] if len(runs) == 1 else np.concatenate(runs)
        block, start = np.empty((len(names), len(self))), 0
        for run in runs:  # "clip" lets take write straight into the block
            run.take(self.rows, axis=1, out=block[start : start + len(run)], mode="clip")
            start += len(run)
        return block

    def text(self, name: str) -> Text:
        """A column as labels, even one of numbers."""
        if name in self.texts:
            return Text(self._chosen(self.texts[name].codes), self.texts[name].vocabulary)
        values, codes = np.unique(self.numbers(name), return_inverse=True)
        return Text(codes, Vocabulary(labels_of(values)))

    def written(self, name: str) -> list[str]:
        """Each row's label."""
        text = self.text(name)
        return text.vocabulary.of(text.codes)

    def gaps(self, name: str) -> Mask:
        if name not in self.texts:
            return np.isnan(self.numbers(name))
        text = self.text(name)
        return text.vocabulary.lookup("gaps", BLANK.__eq__, bool)[text.codes]

    @property
    def nbytes(self) -> int:
        arrays = [self.places, self.matrix, *(text.codes for text in self.texts.values())]
        vocabularies = (text.vocabulary for text in self.texts.values())
        arrays += [each.cells for each in vocabularies if isinstance(each, RawVocabulary)]
        return sum(array.nbytes for array in arrays)

    def _chosen(self, column: Floats) -> Floats:
        return column if self.rows is None else column[self.rows]


def _runs(positions: list[int]) -> Iterator[slice]:
    """The positions as slices, one for each stretch of consecutive ones."""
    breaks = [at for at, (a, b) in enumerate(pairwise(positions), start=1) if b != a + 1]
    for start, stop in pairwise([0, *breaks, len(positions)]):
        yield slice(positions[start], positions[stop - 1] + 1)
