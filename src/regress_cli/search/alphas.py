"""Which alphas to try: the user's, or a grid that follows the training rows' units."""

import math

import numpy as np

from regress_cli.estimators.folds import Fold
from regress_cli.estimators.glm import at_the_constant
from regress_cli.estimators.task import Task
from regress_cli.linalg.penalised import scaled_problem
from regress_cli.record import Record
from regress_cli.spec.kinds import Estimator

_STEPS_A_DECADE = 8
_WIDENING = 2 * _STEPS_A_DECADE


class AlphaGrid(Record, frozen=True):
    """alpha = top * 10 ** (-step / 8), for steps from `first` to `last`.

    It may widen as far as `highest` and `lowest`: past those, the fit is the mean, or OLS.
    """

    top: float
    first: int
    last: int
    highest: int
    lowest: int

    @property
    def alphas(self) -> list[float]:
        steps = range(self.first, self.last + 1)
        return [self.top * 10 ** (-step / _STEPS_A_DECADE) for step in steps]

    def widened(self, best: float) -> "AlphaGrid":
        """Further out on the side where the best alpha is at the end, if there is room."""
        alphas = self.alphas
        if best == alphas[-1]:
            return self.replace(last=min(self.last + _WIDENING, self.lowest))
        if best == alphas[0]:
            return self.replace(first=max(self.first - _WIDENING, self.highest))
        return self


def default_grid(task: Task, path: Estimator, whole: Fold) -> AlphaGrid:
    summary = whole.training
    intercept, divisors = whole.design.intercept, whole.divisors(path)
    x, _ = scaled_problem(summary, intercept, divisors)
    gradient, variances = (
        summary.with_target(intercept) / summary.weight,
        np.einsum("ij,ij->j", x, x),
    )
    if not task.response.is_gaussian:
        gradient, curvature = at_the_constant(task, whole)
        variances = variances * curvature
    variances = variances[variances > 0] if variances.any() else np.ones(1)
    wide = len(variances) >= summary.rows
    share = path.lasso_share
    if not share:
        # Ridge's alpha is set against a sum of squares, and elastic net's against their mean.
        unit = summary.weight if path.kind.alpha_of_sum else 1.0
        top = 10 * unit * variances.max() * max(1, len(variances) / summary.rows)
        last = _steps(top / (1e-4 * unit * variances.min()))
        return AlphaGrid(top, 0, last, -3 * _STEPS_A_DECADE, last + 4 * _STEPS_A_DECADE)
    # The least alpha that removes every term.
    top = float(abs(gradient / divisors).max(initial=0.0)) / share or 1.0
    reach = (100 if wide else 1000) * math.sqrt(variances.max() / variances.min())
    if share < 1:  # the ridge part does not follow the target's units, and must fade out too
        reach = max(reach, top * (1 - share) / ((0.1 if wide else 1e-3) * variances.min()))
    last = _steps(reach)
    return AlphaGrid(
        top, 0, last, -_STEPS_A_DECADE // 2, last + (2 if wide else 4) * _STEPS_A_DECADE
    )


def _steps(span: float) -> int:
    return min(math.ceil(_STEPS_A_DECADE * math.log10(span) - 1e-6), 30 * _STEPS_A_DECADE)
