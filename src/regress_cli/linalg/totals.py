"""Sums by label that merge across chunks, in time that follows the rows and not the labels."""

from typing import Any

import numpy as np

from regress_cli.linalg import Floats, Ints
from regress_cli.record import Record

# Whole numbers are ranked by counting, if their range is no more than this for each value.
_SLOTS_A_VALUE = 8
_FEWEST_PAIRS_ADDED = 4_000_000


def ranked(values: Floats) -> tuple[Floats, Ints]:
    """The distinct values in order, and where each value is among them. NaNs are one, and last."""
    low, high = values.min(), values.max()
    if high - low < _SLOTS_A_VALUE * len(values):
        slots = (values - low).astype(np.intp)
        if values.dtype.kind == "i" or (slots + low == values).all():
            occurs = np.zeros(int(high - low) + 1, bool)
            occurs[slots] = True
            return np.flatnonzero(occurs) + low, (occurs.cumsum() - 1)[slots]
    return np.unique(values, return_inverse=True)


class Totals(Record, frozen=True):
    """Of some quantities, by code. Rows wait until there are as many of them as there are codes."""

    codes: int
    # Each is some rows' codes, and a row of values for each quantity.
    waiting: tuple[tuple[Ints, Floats], ...] = ()
    added: Floats | None = None

    @classmethod
    def of(cls, size: int, codes: Ints, values: Floats) -> "Totals":
        return cls(size, ((codes, values),))._settled()

    def __add__(self, other: "Totals") -> "Totals":
        added = _plus(self.added, other.added)
        return Totals(self.codes, self.waiting + other.waiting, added)._settled()

    def table(self) -> Floats:
        """A row for each quantity, and a column for each code."""
        if not self.waiting:
            assert self.added is not None
            return self.added
        codes, values = self.waiting[0]
        if len(self.waiting) > 1:
            codes, values = (
                np.concatenate(own, axis=-1) for own in zip(*self.waiting, strict=True)
            )
        table = np.empty((len(values), self.codes))
        for sums, each in zip(table, values, strict=True):
            sums[:] = np.bincount(codes, each, self.codes)
        return _plus(table, self.added)

    def _settled(self) -> "Totals":
        is_due = sum(len(codes) for codes, _ in self.waiting) >= self.codes
        return Totals(self.codes, (), self.table()) if is_due else self


class PairTotals(Record, frozen=True):
    """Of one quantity, by a pair of codes. It holds only the pairs that occur."""

    shape: tuple[int, int]
    # Each is some rows' values, and their two codes.
    waiting: tuple[tuple[Floats, Ints, Ints], ...] = ()
    added: Any = None

    @classmethod
    def of(cls, shape: tuple[int, int], left: Ints, right: Ints, values: Floats) -> "PairTotals":
        cells = shape[0] * shape[1]
        if cells < len(values):
            values = np.bincount(left * shape[1] + right, values, cells)
            left, right = np.nonzero(values.reshape(shape))
            values = values[values != 0]
        return cls(shape, ((values.copy(), left.astype(np.int32), right.astype(np.int32)),))

    def __add__(self, other: "PairTotals") -> "PairTotals":
        both = PairTotals(self.shape, self.waiting + other.waiting, _plus(self.added, other.added))
        least = max(_FEWEST_PAIRS_ADDED, 0 if both.added is None else both.added.nnz)
        is_due = sum(len(values) for values, _, _ in both.waiting) > least
        return PairTotals(self.shape, (), both.table()) if is_due else both

    def table(self) -> Any:
        """A sparse array, by rows."""
        from scipy.sparse import coo_array

        if not self.waiting:
            return self.added
        values, left, right = map(np.concatenate, zip(*self.waiting, strict=True))
        return _plus(coo_array((values, (left, right)), self.shape).tocsr(), self.added)


def _plus(a: Any, b: Any) -> Any:
    return b if a is None else a if b is None else a + b
