"""The Pipeline's own steps: thin estimators over the code that `regress fit` runs."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin, clone
from sklearn.utils.validation import check_array, check_is_fitted

from regress_cli.design.blueprint import Blueprint
from regress_cli.design.learning import ARBITRARY_FILL, learn, observe
from regress_cli.design.shifting import with_shifts
from regress_cli.errors import RegressError
from regress_cli.linalg import Floats
from regress_cli.linalg.least_squares import find_basis, solve
from regress_cli.linalg.robust import solve_robust
from regress_cli.linalg.summary import summarise
from regress_cli.model.frames import chunk_of
from regress_cli.spec.kinds import Settings
from regress_cli.table.chunk import Chunk


class Features(TransformerMixin, BaseEstimator):
    """A DataFrame's columns as terms. Fill values and labels are learned in `fit`."""

    def __init__(
        self, design: Blueprint, missing: str, penalised: bool, na: tuple[str, ...] = ()
    ) -> None:
        self.design, self.missing, self.penalised, self.na = design, missing, penalised, na

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"Features({list(self.design.input_named)})"

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        chunk = self._chunk(X, self.design)
        names = [each.name for each in self.design.numeric_inputs]
        seen = observe(self.design, 1, frozenset(names), chunk, np.zeros(len(chunk), np.int8))
        fills = {}
        if self.missing != "drop":
            middle = np.nanmedian if self.missing == "median" else np.nanmean
            columns = {name: chunk.numbers(name) for name in names}
            fills = {
                n: ARBITRARY_FILL if np.isnan(v).all() else float(middle(v))
                for n, v in columns.items()
            }
        blueprint = learn(self.design, seen, fills)
        self.blueprint_ = blueprint if self.penalised else with_shifts(blueprint)
        return self

    def transform(self, X: pd.DataFrame) -> Floats:
        check_is_fitted(self)
        terms = self.blueprint_.matrix(self._chunk(X, self.blueprint_))
        terms = terms if self.penalised else terms[:, self.blueprint_.contrasts]
        return terms if terms.shape[1] else np.zeros((len(X), 1))  # later steps need a column

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        names = np.array(self.blueprint_.term_names, dtype=object)
        return names[self.blueprint_.terms_for(self.penalised)]

    def _chunk(self, frame: pd.DataFrame, blueprint: Blueprint) -> Chunk:
        try:
            return chunk_of(frame, blueprint, self.na)
        except RegressError as error:  # scikit-learn's users expect its kind of error
            raise ValueError(str(error)) from None


class Unpenalised(RegressorMixin, BaseEstimator):
    """OLS, Huber or quantile regression. LinearRegression would treat rank differently."""

    def __init__(
        self, loss: str = "ols", quantile: float = 0.5, fit_intercept: bool = True
    ) -> None:
        self.loss, self.quantile, self.fit_intercept = loss, quantile, fit_intercept

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        x, y = check_array(X), np.asarray(y, float)
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        terms = np.arange(x.shape[1])
        if self.loss == "ols":
            summary = summarise(np.column_stack([x, y]), weights)
            solution = solve(summary, find_basis(summary, terms, self.fit_intercept))
        else:
            settings = Settings(intercept=self.fit_intercept, quantile=self.quantile)
            solution, _ = solve_robust(self.loss, x, y, weights, terms, settings)
        self.coef_, self.intercept_ = solution.slopes, solution.intercept
        self.converged_ = solution.converged
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return check_array(X) @ self.coef_ + self.intercept_


class LogTarget(RegressorMixin, BaseEstimator):
    """Fits log(y) and predicts y. With `smear` that is y's mean, by Duan's correction."""

    def __init__(self, regressor: Any, smear: bool = True) -> None:
        self.regressor, self.smear = regressor, smear

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        logs = np.log(np.asarray(y, float))
        self.regressor_ = clone(self.regressor).fit(X, logs, sample_weight=sample_weight)
        ratios = np.exp(logs - self.regressor_.predict(X))
        self.smearing_ = float(np.average(ratios, weights=sample_weight)) if self.smear else 1.0
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.smearing_ * np.exp(self.regressor_.predict(X))
