"""A GAM as a Pipeline's one step. Its terms depend on the target, and its scale on its terms.

A Pipeline that a user pickles names this class, so it can never move or be renamed.
"""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import assert_all_finite, check_array, check_is_fitted

from regress_cli.design.batch import Response
from regress_cli.design.design import Design
from regress_cli.gam import choosing
from regress_cli.linalg import Floats
from regress_cli.linalg.families import FAMILIES
from regress_cli.linalg.smearing import Ratios
from regress_cli.linalg.solution import Solution
from regress_cli.model.estimators import ReadsFrames, as_numbers, has_lags
from regress_cli.model.predictor import Predictor
from regress_cli.spec.kinds import Estimator
from regress_cli.table.chunk import Chunk
from regress_cli.table.scan import InMemory
from regress_cli.table.split import Rows

_NONE = Design()
# Names that no file's columns can have.
_TARGET, _WEIGHTS, _EXPOSURE = "\ntarget", "\nweights", "\nexposure"


class Additive(RegressorMixin, ReadsFrames):
    """It learns curves, pairs and penalties, and fits a ridge over them.

    With no `scale`, it chooses one. `exposure`, `group` and `time` each have any such input.
    """

    def __init__(
        self,
        design: Design,
        missing: str = "mean",
        na: tuple[str, ...] = (),
        scale: str | None = None,
        pairs: int | None = None,
        keeps_terms: bool = False,
        straight: tuple[str, ...] = (),
        outcomes: tuple[str, str] | None = None,
        exposure: Design = _NONE,
        group: Design = _NONE,
        time: Design = _NONE,
    ) -> None:
        self.design, self.missing, self.na, self.scale = design, missing, na, scale
        self.pairs, self.keeps_terms, self.straight = pairs, keeps_terms, straight
        self.outcomes, self.exposure, self.group, self.time = outcomes, exposure, group, time

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"Additive({list(self.design.sources)})"

    def fit(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> Self:
        y = check_array(as_numbers(y, self.outcomes), ensure_2d=False, dtype=float)
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        weights = check_array(weights, ensure_2d=False, dtype=float, ensure_non_negative=True)
        chunk = self._rows(X, self.design).with_numbers({_TARGET: y, _WEIGHTS: weights})
        response = self._response(self.scale or "gaussian").replace(is_chosen=not self.scale)
        if not FAMILIES[response.family].takes(y).all() or (self.scale == "log" and y.min() <= 0):
            raise ValueError(f"y has a value that the {self.scale} scale does not take.")
        kept = has_lags(chunk, self.design) & (weights * chunk.numbers(_EXPOSURE) > 0)
        if self.missing == "drop":
            assert_all_finite(chunk.block([i.name for i in self.design.numeric_inputs])[:, kept])
        estimator = Estimator("gam", pairs=self.pairs, keeps_terms=self.keeps_terms)
        gappy = frozenset(self.design.input_named)
        recipe = choosing.Recipe(
            self.design, response, estimator, self.missing, gappy, self.straight
        )
        chosen, solution = choosing.fit(
            InMemory(chunk), Rows.where(kept), recipe, dict(self._keys(X))
        )
        predictor = Predictor(chosen.design, chosen.response, solution)
        if chosen.response.is_transformed:
            residuals = np.log(y) - self._linear(predictor, chunk)
            ratios = Ratios.of(residuals[kept, None], weights[kept], chunk.places[kept])
            predictor = predictor.replace(smearing=ratios.factors()[0][0])
        return self.adopt(predictor)

    def adopt(self, predictor: Predictor) -> Self:
        """As if it had been fitted, and had found this."""
        solution, self.design_ = predictor.solution, predictor.design
        self.centre_, self.level_, self.coef_ = solution.centre, solution.level, solution.slopes
        self.scale_, self.smearing_ = scale_of(predictor.response), float(predictor.smearing)
        return self

    def predict(self, X: pd.DataFrame) -> Floats:
        check_is_fitted(self)
        solution = Solution(self.centre_, self.level_, self.coef_)
        predictor = Predictor(self.design_, self._response(self.scale_), solution, self.smearing_)
        chunk = self._rows(X, self.design_)
        linear, is_known = self._linear(predictor, chunk), has_lags(chunk, self.design_)
        assert_all_finite(linear[is_known], input_name="X")
        return np.where(is_known, predictor.in_units(linear) * chunk.numbers(_EXPOSURE), np.nan)

    def score(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> float:
        known = ~np.isnan(predicted := self.predict(X))
        y, weights = np.asarray(as_numbers(y, self.outcomes)), sample_weight
        weights = None if weights is None else np.asarray(weights)[known]
        return float(r2_score(y[known], predicted[known], sample_weight=weights))

    def _rows(self, frame: pd.DataFrame, design: Design) -> Chunk:
        chunk, exposure = self._chunk(frame, design), np.ones(len(frame))
        for name in self.exposure.sources:
            exposure = self._chunk(frame, self.exposure).numbers(name)
            check_array(exposure, ensure_2d=False, ensure_non_negative=True)
        return chunk.with_numbers({_EXPOSURE: exposure})

    def _response(self, scale: str) -> Response:
        response = Response(_TARGET, weights=_WEIGHTS)
        response = response.replace(exposure=_EXPOSURE) if self.exposure.inputs else response
        return (
            response.replace(transform="log") if scale == "log" else response.replace(family=scale)
        )

    def _keys(self, frame: pd.DataFrame) -> Iterator[tuple[str, Floats]]:
        for role, design in (("group", self.group), ("time", self.time)):
            for name in design.sources:
                chunk = self._chunk(frame, design)
                is_text = name in chunk.texts
                yield role, chunk.text(name).codes if is_text else chunk.numbers(name)

    def _linear(self, predictor: Predictor, chunk: Chunk) -> Floats:
        runs = predictor.design.values(chunk).runs(predictor.design.unlabelled_width + 1)
        return np.concatenate([np.empty(0), *(predictor.linear(run) for _, run in runs)])


def scale_of(response: Response) -> str:
    """log, or the name of a family."""
    return "log" if response.is_transformed else response.family
