"""Two-digit years: whether they come first or last, and in which century they are."""

import numpy as np
import pyarrow as pa

from regress_cli.linalg import Ints
from regress_cli.read.arrow import lengths
from regress_cli.read.dates import (
    DAY_FIRST,
    MONTH_FIRST,
    YEAR_FIRST,
    day_numbers,
    halves,
    in_century,
)
from regress_cli.read.spelling import ORDERED, Form, digits, fields, matches, pick, trimmed
from regress_cli.record import Record

# A span of years starts before the first of these, and unless it must, ends before the second.
_LATEST_START, _LATEST_END = 2035, 2069
_FAR_LESS = 3
_ORDERS = (YEAR_FIRST, DAY_FIRST, MONTH_FIRST)


class ShortYears(Record, frozen=True):
    """What a column's dates show of this, in a form that adds across chunks."""

    # The two-digit years, if they come last, and if they come first.
    last: frozenset[int] = frozenset()
    first: frozenset[int] = frozenset()
    # Whether every date of three numbers is a real one with its year first.
    fits_first: bool = True
    # For each of _ORDERS, the steps from a row to the next that go forward, and that go back.
    forward: tuple[int, ...] = (0, 0, 0)
    back: tuple[int, ...] = (0, 0, 0)

    def __add__(self, other: "ShortYears") -> "ShortYears":
        return ShortYears(
            self.last | other.last,
            self.first | other.first,
            self.fits_first and other.fits_first,
            tuple(np.add(self.forward, other.forward).tolist()),
            tuple(np.add(self.back, other.back).tolist()),
        )

    @property
    def may_come_first(self) -> bool:
        return self.fits_first and bool(self.first)

    def come_first(self, otherwise: str) -> bool | None:
        """`otherwise` is the order with the year last, if that is known. None is doubt."""
        if not self.may_come_first or _FAR_LESS * _span(self.first)[1] > _span(self.last)[1]:
            return False
        turns = dict(zip(_ORDERS, map(min, self.forward, self.back), strict=True))
        first = turns.pop(YEAR_FIRST)
        last, steps = turns.get(otherwise, min(turns.values())), self.forward[0] + self.back[0]
        # A panel's dates go back once for each unit.
        if not last or (_FAR_LESS * last < first and last <= 0.1 * steps):
            return False
        return True if not first or (_FAR_LESS * first < last and first <= 0.1 * steps) else None

    def years(self, order: str) -> frozenset[int]:
        return self.first if order == YEAR_FIRST else self.last

    def century(self, order: str) -> int | None:
        """The first of a hundred years that have the column's span in their middle."""
        if not (years := self.years(order)):
            return None
        start, length = _span(years)
        start = int(in_century(np.array(start), _LATEST_START - 100))
        start -= 100 * (start + length > _LATEST_END)
        return start - (100 - length) // 2


NO_SHORT_YEARS = ShortYears()


def _span(years: frozenset[int]) -> tuple[int, int]:
    """The start and length of the shortest run of years that has them all."""
    ordered = sorted(years, key=lambda year: (year - _LATEST_START) % 100)
    gaps = [
        (year - earlier - 1) % 100
        for earlier, year in zip(ordered[-1:] + ordered, ordered, strict=False)
    ]
    return ordered[gaps.index(max(gaps))], 100 - max(gaps)


def short_years(cells: pa.Array, forms: Ints, by_row: Ints) -> ShortYears:
    """Of distinct cells. `by_row` says which each row has."""
    rows = np.flatnonzero(np.isin(forms, (Form.DATE, *ORDERED)))
    dated = trimmed(pick(cells, rows))
    is_short = ~matches(dated, "^[^:]*[0-9]{4}")
    has_long = bool(np.isin(forms[rows[~is_short]], ORDERED).any())
    if not is_short.any():
        return ShortYears(fits_first=not has_long)
    days, rows = halves(pick(dated, np.flatnonzero(is_short)))[0], rows[is_short]
    last = digits(fields(days, "(?P<year>[0-9]{2})$")[1]["year"]).astype(int)
    found, parts = fields(days, "^(?P<a>[0-9]+)[-/.](?P<b>[0-9]+)[-/.](?P<c>[0-9]+)$")
    a, b, c = (digits(parts[name]).astype(int) for name in "abc")
    century, days_by_order = _LATEST_START - 100, np.full((len(_ORDERS), len(cells)), np.nan)
    days_by_order[:, rows[found]] = [
        day_numbers(in_century(year, century), month, day)
        for year, month, day in ((a, b, c), (c, b, a), (c, a, b))
    ]
    fits = np.isfinite(days_by_order[0, rows[found]]) & (lengths(parts["a"]) == 2)
    in_rows = days_by_order[:, by_row[~np.isnan(days_by_order[0])[by_row]]]
    earlier, later = in_rows[:, :-1], in_rows[:, 1:]
    return ShortYears(
        frozenset(last.tolist()),
        frozenset(a.tolist()),
        bool(fits.all()) and not has_long,
        tuple((later > earlier).sum(axis=1).tolist()),
        tuple((later < earlier).sum(axis=1).tolist()),
    )
