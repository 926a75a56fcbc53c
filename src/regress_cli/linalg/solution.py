"""A fitted linear rule, or several side by side."""

from dataclasses import dataclass

import numpy as np

from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.summary import Summary


@dataclass(frozen=True)
class Solution:
    """prediction = level + (x - centre) @ slopes. Centring keeps large offsets from cancelling."""

    centre: Floats
    level: float
    slopes: Floats
    converged: bool = True
    # A root of the covariance of (level, slopes), from a method that gives one.
    root: Floats | None = None

    @property
    def intercept(self) -> float:
        return float(self.level - self.centre @ self.slopes)

    def predict(self, matrix: Floats) -> Floats:
        return self.level + (matrix - self.centre) @ self.slopes


def through_means(
    summary: Summary, slopes: Floats, intercept: bool, converged: bool = True
) -> Solution:
    """Give slopes the level that least squares gives them."""
    if not intercept:
        return Solution(np.zeros_like(slopes), 0.0, slopes, converged)
    centre = summary.mean[:-1]
    level = summary.mean[-1] - summary.mean_from(centre) @ slopes
    return Solution(centre, float(level), slopes, converged)


def scattered(values: Floats, positions: Ints, size: int) -> Floats:
    """`values` at `positions` of the first axis, and zero elsewhere."""
    full = np.zeros((size, *values.shape[1:]), dtype=values.dtype)
    full[positions] = values
    return full


def squared_errors(summary: Summary, solutions: list[Solution]) -> Floats:
    """Each solution's weighted sum of squared errors on the summarised rows. One centre for all."""
    slopes = np.column_stack([solution.slopes for solution in solutions])
    levels = np.array([solution.level for solution in solutions])
    within = summary.factor[:, -1:] - summary.factor[:, :-1] @ slopes
    bias = summary.mean[-1] - levels - summary.mean_from(solutions[0].centre) @ slopes
    return np.einsum("ij,ij->j", within, within) + summary.weight * bias**2


def scales(summary: Summary, scale: bool) -> Floats:
    """What the scaler divides each term by."""
    return np.where(summary.varies & scale, summary.sd, 1.0)[:-1]
