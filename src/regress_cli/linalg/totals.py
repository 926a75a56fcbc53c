"""Sums by label that merge across chunks, in time that follows the rows and not the labels."""

from collections.abc import Iterable, Sequence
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
    # Each is some rows' codes, their weights, and their values with a column for each quantity.
    waiting: tuple[tuple[Ints, Floats, Floats], ...] = ()
    added: Floats | None = None

    @classmethod
    def of(cls, size: int, codes: Ints, values: Floats, weights: Floats | None = None) -> "Totals":
        weights, low = np.ones(len(codes)) if weights is None else weights, codes.min()
        if 2 * (span := int(codes.max() - low) + 1) < len(codes):  # as in a sorted file
            values = _summed(span, codes - low, weights, values)
            codes, weights = np.arange(low, low + span), np.ones(span)
        return cls(size, ((codes, weights, values),))._settled()

    def __add__(self, other: "Totals") -> "Totals":
        added = _plus(self.added, other.added)
        return Totals(self.codes, self.waiting + other.waiting, added)._settled()

    def table(self) -> Floats:
        """A row for each code."""
        if not self.waiting:
            assert self.added is not None
            return self.added
        table = _summed(self.codes, *_joined(self.waiting))
        return table if self.added is None else np.add(table, self.added, out=table)

    def _settled(self) -> "Totals":
        is_due = sum(len(codes) for codes, *_ in self.waiting) >= self.codes
        return Totals(self.codes, (), self.table()) if is_due else self


def _summed(size: int, codes: Ints, weights: Floats, values: Floats) -> Floats:
    from scipy.sparse import csc_array

    return csc_array((weights, codes, np.arange(len(codes) + 1)), (size, len(codes))) @ values


def _joined(pieces: Sequence[tuple[Floats, ...]]) -> Iterable[Floats]:
    return pieces[0] if len(pieces) == 1 else map(np.concatenate, zip(*pieces, strict=True))


class PairTotals(Record, frozen=True):
    """Of one quantity, by a pair of codes. It holds only the pairs that occur."""

    shape: tuple[int, int]
    # Each is some rows' values, and their two codes.
    waiting: tuple[tuple[Floats, Ints, Ints], ...] = ()
    added: Any = None

    @classmethod
    def of(cls, shape: tuple[int, int], left: Ints, right: Ints, values: Floats) -> "PairTotals":
        """A run of rows with the same pair, as a panel has, is added up at once."""
        starts = np.flatnonzero(
            np.append(True, (left[1:] != left[:-1]) | (right[1:] != right[:-1]))
        )
        left, right = left[starts].astype(np.int32), right[starts].astype(np.int32)
        return cls(shape, ((np.add.reduceat(values, starts), left, right),))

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
        values, left, right = _joined(self.waiting)
        return _plus(coo_array((values, (left, right)), self.shape).tocsr(), self.added)


def _plus(a: Any, b: Any) -> Any:
    return b if a is None else a if b is None else a + b
