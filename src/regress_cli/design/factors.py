"""A model's input columns, and the numbers or labels that it takes from them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta
from msgspec.structs import force_setattr

from regress_cli.design.levels import UNSEEN, LevelIndex, index_of
from regress_cli.design.splines import Piece
from regress_cli.expressions.functions import FUNCTIONS, calendar_part
from regress_cli.expressions.tree import Node, lags_in, own_columns
from regress_cli.linalg import Floats, Ints
from regress_cli.read.profile import Reading
from regress_cli.read.spelling import NO, YES
from regress_cli.record import Record, Stored
from regress_cli.spec import limits
from regress_cli.table.chunk import BLANK, Chunk, Text, Vocabulary
from regress_cli.wording import exact

_NO_LOW, _NO_HIGH = -np.inf, np.inf
# These rise with their column, so that its range gives theirs, and its gaps are filled first.
TRANSFORMS = ("log", "log1p", "sqrt")
# The parts of a date that are labels, by their numbers.
PARTS = {
    "quarter": {number: f"Q{number}" for number in range(1, 5)},
    "month": dict(enumerate("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(), 1)),  # noqa: SIM905
    "weekday": dict(enumerate(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"], 1)),
    "hour": {number: str(number) for number in range(24)},
}


class Lessons(Record, frozen=True):
    """What some training rows teach the factors."""

    # For each (column, part): its levels, counts and variants.
    labels: Mapping[tuple[str, str | None], "Labels"]
    # For each (column, function, number of pieces).
    knots: Mapping[tuple[str, str | None, int], tuple[float, ...]]


class Input(Stored, frozen=True):
    """A column. The figures are from the training rows, and only for one used as a number."""

    name: str
    reading: Reading
    low: float = _NO_LOW
    high: float = _NO_HIGH
    mean: float = 0.0
    fill: float | None = None
    # For one that is worked out from the file's columns.
    expression: Node | None = None
    # Whether it goes up as time goes on, so that a value above training's is to be expected.
    is_time: bool = False

    def __post_init__(self) -> None:
        # JSON has no infinity. A default is left out of it only if it is that very object, which
        # it no longer is once it has been pickled.
        if self.low == _NO_LOW and self.high == _NO_HIGH:
            force_setattr(self, "low", _NO_LOW)
            force_setattr(self, "high", _NO_HIGH)

    @property
    def is_lagged(self) -> bool:
        return bool(self.expression and lags_in(self.expression))

    @property
    def feature(self) -> str:
        """What its effect counts towards: the one column that it is made from, or else itself."""
        columns = own_columns(self.expression) if self.expression and not self.is_lagged else []
        return columns[0] if len(columns) == 1 else self.name

    @property
    def usual_high(self) -> float:
        return np.inf if self.is_time else self.high

    def unlearned(self) -> "Input":
        return Input(self.name, self.reading, expression=self.expression, is_time=self.is_time)


class Number(Stored, frozen=True, tag="number"):
    """(piece(function(column)) - shift) ** power. See shifting.py for the shift."""

    column: str
    function: str | None = None
    shift: float = 0.0
    power: Annotated[int, Meta(ge=1, le=limits.DEGREE**2)] = 1
    piece: Piece | None = None

    @property
    def variable(self) -> "Number":
        """The number that this is a power of."""
        return self if self.power == 1 else self.replace(power=1)

    @property
    def whole_name(self) -> str:
        """Of any spline that it is a piece of."""
        return f"{self.function}({self.column})" if self.function else self.column

    @property
    def name(self) -> str:
        return f"{self.whole_name}[{self.piece.name}]" if self.piece else self.whole_name

    @property
    def names(self) -> list[str]:
        return [self.name if self.power == 1 else f"{self.name}^{self.power}"]

    @property
    def names_as_fitted(self) -> list[str]:
        """With the shift, which reports undo."""
        if not self.shift:
            return self.names
        shifted = f"({self.name} {'-' if self.shift > 0 else '+'} {exact(abs(self.shift))})"
        return [shifted if self.power == 1 else f"{shifted}^{self.power}"]

    @property
    def least(self) -> float:
        return FUNCTIONS[self.function].least if self.function else -np.inf

    @property
    def knots_to_learn(self) -> tuple[str, str | None, int] | None:
        is_open = self.piece and not self.piece.is_given
        return (self.column, self.function, self.piece.count) if self.piece and is_open else None

    def learn(self, lessons: Lessons) -> "Number":
        if not self.piece or not (key := self.knots_to_learn):
            return self
        return self.replace(piece=self.piece.replace(knots=lessons.knots[key]))

    def unlearned(self) -> "Number":
        piece = self.piece.replace(knots=()) if self.piece and self.knots_to_learn else self.piece
        return self.replace(shift=0.0, piece=piece)

    def transformed(self, values: Floats) -> Floats:
        """The variable, from its column. Infinity outside the function's domain."""
        outside = values < self.least
        if self.function:
            values = FUNCTIONS[self.function].apply(np.where(outside, 1, values))
        if self.piece:
            values = self.piece.of(values)
        return np.where(outside, np.inf, values - self.shift)


