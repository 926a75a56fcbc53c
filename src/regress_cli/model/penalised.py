"""scikit-learn's own regressors for the penalties, set to stop only at the optimum."""

from typing import Any

from sklearn.linear_model import ElasticNet, Lasso, Ridge

from regress_cli.linalg.lasso_path import TOLERANCE
from regress_cli.spec.kinds import Estimator

MOST_SWEEPS = 100_000


def penalised_regressor(estimator: Estimator, *, is_sparse: bool = False) -> Any:
    tight = {"tol": TOLERANCE, "max_iter": MOST_SWEEPS}
    if estimator.kind.mixes_penalties:
        return ElasticNet(estimator.alpha, l1_ratio=estimator.lasso_share, **tight)
    if estimator.lasso_share:
        return Lasso(estimator.alpha, **tight)
    # Ridge solves a dense problem directly, and a sparse one by conjugate gradients.
    return Ridge(estimator.alpha, **(tight | {"tol": 1e-12} if is_sparse else {}))
