"""The Pipeline's own steps: thin estimators over the code that `regress fit` runs.

A Pipeline that a user pickles names these classes, so they can never move or be renamed.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin, clone
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import assert_all_finite, check_array, check_is_fitted, validate_data

from regress_cli.design.design import Design
from regress_cli.design.factors import Labels, Number
from regress_cli.design.learning import learning, ready_to_fit
from regress_cli.design.levels import UNSEEN
from regress_cli.errors import RegressError
from regress_cli.expressions.tree import written
from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.linalg.families import FAMILIES, LINKS, Null
from regress_cli.linalg.glm import Objective, solve_rows
from regress_cli.linalg.least_squares import find_basis
from regress_cli.linalg.robust import LOSSES, measure, solve_robust
from regress_cli.linalg.smearing import Ratios
from regress_cli.linalg.solution import scales
from regress_cli.linalg.summary import summarise
from regress_cli.model import format1
from regress_cli.model.arrays import to_json
from regress_cli.model.frames import chunk_of
from regress_cli.read.names import tidy
from regress_cli.spec.kinds import KINDS, Estimator
from regress_cli.table.chunk import Chunk
from regress_cli.table.scan import InMemory
from regress_cli.table.split import Split
from regress_cli.wording import quoted

format1.adopt_pickled_names()


class ReadsFrames(BaseEstimator):
    na: tuple[str, ...]

    def __getstate__(self) -> dict[str, Any]:
        """Designs are pickled as the model file has them, so that no other class is named."""
        return {k: to_json(v) if isinstance(v, Design) else v for k, v in vars(self).items()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in format1.migrate_features(state).items():
            is_design = isinstance(value, bytes)
            setattr(self, name, msgspec.json.decode(value, type=Design) if is_design else value)

    def _chunk(self, frame: pd.DataFrame, design: Design) -> Chunk:
        try:
            return chunk_of(frame, design, self.na)
        except RegressError as error:  # scikit-learn's users expect its kind of error
            raise ValueError(str(error)) from None


class Features(TransformerMixin, ReadsFrames):
    """A DataFrame's columns as terms. Fill values and labels are learned in `fit`.

    A sparse term is passed on as its labels' codes, and any number that they multiply.
    """

    # Its one input, if it has any, is passed on as a last column.
    exposure = Design()

    def __init__(
        self,
        design: Design,
        missing: str,
        penalised: bool,
        na: tuple[str, ...] = (),
        exposure: Design = exposure,
    ) -> None:
        self.design, self.missing, self.penalised, self.na = design, missing, penalised, na
        self.exposure = exposure

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"Features({list(self.design.sources)})"

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        chunk = self._chunk(X, self.design)
        chunk = chunk.take(has_lags(chunk, self.design))
        rows, split = InMemory(chunk), Split(np.zeros(len(chunk), np.int8))
        gappy = frozenset(self.design.input_named)
        learned = rows.reduce(
            "Learning", learning(rows, split, self.design, self.missing, gappy, self.penalised)
        )
        self.design_ = ready_to_fit(learned.design(self.design), self.penalised)
        self.feature_names_in_ = np.array(list(map(str, X.columns)), object)
        self.n_features_in_ = X.shape[1]
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing != "drop"
        tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def transform(self, X: pd.DataFrame) -> Floats:
        check_is_fitted(self)
        design = self.design_
        chunk = self._chunk(X, design)
        values = design.values(chunk)
        matrix = design.matrix(values)
        matrix = matrix if self.penalised else matrix[:, design.dense_contrasts]
        if design.sparse:
            matrix = np.column_stack([matrix, *(c for t in design.sparse for c in t.coded(values))])
        if design.lags:
            is_known = has_lags(chunk, design)
            assert_all_finite(matrix[is_known], input_name="X")
            matrix[~is_known] = np.nan
        matrix = matrix if matrix.shape[1] else np.zeros((len(X), 1))  # later steps need a column
        for name in self.exposure.sources:
            matrix = np.column_stack([matrix, self._chunk(X, self.exposure).numbers(name)])
        return matrix

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self)
        design = self.design_
        names = [
            ":".join(parts)
            for effect in design.effects
            if not effect.is_sparse
            for parts in product(
                *(f.names_as_fitted if isinstance(f, Number) else f.names for f in effect.factors)
            )
        ]
        fitted = names if self.penalised else [names[at] for at in design.dense_contrasts]
        coded = (name for term in design.sparse for name in term.coded_names)
        return np.array([*fitted, *coded, *self.exposure.sources], object)


class ByGroup(RegressorMixin, ReadsFrames):
    """Sends each row to its group's Pipeline. `pipelines` are by the group's labels in `by`."""

    def __init__(
        self,
        by: Design,
        pipelines: dict[tuple[str, ...], Any],
        lagged: Design,
        na: tuple[str, ...] = (),
    ) -> None:
        self.by, self.pipelines, self.lagged, self.na = by, pipelines, lagged, na

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"ByGroup({list(self.by.sources)}, {len(self.pipelines)} groups)"

    def fit(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> Self:
        """Rows of any other group are left out."""
        self.pipelines_ = {}
        for labels, rows, own in self._groups(X):
            if labels in self.pipelines:
                pipeline = clone(self.pipelines[labels])
                steps = [step for step in pipeline.steps if step[0] != "features"]
                weighted = () if sample_weight is None else steps
                weights = {
                    f"{n}__sample_weight": np.asarray(sample_weight)[rows] for n, _ in weighted
                }
                with config_context(enable_metadata_routing=False):
                    self.pipelines_[labels] = pipeline.fit(own, np.asarray(y)[rows], **weights)
        return self

    def predict(self, X: pd.DataFrame) -> Floats:
        check_is_fitted(self)
        predictions = np.empty(len(X))
        for labels, rows, own in self._groups(X):
            if labels not in self.pipelines_:
                raise ValueError(f"Row {rows[0]} is in a group that has no model.")
            predictions[rows] = self.pipelines_[labels].predict(own)
        return predictions

    def _groups(self, frame: pd.DataFrame) -> Iterator[tuple[Any, Ints, pd.DataFrame]]:
        """Each one's labels, or None for any new one, and its rows. Lags are taken first."""
        chunk, factors = self._chunk(frame, self.by), self.by.labels
        codes = pd.DataFrame({index: each.codes(chunk) for index, each in enumerate(factors)})
        if names := list(map(written, self.lagged.lags)):
            lagged = self._chunk(frame, self.lagged)
            frame = frame.assign(**{name: lagged.numbers(name) for name in names})
        for rows in codes.groupby(list(codes)).indices.values():
            levels = list(zip(factors, codes.iloc[rows[0]], strict=True))
            labels = tuple(None if at == UNSEEN else each.levels[at] for each, at in levels)
            yield labels, np.asarray(rows), frame.iloc[rows]


