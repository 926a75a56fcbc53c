"""A model's input columns, and the numbers or labels that it takes from them."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta

from regress_cli.linalg import Floats, Ints
from regress_cli.read import dates
from regress_cli.read.labels import answers, label_key, plain
from regress_cli.read.profile import Reading
from regress_cli.record import Record, Stored
from regress_cli.spec import limits
from regress_cli.table.chunk import BLANK, Chunk, Text, Vocabulary
from regress_cli.wording import exact

UNSEEN = -1

# For each (column, part) of labels: its levels, counts and variants in some training rows.
LabelCounts = Mapping[tuple[str, str | None], "Labels"]


class Function(Record, frozen=True):
    apply: Callable[[Floats], Floats]
    sql: str
    # The least value that it takes, and that as words.
    least: float
    needs: str


FUNCTIONS = {
    "log": Function(np.log, "LN({})", np.nextafter(0, 1), "above 0"),
    "log1p": Function(np.log1p, "LN(1 + {})", np.nextafter(-1, 0), "above -1"),
    "sqrt": Function(np.sqrt, "SQRT({})", 0.0, "of 0 or more"),
}
CALENDAR = {
    "month": (dates.months, "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()),  # noqa: SIM905
    "weekday": (dates.weekdays, ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]),
}


class Input(Stored, frozen=True):
    """A column. The figures are from the training rows, and only for one used as a number."""

    name: str
    reading: Reading
    low: float = -np.inf
    high: float = np.inf
    mean: float = 0.0
    fill: float | None = None


class Number(Stored, frozen=True, tag="number"):
    """(function(column) - shift) ** power. See shifting.py for the shift."""

    column: str
    function: str | None = None
    shift: float = 0.0
    power: Annotated[int, Meta(ge=1, le=limits.DEGREE**2)] = 1

    @property
    def variable(self) -> "Number":
        """The number that this is a power of."""
        return self if self.power == 1 else self.replace(power=1)

    @property
    def name(self) -> str:
        return f"{self.function}({self.column})" if self.function else self.column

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

    def learn(self, counts: LabelCounts) -> "Number":
        return self

    def unlearned(self) -> "Number":
        return self.replace(shift=0.0)

    def transformed(self, values: Floats) -> Floats:
        """The variable, from its column. Infinity outside the function's domain."""
        if self.function:
            outside, function = values < self.least, FUNCTIONS[self.function].apply
            values = np.where(outside, np.inf, function(np.where(outside, 1, values)))
        return values - self.shift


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

    @property
    def variable(self) -> "Labels":
        return self

    @property
    def name(self) -> str:
        return f"{self.part}({self.column})" if self.part else self.column

    @property
    def names(self) -> list[str]:
        return [f"{self.name}[{label}]" for label in self.levels]

    @cached_property
    def shares(self) -> Floats:
        return np.array(self.counts) / max(1, sum(self.counts))

    @property
    def reference_level(self) -> int:
        label = self.first if self.reference is None else self.reference
        asked = UNSEEN if label is None else self.level_of(label)
        return asked if asked != UNSEEN and self.counts[asked] else int(np.argmax(self.shares > 0))

    def learn(self, counts: LabelCounts) -> "Labels":
        own = counts[self.column, self.part]
        return self.replace(levels=own.levels, counts=own.counts, variants=own.variants)

    def unlearned(self) -> "Labels":
        return self.replace(levels=(), counts=(), variants=())

    def level_of(self, label: str) -> int:
        """A label that is a number also matches as one: spreadsheets turn 020 into 20."""
        if label in self._levels:
            return self._levels[label]
        level = self._levels.get(as_number(label), UNSEEN)
        if level != UNSEEN or self.is_exact:
            return level
        return self._by_key.get(label_key(label), self._by_answer.get(plain(label), UNSEEN))

    @cached_property
    def _by_key(self) -> dict[str, int]:
        return {label_key(label): level for level, label in enumerate(self.levels)}

    @cached_property
    def _by_answer(self) -> dict[str, int]:
        return {answer: self._levels[label] for answer, label in answers(self.levels).items()}

    @cached_property
    def _levels(self) -> dict[str | float, int]:
        own: dict[str | float, int] = {label: level for level, label in enumerate(self.levels)}
        return {as_number(label): level for level, label in enumerate(self.levels)} | own

    def text(self, chunk: Chunk) -> Text:
        if not self.part:
            return chunk.text(self.column)
        (part_of, names), days = CALENDAR[self.part], chunk.clock(self.column)
        known = np.isfinite(days)
        codes = np.where(known, part_of(np.where(known, days, 0)), len(names))
        return Text(codes, Vocabulary([*names, BLANK]))

    def codes(self, chunk: Chunk) -> Ints:
        """Each row's level, or UNSEEN."""
        text = self.text(chunk)
        levels = text.vocabulary.lookup((self.levels, self.is_exact), self.level_of, np.intp)
        return levels[text.codes]

    def indicators(self, codes: Ints, out: Floats | None = None) -> Floats:
        """A row for each level. An unseen label is the average of the training labels."""
        rows = np.empty((len(self.levels), len(codes))) if out is None else out
        rows[:] = 0
        rows[codes, np.arange(len(codes))] = 1
        rows[:, codes == UNSEEN] = self.shares[:, None]
        return rows


Factor = Number | Labels


def as_number(label: str) -> str | float:
    """The label's value if it is a plain decimal that a float holds exactly; else the label."""
    digits = label.removeprefix("-").replace(".", "", 1)
    return float(label) if digits.isascii() and digits.isdigit() and len(digits) < 16 else label
