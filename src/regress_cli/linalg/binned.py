"""Rows' sums by their prediction, which merge: enough for an AUC, and for a table by tenths."""

from collections.abc import Sequence

import numpy as np

from regress_cli.linalg import Floats, ratio
from regress_cli.record import Record

# Of more rows than this, predictions within 0.1% of each other count as tied.
EXACT_ROWS = 50_000
# Even exact predictions may differ in their last digits, though their rows are the same.
_BINS_A_UNIT, _EXACT_BINS_A_UNIT = 2.0**10, 2.0**33


class Binned(Record, frozen=True):
    # Rising, on the scale of the link.
    keys: Floats
    # For each key: its rows, their weight, and their weighted actual and predicted values.
    sums: Floats

    @classmethod
    def of(
        cls, keys: Floats, actual: Floats, predicted: Floats, weights: Floats, is_exact: bool
    ) -> "Binned":
        fineness = _EXACT_BINS_A_UNIT if is_exact else _BINS_A_UNIT
        keys = np.rint(keys * fineness) / fineness
        return _added(keys, [np.ones(len(keys)), weights, weights * actual, weights * predicted])

    def __add__(self, other: "Binned") -> "Binned":
        return joined_bins([self, other])

    @property
    def auc(self) -> float:
        """The chance that an event has a higher prediction than another row, with ties as half."""
        events = self.sums[2]
        others = self.sums[1] - events
        return float(ratio(events @ (others.cumsum() - others / 2), events.sum() * others.sum()))

    def tenths(self) -> Floats:
        """The sums of each tenth of the rows that has any. Tied rows stay together."""
        rows = self.sums[0]
        tenth = (10 * (rows.cumsum() - rows / 2) / rows.sum()).astype(np.intp)
        return _added(tenth, list(self.sums)).sums.T


def joined_bins(parts: Sequence[Binned]) -> Binned:
    keys = np.concatenate([each.keys for each in parts])
    return _added(keys, list(np.hstack([each.sums for each in parts])))


def _added(keys: Floats, values: list[Floats]) -> Binned:
    low, steps = keys.min(), keys * _BINS_A_UNIT
    if np.ptp(steps) < 4 * len(keys) and (steps == np.rint(steps)).all():  # no need to sort
        member = (steps - low * _BINS_A_UNIT).astype(np.intp)
        sums = np.array([np.bincount(member, each) for each in values])
        (present,) = np.nonzero(sums[0])
        return Binned(low + present / _BINS_A_UNIT, sums[:, present])
    distinct, member = np.unique(keys, return_inverse=True)
    return Binned(distinct, np.array([np.bincount(member, each) for each in values]))