def has_lags(chunk: Chunk, design: Design) -> Mask:
    gaps = [chunk.gaps(each.name) for each in design.inputs if each.is_lagged]
    return ~np.any([np.zeros(len(chunk), bool), *gaps], axis=0)


class WithLags(RegressorMixin, BaseEstimator):
    """A series' first rows have no lags, and come as NaN. They are not fitted, and predict NaN."""

    def __init__(self, regressor: Any) -> None:
        self.regressor = regressor

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        x = validate_data(self, X, ensure_all_finite="allow-nan")
        kept = ~np.isnan(x).any(axis=1)
        weights = None if sample_weight is None else np.asarray(sample_weight)[kept]
        self.regressor_ = clone(self.regressor).fit(x[kept], np.asarray(y)[kept], weights)
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        x = validate_data(self, X, reset=False, ensure_all_finite="allow-nan")
        return np.where(np.isnan(x).any(axis=1), np.nan, self.regressor_.predict(np.nan_to_num(x)))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        kept = ~np.isnan(X).any(axis=1)
        weights = None if sample_weight is None else np.asarray(sample_weight)[kept]
        return self.regressor_.score(X[kept], np.asarray(y)[kept], weights)


class Unpenalised(RegressorMixin, BaseEstimator):
    """OLS, Huber or quantile regression. LinearRegression would treat rank differently."""

    def __init__(
        self, loss: str = "ols", quantile: float = 0.5, fit_intercept: bool = True
    ) -> None:
        self.loss, self.quantile, self.fit_intercept = loss, quantile, fit_intercept

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        x, y, weights = _validated(self, X, y, sample_weight)
        rows, kind = np.column_stack([x, y]), KINDS[self.loss]
        summary = summarise(rows.copy(), weights)
        basis = find_basis(summary, np.arange(x.shape[1]), self.fit_intercept)
        if kind.predicts_mean:
            (solution,) = solve_robust(
                [(summary, basis)],
                lambda moving: {0: measure(LOSSES[kind.loss], moving[0], rows.copy(), weights)},
            )
        else:
            from regress_cli.linalg.quantile import solve_quantile

            solution = solve_quantile(x, y, weights, summary, basis, self.quantile)
        self.coef_, self.intercept_ = solution.slopes, solution.intercept
        self.converged_ = solution.converged
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, reset=False) @ self.coef_ + self.intercept_


class PartScaler(StandardScaler):
    """It leaves the last `passed` columns as they are: codes of labels, and an exposure."""

    def __init__(self, passed: int = 1, with_mean: bool = True) -> None:
        super().__init__(with_mean=with_mean)
        self.passed = passed

    def transform(self, X: Any, copy: bool | None = None) -> Floats:
        scaled = np.array(super().transform(X, copy=True))
        scaled[:, -self.passed :] = np.asarray(X)[:, -self.passed :]
        return scaled


