"""How far a prediction may be off, on the scale that was fitted."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regress_cli.linalg import Floats, upper_factor
from regress_cli.linalg.inference import t_quantile
from regress_cli.model.predictor import Predictor
from regress_cli.table.chunk import Chunk

_QUANTILES_KEPT = 1000


@dataclass(frozen=True)
class Analytic:
    """OLS, as R's predict.lm."""

    # Rows of an upper-triangular root of the covariance of the level and these terms' slopes.
    root: list[list[float]]
    terms: list[int]
    sigma: float
    df: int
    # Fewer, with clustered errors. A new row's own error is still estimated from all the rows.
    df_of_mean: int

    @classmethod
    def of(cls, root: Floats, sigma: float, df: int, df_of_mean: int) -> "Analytic":
        """`root` has a row for the level, then one for every term."""
        terms = np.flatnonzero(root[1:].any(axis=1))
        rows = root[np.r_[0, terms + 1]]
        if np.tril(rows, -1).any() or rows.shape[0] != rows.shape[1]:
            rows = upper_factor(rows[::-1].T).T[::-1, ::-1]
        rows = np.hstack([np.zeros((len(rows), len(rows) - rows.shape[1])), rows])
        return cls(
            [row[i:].tolist() for i, row in enumerate(rows)], terms.tolist(), sigma, df, df_of_mean
        )

    @cached_property
    def _root(self) -> Floats:
        return np.array([[0.0] * index + row for index, row in enumerate(self.root)])

    def reaches(self, level: float) -> bool:
        return True

    def margins(
        self, predictor: Predictor, chunk: Chunk, weights: Floats | None, level: float, mean: bool
    ) -> Floats:
        variances = np.empty(len(chunk))
        for rows in predictor.blueprint.batches(len(chunk)):
            terms = predictor.blueprint.matrix(chunk.take(rows))
            terms -= predictor.solution.centre
            terms = terms if len(self.terms) == terms.shape[1] else terms[:, self.terms]
            spread = terms @ self._root[1:] + self._root[0]
            variances[rows] = np.einsum("ij,ij->i", spread, spread)
        if not mean:
            variances += self.sigma**2 / (1 if weights is None else weights)
        return t_quantile(level, self.df_of_mean if mean else self.df) * np.sqrt(variances)


@dataclass(frozen=True)
class Conformal:
    """Any other model: quantiles of the training rows' held-out errors, rounded up."""

    errors: list[float]
    rows: int

    @classmethod
    def of(cls, errors: Floats) -> "Conformal":
        kept = min(len(errors), _QUANTILES_KEPT)
        ranks = -(-np.arange(1, kept + 1) * len(errors) // kept)
        return cls(np.sort(errors)[ranks - 1].astype(float).tolist(), len(errors))

    def _rank(self, level: float) -> int:
        return max(1, math.ceil((self.rows + 1) * level - 1e-9))

    def reaches(self, level: float) -> bool:
        return self._rank(level) <= self.rows

    def margins(
        self, predictor: Predictor, chunk: Chunk, weights: Floats | None, level: float, mean: bool
    ) -> Floats:
        margin = self.errors[-(-self._rank(level) * len(self.errors) // self.rows) - 1]
        return np.full(len(chunk), margin) if weights is None else margin / np.sqrt(weights)
