"""A fitted linear rule, or several side by side."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.summary import Summary
from regress_cli.record import Record


class Solution(Record, frozen=True):
    """prediction = level + (x - centre) @ slopes. Centring keeps large offsets from cancelling."""

    centre: Floats
    # With several fits side by side, an item of `level` and a column of `slopes` for each.
    level: Any
    slopes: Floats
    converged: bool = True
    # A root of the covariance of (level, slopes), from a method that gives one.
    root: Floats | None = None

    @property
    def intercept(self) -> float:
        return float(self.level - self.centre @ self.slopes)

    def predict(self, matrix: Floats) -> Floats:
        return self.level + (matrix - self.centre) @ self.slopes

    def moved(self, step: Floats) -> "Solution":
        """By a step in (level, slopes)."""
        return Solution(self.centre, self.level + step[0], self.slopes + step[1:])

    def about(self, centre: Floats) -> Self:
        """The same rule, and the same covariance, with its level taken at another centre."""
        away, root = centre - self.centre, self.root
        if root is not None:
            root = np.vstack([root[0] + away @ root[1:], root[1:]])
        return self.replace(centre=centre, level=self.level + away @ self.slopes, root=root)

    def rounded(self) -> "Solution":
        """In ordinary floats."""
        return self.replace(level=float(self.level), slopes=self.slopes.astype(float))


def side_by_side(solutions: Sequence[Solution]) -> Solution:
    """They have one centre."""
    levels, slopes = [each.level for each in solutions], [each.slopes for each in solutions]
    return Solution(solutions[0].centre, np.array(levels), np.column_stack(slopes))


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


def squared_errors(summary: Summary, fits: Solution) -> Floats:
    """The weighted sum of squared errors on the summarised rows, of each of some fits."""
    within = summary.squares(np.vstack([fits.slopes, np.full(fits.slopes.shape[1], -1.0)]))
    bias = summary.mean[-1] - fits.level - summary.mean_from(fits.centre) @ fits.slopes
    return within + summary.weight * bias**2


def scales(summary: Summary, scale: bool) -> Floats:
    """What the scaler divides each term by."""
    return np.where(summary.varies & scale, summary.sd, 1.0)[:-1]