class Generalised(RegressorMixin, BaseEstimator):
    """A family's fit, with the penalty of `model`. It predicts the mean, or the event's chance.

    scikit-learn's own have no lasso, exposure or rank test, and scale alpha by the rows.
    `outcomes` are the labels that stand for 0 and 1.
    """

    def __init__(
        self,
        family: str = "poisson",
        model: str = "ols",
        alpha: float | None = None,
        l1_ratio: float | None = None,
        fit_intercept: bool = True,
        has_exposure: bool = False,
        outcomes: tuple[str, str] | None = None,
    ) -> None:
        self.family, self.model, self.alpha, self.l1_ratio = family, model, alpha, l1_ratio
        self.fit_intercept, self.has_exposure, self.outcomes = fit_intercept, has_exposure, outcomes

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        x, y, weights, offset = self._rows(X, y, sample_weight)
        family, estimator = FAMILIES[self.family], Estimator(self.model, self.alpha, self.l1_ratio)
        summary, intercept = summarise(np.column_stack([x, y]), weights), self.fit_intercept
        columns, divisors = summary.live_columns(intercept), scales(summary, False)
        if not estimator.kind.penalised:
            columns, divisors = find_basis(summary, columns, intercept).kept, scales(summary, True)
        l1, l2 = np.array([estimator.penalties(summary.weight)]).T
        rate = Null.of(self.family, y, weights, offset).rate
        goal = Objective(family, summary, intercept, columns, divisors, l1, l2, rate)
        (solution,) = solve_rows(goal, (x, y, weights, offset))
        self.coef_, self.intercept_ = solution.slopes, solution.intercept
        self.converged_ = solution.converged
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        x, exposure = self._apart(validate_data(self, X, reset=False))
        return exposure * LINKS[FAMILIES[self.family].link].inverse(
            x @ self.coef_ + self.intercept_
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        return super().score(X, as_numbers(y, self.outcomes), sample_weight)

    def _rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[Floats, ...]:
        """x, y, weights and offset, of the rows that have weight and exposure."""
        x, y, weights = _validated(self, X, as_numbers(y, self.outcomes), sample_weight)
        if not FAMILIES[self.family].takes(y).all():
            raise ValueError(f"A {self.family} target must be {FAMILIES[self.family].needs}.")
        x, exposure = self._apart(x)
        kept = exposure > 0
        return x[kept], y[kept], weights[kept], np.log(exposure[kept])

    def _apart(self, x: Floats) -> tuple[Floats, Floats]:
        if not self.has_exposure:
            return x, np.ones(len(x))
        return x[:, :-1], check_array(x[:, -1], ensure_2d=False, ensure_non_negative=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


class LogTarget(RegressorMixin, BaseEstimator):
    """Fits log(y) and predicts y. With `smear` that is y's mean, by Duan's correction."""

    def __init__(self, regressor: Any, smear: bool = True) -> None:
        self.regressor, self.smear = regressor, smear

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        x, y, weights = _validated(self, X, y, sample_weight)
        if y.min() <= 0:
            raise ValueError(f"A log target must be above 0, but y has {y.min():g}.")
        logs, given = np.log(y), None if sample_weight is None else weights
        self.regressor_ = clone(self.regressor).fit(x, logs, sample_weight=given)
        residuals = logs - self.regressor_.predict(x)
        factors, _ = Ratios.of(residuals[:, None], weights, np.arange(len(y))).factors()
        self.smearing_ = float(factors[0]) if self.smear else 1.0
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.smearing_ * np.exp(self.regressor_.predict(validate_data(self, X, reset=False)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


def as_numbers(y: Any, outcomes: tuple[str, str] | None) -> Any:
    """`outcomes` are the labels that stand for 0 and 1."""
    if outcomes is None or np.asarray(y).dtype.kind in "biuf":
        return y
    codes, labels = pd.factorize(np.asarray(y, object).ravel(), use_na_sentinel=False)
    known = Labels("y", levels=outcomes)
    levels = [known.level_of(tidy(str(label))) for label in labels]
    if UNSEEN in levels:
        expected, found = " or ".join(map(quoted, outcomes)), labels[levels.index(UNSEEN)]
        raise ValueError(f"y must be {expected}, but has {quoted(str(found))}.")
    return np.array(levels, float)[codes]


def _validated(estimator: Any, X: Any, y: Any, sample_weight: Any) -> tuple[Floats, Floats, Floats]:
    """Without the rows that weigh nothing."""
    x, y = validate_data(estimator, X, y, dtype=float, y_numeric=True)
    weights = np.ones(len(y))
    if sample_weight is not None:
        weights = check_array(sample_weight, ensure_2d=False, dtype=float, ensure_non_negative=True)
    if weights.shape != y.shape or not weights.any():
        raise ValueError("sample_weight needs one weight for each row, and not all zero.")
    kept = weights > 0 if not weights.all() else slice(None)
    return x[kept], y[kept].astype(float), weights[kept]
