"""Variance inflation factors and correlations, from a summary."""

import numpy as np

from regress_cli.linalg import Floats, Ints, ratio
from regress_cli.linalg.least_squares import Basis
from regress_cli.linalg.summary import Summary
from regress_cli.record import Record


class Inflation(Record, frozen=True):
    factors: list[float]
    sizes: list[int]
    # The inverse of the kept terms' correlation matrix, and the group that each term is in.
    precision: Floats
    owners: Ints
    # The VIF of any terms that were taken out, as one group.
    of_others: float

    @property
    def condition_number(self) -> float:
        values = np.linalg.eigvalsh(self.precision)
        return float(np.sqrt(ratio(values[-1], abs(values[0])))) if len(values) else np.nan

    def partner(self, group: int) -> int:
        """The group with the strongest partial correlation to this one."""
        spread, own = np.sqrt(np.diag(self.precision)), self.owners == group
        partial = abs(self.precision[own]) / np.outer(spread[own], spread)
        return int(self.owners[np.where(own, -1, partial.max(axis=0)).argmax()])


def variance_inflation(basis: Basis, groups: list[Ints], whole: Floats | None = None) -> Inflation:
    """Fox and Monette's generalised VIF for each group of terms; infinite if it is redundant.

    If other terms were taken out of the basis, `whole` is a root of the columns before that.
    """
    columns = (basis.coordinates if whole is None else whole)[:, basis.kept]
    lengths = basis.lengths if whole is None else np.linalg.norm(columns, axis=0)
    unit, inverse_root = columns / lengths, basis.whitener * lengths[:, None]
    precision = inverse_root @ inverse_root.T
    owner = {term: index for index, group in enumerate(groups) for term in group.tolist()}
    owners = np.array([owner[term] for term in basis.kept.tolist()], np.intp)
    members = [np.flatnonzero(owners == index) for index in range(len(groups))]
    factors = [_generalised(unit[:, each], precision[np.ix_(each, each)]) for each in members]
    sizes = [len(member) or len(group) for member, group in zip(members, groups, strict=True)]
    of_others = 1.0 if whole is None or not len(precision) else _generalised(unit, precision)
    return Inflation(factors, sizes, precision, owners, of_others)


def correlation_matrix(summary: Summary) -> Floats:
    """NaN where a column is constant."""
    unit = ratio(summary.factor, summary.sd * np.sqrt(summary.weight))
    return np.clip(unit.T @ unit, -1, 1)


def _generalised(unit: Floats, precision: Floats) -> float:
    if len(precision) < 2:
        return float(precision[0, 0]) if len(precision) else np.inf
    logarithm = np.linalg.slogdet(unit.T @ unit)[1] + np.linalg.slogdet(precision)[1]
    return float(np.exp(min(logarithm, 700)))
