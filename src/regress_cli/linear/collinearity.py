"""Variance inflation factors and correlations, from a summary."""

from dataclasses import dataclass

import numpy as np

from regress_cli.linear import Floats, Ints, ratio
from regress_cli.linear.least_squares import find_basis
from regress_cli.linear.summary import Summary


@dataclass(frozen=True)
class Inflation:
    factors: list[float]
    sizes: list[int]
    condition_number: float
    # For each group, how strongly each other group moves with it when the rest are held fixed.
    overlap: Floats


def variance_inflation(summary: Summary, groups: list[Ints], centred: bool = True) -> Inflation:
    """Fox and Monette's generalised VIF for each group of terms; infinite if it is redundant."""
    basis = find_basis(summary, np.concatenate(groups), centred)
    unit = basis.coordinates[:, basis.kept] / basis.lengths
    inverse_root = basis.whitener * basis.lengths[:, None]
    correlation, precision = unit.T @ unit, inverse_root @ inverse_root.T
    position = {term: index for index, term in enumerate(basis.kept.tolist())}
    members = [[position[t] for t in group.tolist() if t in position] for group in groups]
    factors = [_generalised(correlation, precision, member) for member in members]
    spread = np.sqrt(np.diag(precision))
    partial = abs(precision) / np.outer(spread, spread)
    present = [index for index, member in enumerate(members) if member]
    overlap = np.zeros((len(groups), len(groups)))
    if present:
        starts = [members[index][0] for index in present]
        strongest = np.maximum.reduceat(np.maximum.reduceat(partial, starts), starts, axis=1)
        overlap[np.ix_(present, present)] = strongest
    np.fill_diagonal(overlap, 0)
    condition = np.sqrt(_largest_eigenvalue(correlation) * _largest_eigenvalue(precision))
    sizes = [len(member or group) for member, group in zip(members, groups, strict=True)]
    return Inflation(factors, sizes, float(condition), overlap)


def correlation_matrix(summary: Summary) -> Floats:
    """NaN where a column is constant."""
    unit = ratio(summary.factor, summary.sd * np.sqrt(summary.weight))
    return np.clip(unit.T @ unit, -1, 1)


def _generalised(correlation: Floats, precision: Floats, member: list[int]) -> float:
    if len(member) < 2:
        return float(precision[member[0], member[0]]) if member else np.inf
    block = np.ix_(member, member)
    logarithm = np.linalg.slogdet(correlation[block])[1] + np.linalg.slogdet(precision[block])[1]
    return float(np.exp(min(logarithm, 700)))


def _largest_eigenvalue(symmetric: Floats) -> float:
    return float(np.linalg.eigvalsh(symmetric)[-1]) if len(symmetric) else np.nan
