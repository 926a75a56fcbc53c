"""The Pipeline's regressor for a design with sparse terms, whose labels reach it as codes.

A Pipeline that a user pickles names this class, so it can never move or be renamed.
"""

import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted, validate_data

from regress_cli.design.levels import UNSEEN
from regress_cli.design.terms import with_averages
from regress_cli.linalg import Floats, Ints, sparse_glm
from regress_cli.linalg.families import FAMILIES, LINKS, Null
from regress_cli.linalg.glm import Objective
from regress_cli.linalg.least_squares import solve
from regress_cli.linalg.reweighting import reweight
from regress_cli.linalg.solution import Solution, scales
from regress_cli.linalg.sparse_summary import Entries, Layout, Shape, SparseSums
from regress_cli.linalg.summary import summarise
from regress_cli.linalg.within import Effects, Within, WithinBasis
from regress_cli.model.estimators import Generalised
from regress_cli.model.penalised import MOST_SWEEPS, penalised_regressor
from regress_cli.record import Record
from regress_cli.spec.kinds import Estimator


class _Rows(Record, frozen=True):
    layout: Layout
    dense: Floats
    entries: list[Entries]
    y: Floats
    weights: Floats
    offset: Floats

    def with_target(self) -> Floats:
        return np.column_stack([self.dense, self.y])


class ManyLabels(Generalised):
    """Of any family. `terms` has each one's number of factors of labels, and whether they multiply
    a number. X has a column for each of those, after the dense ones and before any exposure.

    With `scaled`, their indicators are scaled as StandardScaler would scale them.
    """

    def __init__(
        self,
        family: str = "gaussian",
        model: str = "ols",
        alpha: float | None = None,
        l1_ratio: float | None = None,
        fit_intercept: bool = True,
        has_exposure: bool = False,
        outcomes: tuple[str, str] | None = None,
        terms: tuple[tuple[int, bool], ...] = ((1, False),),
        scaled: bool = True,
        absorbs: bool = False,
    ) -> None:
        super().__init__(family, model, alpha, l1_ratio, fit_intercept, has_exposure, outcomes)
        self.terms, self.scaled, self.absorbs = terms, scaled, absorbs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        x, y, weights, offset = self._rows(X, y, sample_weight)
        terms = list(self._terms(x))
        counts = [list(map(np.bincount, codes)) for codes, _ in terms]
        sizes = [list(map(len, own)) for own in counts]
        entries = [
            Entries.of(c, own, values) for (c, values), own in zip(terms, sizes, strict=True)
        ]
        shapes = (
            Shape(math.prod(own), not has_number, factors == 1 and not has_number)
            for own, (factors, has_number) in zip(sizes, self.terms, strict=True)
        )
        layout = Layout(self._dense_width(x), tuple(shapes))
        has_zeros = self.absorbs and self.family != "gaussian"
        if has_zeros:  # a label with no count is not fitted, and gets the least effect
            counts = [
                [own * (np.bincount(each.columns, y) > 0)]
                for (own,), each in zip(counts, entries, strict=True)
            ]
        is_empty = np.concatenate([np.zeros(layout.dense), *(own[0] == 0 for own in counts)]) > 0
        rows = _Rows(layout, x[:, : layout.dense], entries, y, weights, offset)
        solution = self._solve(rows, is_empty if self.absorbs else None)
        self.coef_, self.intercept_ = solution.slopes, solution.intercept
        self.converged_, self.tables_ = solution.converged, []
        for span, own in zip(layout.spans, counts, strict=True):
            table = with_averages(self.coef_[layout.dense :][span], [n / n.sum() for n in own])
            levels = (np.append(np.where(n, np.arange(len(n)), UNSEEN), UNSEEN) for n in own)
            self.tables_.append(table := table[np.ix_(*levels)])
            if has_zeros:
                table[np.flatnonzero(own[0] == 0)] = table.min()
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        x, exposure = self._apart(validate_data(self, X, reset=False))
        dense = self._dense_width(x)
        linear = x[:, :dense] @ self.coef_[:dense] + self.intercept_
        for table, (codes, values) in zip(self.tables_, self._terms(x), strict=True):
            known = (own.clip(max=size - 1) for own, size in zip(codes, table.shape, strict=True))
            linear += table[tuple(known)] * (1 if values is None else values)
        return exposure * LINKS[FAMILIES[self.family].link].inverse(linear)

    def _dense_width(self, x: Floats) -> int:
        return x.shape[1] - sum(map(sum, self.terms))

    def _terms(self, x: Floats) -> Iterator[tuple[list[Ints], Floats | None]]:
        columns = iter(x[:, self._dense_width(x) :].T)
        for factors, has_number in self.terms:
            codes = [next(columns).astype(np.intp) for _ in range(factors)]
            yield codes, next(columns) if has_number else None

    def _solve(self, rows: _Rows, is_empty: Any) -> Solution:
        estimator, intercept = Estimator(self.model, self.alpha, self.l1_ratio), self.fit_intercept
        sums = SparseSums.of(rows.layout, rows.with_target(), rows.entries, rows.weights)
        summary, dense = sums.summary(), rows.layout.dense
        columns, divisors = summary.live_columns(intercept), scales(summary, self.scaled)
        if estimator.kind.penalised:
            divisors[:dense] = 1
            if self.family == "gaussian":
                return _by_scikit_learn(estimator, intercept, rows, divisors)
        else:
            basis = _basis(rows, Effects.of(summary, intercept), summary, intercept)
            if self.family == "gaussian":
                return solve(summary, basis).replace(converged=basis.within.effects.converged)
            columns = np.append(basis.kept, np.arange(dense, len(divisors)))
        family, penalties = FAMILIES[self.family], np.array([estimator.penalties(summary.weight)]).T
        rate = Null.of(self.family, rows.y, rows.weights, rows.offset).rate
        goal = Objective(family, summary, intercept, columns, divisors, *penalties, rate=rate)  # type: ignore[misc]

        def make_pass(moving: Any) -> dict[int, sparse_glm.Sums]:
            matrix, others = rows.with_target(), (rows.y, rows.weights, rows.offset)
            own = rows.layout, matrix, rows.entries
            return {0: sparse_glm.measure(family, moving[0], own, *others)}

        return reweight([sparse_glm.iterations(goal, is_empty)], make_pass)[0][0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.family != "gaussian"
        return tags


def _basis(rows: _Rows, effects: Effects, summary: Any, intercept: bool) -> WithinBasis:
    left = summarise(effects.taken_from(rows.with_target(), rows.entries), rows.weights)
    return Within(summary, effects, left).basis(np.arange(rows.layout.dense), intercept)


def _by_scikit_learn(
    estimator: Estimator, intercept: bool, rows: _Rows, divisors: Floats
) -> Solution:
    regressor = penalised_regressor(estimator, is_sparse=True).set_params(fit_intercept=intercept)
    labels = rows.layout.matrix(rows.entries, np.ones(len(rows.y)), divisors[rows.layout.dense :])
    regressor.fit(
        sparse.hstack([sparse.csr_array(rows.dense), labels], "csc"), rows.y, rows.weights
    )
    slopes, converged = regressor.coef_ / divisors, (regressor.n_iter_ or 0) < MOST_SWEEPS
    return Solution(np.zeros(len(slopes)), regressor.intercept_, slopes, converged)
