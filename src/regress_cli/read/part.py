"""What every file format provides: its column names, and its cells a piece at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

import pyarrow as pa

from regress_cli.linalg import Ints
from regress_cli.read.names import Header
from regress_cli.record import Record


class Skipped(NamedTuple):
    place: int
    what: str


class Unread(NamedTuple):
    """A table beside the one that was read."""

    name: str
    # Whether it may well be more of the same rows.
    is_alike: bool


class Dialect(Record, frozen=True):
    description: str
    sep: str = ","
    newline: str = "\n"
    # Cells of a text file pass through as they are. Other formats' cells become text by our hand.
    is_text: bool = False
    unit: str = "row"
    # As far as the first block shows. None is ASCII.
    encoding: str | None = None
    # The options for files that do not apply to this format.
    ignores: tuple[str, ...] = ()
    unread: tuple[Unread, ...] = ()
    # Whether a cell that is shown as 43% comes as a bare 0.43.
    hides_percents: bool = False


class Fetch(Record, frozen=True):
    """Which cells are wanted, and in what form."""

    columns: tuple[str, ...]
    # Columns that the first rows showed to be plain numbers: the parser may convert these itself.
    plain: Mapping[str, pa.DataType] = {}
    decimal: str = "."
    # Columns to pass through to the output, between this separator.
    passing: tuple[str, ...] = ()
    passing_sep: str | None = None
    # Whether a blank row among the data is a row, as it must be if outputs are to line up.
    keeps_blanks: bool = False

    def only(self, columns: Sequence[str]) -> "Fetch":
        plain = {name: kind for name, kind in self.plain.items() if name in columns}
        return self.replace(columns=tuple(columns), plain=plain)


class Cells(Record, frozen=True):
    """Each column is an array of strings, or of floats that needed no interpreting."""

    lines: Ints
    columns: Mapping[str, pa.Array]
    skipped: tuple[Skipped, ...] = ()
    # The decimal mark that the floats were written with, if they were written.
    decimal: str | None = None
    # The passing columns: as whole records where those serve, else cell by cell.
    records: pa.Array | None = None
    passing: Mapping[str, pa.Array] = {}
    # The positions of any blank rows that were kept.
    blanks: tuple[int, ...] = ()
    # The columns whose floats are seconds.
    durations: frozenset[str] = frozenset()
    encoding: str | None = None


Piece = Callable[[Fetch], Cells]


class Part(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def header(self) -> Header: ...
    @property
    def names(self) -> tuple[str, ...]: ...
    @property
    def dialect(self) -> Dialect: ...
    def renamed(self, names: tuple[str, ...]) -> "Part": ...
    def sample(self) -> Cells:
        """The first rows."""

    def pieces(self) -> Iterator[Piece]:
        """Reads in order. The pieces may then be called at once, on any thread."""
