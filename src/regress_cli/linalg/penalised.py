"""Ridge, lasso and elastic net along a path of alphas, on scikit-learn's scales."""

from collections.abc import Sequence

import numpy as np

from regress_cli.linalg import Floats
from regress_cli.linalg.lasso_path import descend_path
from regress_cli.linalg.solution import Solution, scales, scattered, through_means
from regress_cli.linalg.summary import Summary
from regress_cli.spec.kinds import Estimator, Settings


def penalties(candidate: Estimator, weight: float) -> tuple[float, float]:
    """(l1, l2) in  SSE / (2 * weight) + l1 * |b|_1 + l2 / 2 * |b|^2,  on the scaled terms.

    Ridge is  SSE + alpha * |b|^2.  The others are  SSE / (2n) + alpha * (the two in proportion).
    """
    alpha = candidate.alpha or 0.0
    if candidate.model == "ridge":
        return 0.0, alpha / weight
    return alpha * candidate.lasso_share, alpha * (1 - candidate.lasso_share)


def scaled_problem(summary: Summary, settings: Settings) -> tuple[Floats, Floats, Floats]:
    """(X, y, scales) such that |y - X @ b|^2 is the mean squared error on scaled terms."""
    root, size = summary.root(settings.intercept), np.sqrt(summary.weight)
    scale = scales(summary, settings.scale)
    return root[:, :-1] / (scale * size), root[:, -1] / size, scale


def solve_path(
    summary: Summary, candidates: Sequence[Estimator], settings: Settings
) -> list[Solution]:
    """Fit candidates that differ only in alpha."""
    x, y, scale = scaled_problem(summary, settings)
    live = np.flatnonzero((summary.varies | ((summary.mean != 0) & (not settings.intercept)))[:-1])
    x = x if len(live) == len(scale) else x[:, live]
    l1, l2 = np.array([penalties(candidate, summary.weight) for candidate in candidates]).T
    converged = np.ones(len(candidates), dtype=bool)
    if not len(live) or not y.any():
        slopes = np.zeros((len(live), len(candidates)))
    elif l1.any():
        slopes, converged = descend_path(x, y, l1, l2)
    else:
        slopes = _ridge(x, y, l2)
    slopes = scattered(slopes, live, len(scale)) / scale[:, None]
    return [
        through_means(summary, column, settings.intercept, bool(done))
        for column, done in zip(slopes.T, converged, strict=True)
    ]


def _ridge(x: Floats, y: Floats, l2: Floats) -> Floats:
    squares = np.einsum("ij,ij->j", x, x)
    # An eigendecomposition is several times quicker than an SVD, but rounds at 1e-16 of the
    # largest eigenvalue, so it serves only where the smallest penalty is far above that.
    if min(x.shape) > 100 and l2.min() > 1e-9 * squares.sum():
        wide = x.shape[0] < x.shape[1]
        values, vectors = np.linalg.eigh(x @ x.T if wide else x.T @ x)
        shrunk = (vectors.T @ (y if wide else x.T @ y))[:, None] / (values[:, None] + l2)
        return x.T @ (vectors @ shrunk) if wide else vectors @ shrunk
    order = np.argsort(-squares)  # longest first keeps unscaled terms accurate
    u, s, vt = np.linalg.svd(x[:, order], full_matrices=False)
    slopes = vt.T @ ((s * (u.T @ y))[:, None] / (s[:, None] ** 2 + l2))
    return scattered(slopes, order, len(order))
