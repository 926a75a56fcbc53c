"""Some rows of a table, typed, each with its place in its file."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.read import spelling
from regress_cli.read.arrow import from_numpy
from regress_cli.read.dates import to_days
from regress_cli.read.names import tidy
from regress_cli.wording import exact

BLANK = "(blank)"

# A place is one integer: the part's number, then the line.
_LINE_BITS = 40


def first_place(part: int) -> int:
    return part << _LINE_BITS


def part_and_line(place: int) -> tuple[int, int]:
    return divmod(int(place), 1 << _LINE_BITS)


def lines_of(places: Iterable[int]) -> tuple[int, ...]:
    return tuple(part_and_line(place)[1] for place in places)


class Vocabulary:
    """A column's distinct cells. Shared by every selection of its rows."""

    def __init__(self, cells: pa.Array) -> None:
        self.cells = cells
        self._days: dict[str, Floats] = {}

    @cached_property
    def labels(self) -> list[str]:
        return [tidy(cell) or BLANK for cell in self.cells.to_pylist()]

    @cached_property
    def numbers(self) -> Floats:
        return spelling.to_numbers(self.cells, spelling.classify(self.cells), ".")

    def days(self, order: str) -> Floats:
        if order not in self._days:
            self._days[order] = to_days(self.cells, order)
        return self._days[order]


@dataclass(frozen=True)
class Text:
    codes: Ints
    vocabulary: Vocabulary

    def __getitem__(self, rows: Ints | Mask | slice) -> "Text":
        return Text(self.codes[rows], self.vocabulary)


@dataclass(frozen=True)
class Chunk:
    """In a column of numbers, NaN is a gap and infinity is a cell that could not be read."""

    places: Ints
    columns: Mapping[str, Floats | Text]

    def __len__(self) -> int:
        return len(self.places)

    def take(self, rows: Ints | Mask | slice) -> "Chunk":
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            rows = slice(None) if rows.all() else np.flatnonzero(rows)
        return Chunk(self.places[rows], _Selection(self.columns, rows))

    def numbers(self, name: str) -> Floats:
        column = self.columns[name]
        return column.vocabulary.numbers[column.codes] if isinstance(column, Text) else column

    def labels(self, name: str) -> tuple[Ints, list[str]]:
        """Each row's index into a list of labels, which may repeat or go unused."""
        column = self.columns[name]
        if isinstance(column, Text):
            return column.codes, column.vocabulary.labels
        values, codes = np.unique(column, return_inverse=True)
        return codes, [BLANK if np.isnan(value) else exact(value) for value in values.tolist()]

    def written(self, name: str) -> list[str]:
        """Each row's label."""
        column = self.columns[name]
        if isinstance(column, Text):  # a few rows need not tidy a vocabulary of millions
            cells = column.vocabulary.cells.take(from_numpy(column.codes))
            return Vocabulary(cells).labels
        codes, labels = self.labels(name)
        return [labels[code] for code in codes.tolist()]

    @property
    def nbytes(self) -> int:
        return self.places.nbytes + sum(
            each.codes.nbytes + each.vocabulary.cells.nbytes
            if isinstance(each, Text)
            else each.nbytes
            for each in self.columns.values()
        )


class _Selection(Mapping[str, Floats | Text]):
    """Rows are copied only for the columns that are asked for."""

    def __init__(self, columns: Mapping[str, Floats | Text], rows: Ints | Mask | slice) -> None:
        self.columns, self.rows = columns, rows

    def __getitem__(self, name: str) -> Floats | Text:
        return self.columns[name][self.rows]

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)