class Labels(Stored, frozen=True, tag="labels", cache_hash=True):
    """A column's labels, or a part of its dates. Each row's is a code: an index into `levels`."""

    column: str
    part: str | None = None
    levels: tuple[str, ...] = ()
    counts: tuple[int, ...] = ()
    reference: str | None = None
    # The reference unless another is asked for, if it is not simply the first in sorted order.
    first: str | None = None
    # Whether labels that differ only in their spelling are kept apart.
    is_exact: bool = False
    # The other spellings that training saw.
    variants: tuple[str, ...] = ()
    # The levels whose effect is infinite, as when all their counts are 0.
    separated: tuple[int, ...] = ()
    # Of absorbed labels, by any other absorbed column with which they fall into unconnected sets:
    # the set that each level is in.
    sets: tuple[tuple[str, tuple[int, ...]], ...] = ()

    @property
    def variable(self) -> "Labels":
        return self

    @property
    def name(self) -> str:
        return f"{self.part}({self.column})" if self.part else self.column

    @property
    def names(self) -> list[str]:
        return list(map(self.name_of, range(len(self.levels))))

    def name_of(self, level: int) -> str:
        return f"{self.name}[{self.levels[level]}]"

    @cached_property
    def shares(self) -> Floats:
        counts = np.fromiter(self.counts, float, len(self.counts))
        return counts / max(1, counts.sum())

    @cached_property
    def blend(self) -> Floats:
        """Each level's part in the average effect."""
        shares = self.shares.copy()
        shares[list(self.separated)] = 0
        return shares / shares.sum() if self.separated and shares.any() else self.shares

    @property
    def fitted_levels(self) -> int:
        return int(np.count_nonzero(self.blend))

    @property
    def reference_level(self) -> int:
        label = self.first if self.reference is None else self.reference
        asked = UNSEEN if label is None else self.level_of(label)
        return asked if asked != UNSEEN and self.counts[asked] else int(np.argmax(self.shares > 0))

    def learn(self, lessons: Lessons) -> "Labels":
        own = lessons.labels[self.column, self.part]
        return self.replace(levels=own.levels, counts=own.counts, variants=own.variants)

    def unlearned(self) -> "Labels":
        return self.replace(levels=(), counts=(), variants=(), separated=(), sets=())

    @cached_property
    def index(self) -> LevelIndex:
        return index_of(self.levels, self.is_exact)

    def level_of(self, label: str) -> int:
        return self.index.of(label)

    @cached_property
    def variants_of(self) -> dict[int, list[str]]:
        return self.index.grouped(self.variants)

    @cached_property
    def answers_of(self) -> dict[int, list[str]]:
        """The words for yes and no that are taken for each level."""
        return self.index.grouped((*YES, *NO))

    @cached_property
    def set_with(self) -> dict[str, Ints]:
        return {column: np.array(sets) for column, sets in self.sets}

    def text(self, chunk: Chunk) -> Text:
        if not self.part:
            return chunk.text(self.column)
        names, numbers = PARTS[self.part], calendar_part(self.part, chunk.clock(self.column))
        codes = np.nan_to_num(numbers - min(names), nan=len(names)).astype(np.intp)
        return Text(codes, Vocabulary([*names.values(), BLANK]))

    def codes(self, chunk: Chunk) -> Ints:
        """Each row's level, or UNSEEN."""
        if not self.part and self.column not in chunk.texts and self.index.numbers is not None:
            return self.index.of_numbers(chunk.numbers(self.column))
        text = self.text(chunk)
        return text.vocabulary.lookup(self.index, self.index.of, np.intp)[text.codes]

    def indicators(self, codes: Ints, out: Floats | None = None) -> Floats:
        """A row for each level. An unseen label is the average of the training labels."""
        rows = np.empty((len(self.levels), len(codes))) if out is None else out
        rows[:] = 0
        rows[codes, np.arange(len(codes))] = 1
        rows[:, codes == UNSEEN] = self.blend[:, None]
        return rows


Factor = Number | Labels
