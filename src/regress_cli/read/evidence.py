"""What a column's cells look like, in a form that adds across chunks."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from regress_cli.linalg import Floats, Ints
from regress_cli.read.short_years import NO_SHORT_YEARS, ShortYears
from regress_cli.read.spelling import Form
from regress_cli.read.units import NO_UNITS, UnitCounts
from regress_cli.record import Record

LABELS_COUNTED, FEW_CELLS = 1000, 48
# Distinct numbers are counted exactly up to this many, and to within about 1% beyond.
HASHES_KEPT = 20_000


class Cell(NamedTuple):
    place: int
    text: str


class Extent(Record, frozen=True):
    """Of a column's finite numbers."""

    low: float = np.inf
    high: float = -np.inf
    whole: bool = True
    counts_up: bool = False

    @property
    def has_lost_digits(self) -> bool:
        """Whether it reaches the size of ids that a float cannot hold."""
        return 2.0**53 < max(-self.low, self.high) <= 2.0**64

    def __add__(self, later: "Extent") -> "Extent":
        return Extent(
            min(self.low, later.low),
            max(self.high, later.high),
            self.whole and later.whole,
            self.counts_up and later.counts_up and later.low == self.high + 1,
        )


class Evidence(Record, frozen=True):
    # How many cells have each form, and the first that has it.
    forms: Ints
    first: dict[int, Cell]
    extent: Extent
    # None when there are too many to count.
    labels: Counter[str] | None = None
    # Digits that are no quantity: a leading zero, or more than a float can hold.
    has_codes: bool = False
    # The smallest hashes of its distinct numbers, for a column that is named like an id.
    hashes: Ints | None = None
    units: UnitCounts = NO_UNITS
    years: ShortYears = NO_SHORT_YEARS
    # Its distinct filled cells, if they are few enough that it may be labels however they look.
    few: frozenset[str] | None = None
    # The cells that its reading could not take, and the first of them.
    odd: int = 0
    first_odd: Cell | None = None
    # Of text, in its first chunk and but for the commonest label: its rows, and its labels.
    first_labels: tuple[int, int] | None = None

    def has_labels_within(self, most: float) -> bool:
        """Whether its first chunk had no more labels than it would draw from so many."""
        rows, labels = self.first_labels or (0, 1)
        return labels <= -most * np.expm1(-rows / most)

    @property
    def distinct(self) -> float:
        if self.hashes is None:
            return 0
        if len(self.hashes) < HASHES_KEPT:
            return len(self.hashes)
        return (HASHES_KEPT - 1) * 2.0**64 / float(self.hashes[-1])

    @property
    def filled(self) -> int:
        return int(self.forms.sum()) - self.count(Form.BLANK, Form.GAP)

    def count(self, *forms: Form) -> int:
        return sum(map(self.forms.tolist().__getitem__, forms))

    def earliest(self, *forms: Form) -> Cell | None:
        return min((self.first[form] for form in forms if form in self.first), default=None)

    def __add__(self, later: "Evidence") -> "Evidence":
        labels = hashes = None
        if self.hashes is not None and later.hashes is not None:
            hashes = smallest_distinct(np.concatenate([self.hashes, later.hashes]))
        if self.labels is not None and later.labels is not None:
            labels = self.labels + later.labels
        few = None if self.few is None or later.few is None else self.few | later.few
        return Evidence(
            self.forms + later.forms,
            later.first | self.first,
            self.extent + later.extent,
            labels if labels is not None and len(labels) <= LABELS_COUNTED else None,
            self.has_codes or later.has_codes,
            hashes,
            self.units + later.units,
            self.years if later.years is NO_SHORT_YEARS else self.years + later.years,
            few if few is not None and len(few) <= FEW_CELLS else None,
            self.odd + later.odd,
            self.first_odd or later.first_odd,
            self.first_labels,
        )


def smallest_distinct(hashes: Ints) -> Ints:
    ordered = np.sort(hashes)
    return np.delete(ordered, np.flatnonzero(ordered[1:] == ordered[:-1]))[:HASHES_KEPT].copy()


def extent_of(values: Floats) -> tuple[Extent, int]:
    """The extent of the finite values, and how many there are."""
    low, high, rows = values.min(), values.max(), len(values)
    if not (-np.inf < low and high < np.inf):
        values = values[np.isfinite(values)]
        if not len(values):
            return Extent(), 0
        low, high = values.min(), values.max()
    whole = low.is_integer() and high.is_integer() and bool((values == np.rint(values)).all())
    counts_up = whole and high == low + (rows - 1) and bool((np.diff(values) == 1).all())
    return Extent(float(low), float(high), whole, bool(counts_up)), len(values)


def add_evidence(earlier: dict[str, Evidence], later: dict[str, Evidence]) -> dict[str, Evidence]:
    if not earlier or not later:
        return earlier or later
    return {name: evidence + later[name] for name, evidence in earlier.items()}
