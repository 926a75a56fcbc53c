"""How far a prediction may be off."""

import math
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta

from regress_cli.design.batch import Values
from regress_cli.linalg import Floats, upper_factor
from regress_cli.linalg.inference import t_quantile
from regress_cli.linalg.solution import Solution, scattered
from regress_cli.model.predictor import Predictor
from regress_cli.record import Stored

Count = Annotated[int, Meta(ge=1)]

_QUANTILES_KEPT = 1000


class Analytic(Stored, frozen=True, tag="analytic"):
    """OLS, as R's predict.lm."""

    # An upper-triangular root of the covariance of the level and these columns' slopes, by rows.
    triangle: Floats
    columns: tuple[int, ...]
    sigma: float
    df: Count
    # Fewer, with clustered errors. A new row's own error is still estimated from all the rows.
    df_of_mean: Count

    @classmethod
    def of(cls, root: Floats, sigma: float, df: int, df_of_mean: int) -> "Analytic":
        """`root` has a row for the level, then one for every column."""
        columns = np.flatnonzero(root[1:].any(axis=1))
        rows = root[np.append(0, columns + 1)]
        if np.tril(rows, -1).any() or rows.shape[0] != rows.shape[1]:
            rows = upper_factor(rows[::-1].T).T[::-1, ::-1]
        rows = np.hstack([np.zeros((len(rows), len(rows) - rows.shape[1])), rows])
        return cls(rows[_upper(len(rows))], tuple(columns.tolist()), sigma, df, df_of_mean)

    @cached_property
    def root(self) -> Floats:
        size = len(self.columns) + 1
        root = np.zeros((size, size))
        root[_upper(size)] = self.triangle
        return root

    def fits(self, width: int) -> bool:
        size = len(self.columns) + 1
        in_range = all(0 <= column < width for column in self.columns)
        return in_range and len(self.triangle) == size * (size + 1) // 2

    def reaches(self, level: float) -> bool:
        return True

    def margins(
        self, predictor: Predictor, values: Values, weights: Floats | None, level: float
    ) -> Floats:
        """Without `weights`, of the mean. The root's columns are applied just as fits are."""
        design, centre = predictor.design, predictor.solution.centre
        slopes = scattered(self.root[1:], np.array(self.columns, np.intp), design.width)
        variances = np.empty(len(values))
        for rows, some in values.runs(design.width + 1):
            spread = design.linear(some, Solution(centre, self.root[0], slopes))
            variances[rows] = np.einsum("ij,ij->i", spread, spread)
        if weights is None:
            return t_quantile(level, self.df_of_mean) * np.sqrt(variances)
        return t_quantile(level, self.df) * np.sqrt(variances + self.sigma**2 / weights)


class Conformal(Stored, frozen=True, tag="conformal"):
    """Any other model: quantiles of the training rows' held-out errors, rounded up."""

    errors: Floats
    rows: Count

    @classmethod
    def of(cls, errors: Floats) -> "Conformal":
        kept = min(len(errors), _QUANTILES_KEPT)
        ranks = -(-np.arange(1, kept + 1) * len(errors) // kept)
        return cls(np.sort(errors)[ranks - 1], len(errors))

    def fits(self, width: int) -> bool:
        return 0 < len(self.errors) <= self.rows

    def reaches(self, level: float) -> bool:
        return self._rank(level) <= self.rows

    def margins(
        self, predictor: Predictor, values: Values, weights: Floats | None, level: float
    ) -> Floats:
        assert weights is not None, "a mean has no conformal interval"
        position = -(-self._rank(level) * len(self.errors) // self.rows) - 1
        return self.errors[position] / np.sqrt(weights)

    def _rank(self, level: float) -> int:
        return max(1, math.ceil((self.rows + 1) * level - 1e-9))


Intervals = Analytic | Conformal


def bounds(predictor: Predictor, linear: Floats, margins: Floats, of_mean: bool) -> list[Floats]:
    """Smearing corrects a mean. The ends of a prediction interval are quantiles."""
    in_units = predictor.in_units if of_mean else predictor.link.inverse
    return [in_units(linear - margins), in_units(linear + margins)]


def _upper(size: int) -> Floats:
    return ~np.tri(size, k=-1, dtype=bool)
