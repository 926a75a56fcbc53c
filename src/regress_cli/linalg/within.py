"""Least squares with the sparse main effects taken out of the dense columns and the target.

By the Frisch-Waugh-Lovell theorem, the regression on what is left has the same slopes, residuals
and covariance. What is left is summarised from the rows: subtracting sums would lose its digits.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import asdict

from regress_cli.linalg import Floats, Ints, ratio
from regress_cli.linalg.bordered import NormalEquations
from regress_cli.linalg.least_squares import Basis, find_basis
from regress_cli.linalg.sparse_summary import Entries, Layout, SparseSummary
from regress_cli.linalg.summary import Summary
from regress_cli.record import Record

# Of a column's length. The effects swallow one of which they leave less, as they do in R's lm.
_SWALLOWED, _FITTED_EXACTLY = 1e-7, 1e-10
_STORED_NOISE = 1e-14


class Effects(Record, frozen=True):
    """The regression of each dense column, and of the target, on the sparse main effects."""

    layout: Layout
    # With an item, and a column, for each of those regressions.
    intercepts: Floats
    slopes: Floats
    converged: bool

    @classmethod
    def of(cls, summary: SparseSummary, intercept: bool) -> "Effects":
        equations, layout = NormalEquations(summary, intercept), summary.layout
        free = np.zeros(len(equations.diagonal), bool)
        free[0] = intercept
        for term, span in zip(layout.terms, equations.spans, strict=True):
            free[span] = term.is_main
        sides, ridge = equations.products, np.zeros(len(free))
        points, converged = equations.solve(sides, ridge, free, equations.squares)
        intercepts = points[0] + summary.dense.mean * intercept
        return cls(layout, intercepts, points[layout.dense + 1 :], converged)

    def taken_from(self, matrix: Floats, rows: Sequence[Entries]) -> Floats:
        """`matrix` has the dense columns, with or without the target, and is overwritten."""
        columns = matrix.shape[1]
        matrix -= self.intercepts[:columns]
        matrix -= self.layout.look_up(rows, self.slopes)[:, :columns]
        return matrix


class Within(Record, frozen=True):
    whole: SparseSummary
    effects: Effects
    # Of what the effects leave of the dense columns and the target.
    left: Summary

    @cached_property
    def levels(self) -> list[int]:
        """Of each main effect, those that occur."""
        pairs = zip(self.whole.layout.terms, self.whole.layout.spans, strict=True)
        return [int((self.whole.totals[span] > 0).sum()) for term, span in pairs if term.is_main]

    def basis(self, terms: Ints, intercept: bool) -> "WithinBasis":
        """`terms` are among the dense columns."""
        dense, root = self.whole.dense, self.whole.dense.root(intercept)
        lengths = np.sqrt(np.einsum("ij,ij->j", root, root))
        stored = _STORED_NOISE * np.maximum(abs(dense.low), abs(dense.high)) * np.sqrt(dense.weight)
        own = find_basis(self.left, terms, intercept, stored + _SWALLOWED * lengths)
        is_exact = own.residual_squares <= (stored[-1] / 50 + _FITTED_EXACTLY * lengths[-1]) ** 2
        return WithinBasis(**asdict(own), within=self).replace(
            residual_squares=0.0 if is_exact else own.residual_squares
        )


class WithinBasis(Basis, frozen=True, kw_only=True):
    """Its `kept` terms are the dense ones, which are orthonormal once the effects are out."""

    within: Within

    @property
    def parameters(self) -> int:
        """All the effects hold the constant. Any further overlap among them is not counted."""
        levels = self.within.levels
        return len(self.kept) + sum(levels) - len(levels) + (self.intercept or bool(levels))

    @property
    def has_leverages(self) -> bool:
        return len(self.within.whole.layout.terms) == 1

    def regression_of(self, column: int) -> Floats:
        slopes = super().regression_of(column)
        slopes[self.within.whole.layout.dense :] += self.within.effects.slopes[:, column]
        return slopes

    def over_all(self, slopes: Floats) -> Floats:
        return np.concatenate([slopes, -self.within.effects.slopes[:, :-1] @ slopes])

    @cached_property
    def leverages_of_levels(self) -> Floats:
        """For a row of unit weight, what each level adds to its leverage. Exact for one term."""
        whole = self.within.whole
        return np.where(whole.totals > 0, ratio(1, whole.totals) - self.intercept / whole.weight, 0)
