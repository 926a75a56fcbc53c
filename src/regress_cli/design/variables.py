"""A model's input columns, and the numbers or labels that it takes from them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from regress_cli.linalg import Floats, Ints
from regress_cli.read import dates
from regress_cli.read.profile import Reading
from regress_cli.table.chunk import BLANK, Chunk

Transform = Literal["none", "log", "log1p", "sqrt", "labels", "month", "weekday"]

UNSEEN = -1


@dataclass(frozen=True)
class Function:
    apply: Callable[[Floats], Floats]
    # The least value that it takes, and that as words.
    least: float
    needs: str


FUNCTIONS = {
    "log": Function(np.log, np.nextafter(0, 1), "above 0"),
    "log1p": Function(np.log1p, np.nextafter(-1, 0), "above -1"),
    "sqrt": Function(np.sqrt, 0.0, "of 0 or more"),
}
CALENDAR = {
    "month": (dates.months, "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()),  # noqa: SIM905
    "weekday": (dates.weekdays, ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]),
}


@dataclass(frozen=True)
class Input:
    """A column. The figures are from the training rows, and only for one used as a number."""

    name: str
    reading: Reading
    low: float | None = None
    high: float | None = None
    mean: float | None = None
    fill: float | None = None


@dataclass(frozen=True)
class Variable:
    column: str
    transform: Transform = "none"
    # Taken off before powers are formed; see shifting.py.
    shift: float = 0.0
    levels: tuple[str, ...] = ()
    counts: tuple[int, ...] = ()
    reference: str | None = None

    @cached_property
    def is_labels(self) -> bool:
        return self.transform == "labels" or self.transform in CALENDAR

    @property
    def name(self) -> str:
        plain = self.transform in ("none", "labels")
        return self.column if plain else f"{self.transform}({self.column})"

    @cached_property
    def shares(self) -> Floats:
        return np.array(self.counts) / max(1, sum(self.counts))

    @property
    def reference_level(self) -> int:
        asked = UNSEEN if self.reference is None else self.level_of(self.reference)
        return asked if asked != UNSEEN and self.counts[asked] else int(np.argmax(self.shares > 0))

    def level_of(self, label: str) -> int:
        """A label that is a number also matches as one: spreadsheets turn 020 into 20."""
        level = self._levels.get(label)
        return self._levels.get(as_number(label), UNSEEN) if level is None else level

    @cached_property
    def _levels(self) -> dict[str | float, int]:
        exact: dict[str | float, int] = {label: level for level, label in enumerate(self.levels)}
        return {as_number(label): level for level, label in enumerate(self.levels)} | exact

    def numbers(self, values: Floats) -> Floats:
        """Infinity outside the function's domain."""
        if function := FUNCTIONS.get(self.transform):
            outside = values < function.least
            values = np.where(outside, np.inf, function.apply(np.where(outside, 1, values)))
        return values - self.shift if self.shift else values

    def labels(self, chunk: Chunk) -> tuple[Ints, list[str]]:
        if self.transform not in CALENDAR:
            text = chunk.text(self.column)
            return text.codes, text.vocabulary.labels
        (part_of, names), days = CALENDAR[self.transform], chunk.numbers(self.column)
        known = np.isfinite(days)
        return np.where(known, part_of(np.where(known, days, 0)), len(names)), [*names, BLANK]

    def codes(self, chunk: Chunk) -> Ints:
        """Each row's level, or UNSEEN."""
        codes, labels = self.labels(chunk)
        return np.array([self.level_of(label) for label in labels], np.intp)[codes]

    def indicators(self, codes: Ints, out: Floats | None = None) -> Floats:
        """A row per level. An unseen label is the average of the training labels."""
        rows = np.empty((len(self.levels), len(codes))) if out is None else out
        rows[:], codes = 0, np.broadcast_to(codes, rows.shape[1])
        rows[codes, np.arange(len(codes))] = 1
        rows[:, codes == UNSEEN] = self.shares[:, None]
        return rows

    def in_order(self, labels: set[str], kind: str) -> tuple[str, ...]:
        if self.transform in CALENDAR:
            return tuple(name for name in [*CALENDAR[self.transform][1], BLANK] if name in labels)
        if kind == "number":
            return tuple(sorted(labels, key=lambda each: np.inf if each == BLANK else float(each)))
        return tuple(sorted(labels))


def as_number(label: str) -> str | float:
    """The label's value if it is a plain decimal that a float holds exactly; else the label."""
    digits = label.removeprefix("-").replace(".", "", 1)
    return float(label) if digits.isascii() and digits.isdigit() and len(digits) < 16 else label
