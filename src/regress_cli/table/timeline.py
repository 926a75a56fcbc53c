"""Rows in time: how evenly they are spaced, and which row is some steps before each."""

from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta

from regress_cli.linalg import Floats, Ints
from regress_cli.read import dates
from regress_cli.record import Record, Stored

# Of a step. It lets through a day that summer time shortens, and a month written as 2020.083.
TOLERANCE = 0.05
_DAYS_A_YEAR = 365.25
_SHORTEST_MONTH = 27.5
# Numbers in this span, with steps that divide one, are taken for years and their fractions.
_YEARS = (1500, 2500)


class Spacing(Stored, frozen=True):
    """The step of evenly spaced times: in their own units, or in calendar months."""

    size: Annotated[float, Meta(gt=0)]
    in_months: bool = False

    def positions(self, times: Floats) -> Floats:
        """In steps."""
        if self.in_months:
            times = 12 * dates.years(times) + dates.months(times)
        return times / self.size


class Order(Record, frozen=True):
    """Each row's time, and a number for its series. NaN for a gap in either."""

    times: Floats
    series: Floats
    is_dated: bool

    def only(self, rows: Ints) -> "Order":
        return Order(self.times[rows], self.series[rows], self.is_dated)

    @cached_property
    def distinct(self) -> Floats:
        return np.unique(self.times[np.isfinite(self.times)])

    @cached_property
    def spacing(self) -> Spacing | None:
        times = self.distinct
        if len(times) < 2:
            return None
        if self.is_dated and np.diff(times).min() >= _SHORTEST_MONTH:
            months = np.diff(Spacing(1, in_months=True).positions(times))
            if months.min() == months.max() > 0:
                return Spacing(float(months[0]), in_months=True)
        size = (times[-1] - times[0]) / (len(times) - 1)
        is_even = abs((times - times[0]) / size - np.arange(len(times))).max() <= TOLERANCE
        return Spacing(float(size)) if is_even else None

    @property
    def season(self) -> int:
        """A week's steps where they are finer than that; a year's, up to quarters; else 1."""
        times = self.distinct
        if len(times) < 2:
            return 1
        step = float(np.median(np.diff(times)))
        if not self.is_dated:
            are_years = _YEARS[0] < times[0] and times[-1] < _YEARS[1]
            divides = [parts for parts in (4, 12, 52) if abs(parts * step - 1) < TOLERANCE]
            return divides[0] if are_years and divides else 1
        if step < 6.5:  # counted, so that business days and opening hours have their own week
            ahead = np.searchsorted(times, times + 7 - step / 2) - np.arange(len(times))
            whole_weeks = ahead[times + 7 - step / 2 <= times[-1]]
            return int(np.bincount(whole_weeks).argmax()) if len(whole_weeks) else 1
        return round(_DAYS_A_YEAR / step) if step < 100 else 1


class Steps:
    """Rows by series and step. Without a spacing, each distinct time is a step."""

    def __init__(self, order: Order, spacing: Spacing | None) -> None:
        self.size = len(order.times)
        self.rows = np.flatnonzero(np.isfinite(order.times) & np.isfinite(order.series))
        times = order.times[self.rows]
        if spacing:
            self.positions, self.step = np.unique(spacing.positions(times), return_inverse=True)
        else:
            self.positions = np.arange(len(order.distinct), dtype=float)
            self.step = np.searchsorted(order.distinct, times)
        self.origin = order.series[self.rows].astype(np.int64) * len(self.positions)
        self.ranking = np.argsort(self.origin + self.step, kind="stable")
        self.keys = (self.origin + self.step)[self.ranking]

    @property
    def repeat(self) -> tuple[int, int] | None:
        """Two rows of one series and step."""
        equal = np.flatnonzero(self.keys[1:] == self.keys[:-1])
        if not len(equal):
            return None
        first, second = self.rows[self.ranking[equal[0] : equal[0] + 2]].tolist()
        return first, second

    def earlier(self, steps: int) -> Ints:
        """For each row, the row of its series that is so many steps before it, or -1."""
        found = np.full(self.size, -1)
        if not len(self.rows):
            return found
        wanted = self.positions - steps
        nearest = np.searchsorted(self.positions, wanted - 2 * TOLERANCE)
        exists = (self.positions[nearest] <= wanted + 2 * TOLERANCE)[self.step]
        keys = self.origin + nearest[self.step]
        at = np.searchsorted(self.keys, keys).clip(max=len(keys) - 1)
        exists &= self.keys[at] == keys
        found[self.rows[exists]] = self.rows[self.ranking[at[exists]]]
        return found


def taken(values: Floats, rows: Ints) -> Floats:
    """NaN where the row is -1."""
    return np.where(rows < 0, np.nan, values[rows])
