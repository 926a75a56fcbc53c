"""Ridge, lasso and elastic net along a path of penalties, from a summary."""

import numpy as np

from regress_cli.linalg import Floats
from regress_cli.linalg.lasso_path import descend_path
from regress_cli.linalg.solution import Solution, scattered, through_means
from regress_cli.linalg.summary import Summary


def scaled_problem(summary: Summary, intercept: bool, divisors: Floats) -> tuple[Floats, Floats]:
    """(X, y) such that |y - X @ b|^2 is the mean squared error, on the divided columns."""
    root, size = summary.root(intercept), np.sqrt(summary.weight)
    return root[:, :-1] / (divisors * size), root[:, -1] / size


def solve_path(
    summary: Summary, intercept: bool, divisors: Floats, l1: Floats, l2: Floats
) -> list[Solution]:
    """Minimise  MSE / 2 + l1 |b|_1 + l2 / 2 |b|^2  for each pair, where b = divisors * slopes."""
    if summary.gram is not None:
        return [_by_gram(summary, intercept, summary.weight * each * divisors**2) for each in l2]
    x, y = scaled_problem(summary, intercept, divisors)
    live = summary.live_columns(intercept)
    x = x if len(live) == len(divisors) else x[:, live]
    converged = np.ones(len(l1), dtype=bool)
    if not len(live) or not y.any():
        slopes = np.zeros((len(live), len(l1)))
    elif l1.any():
        slopes, converged = descend_path(x, y, l1, l2)
    else:
        slopes = _ridge(x, y, l2)
    slopes = scattered(slopes, live, len(divisors)) / divisors[:, None]
    return [
        through_means(summary, column, intercept, bool(done))
        for column, done in zip(slopes.T, converged, strict=True)
    ]


def _by_gram(summary: Summary, intercept: bool, penalties: Floats) -> Solution:
    """Ridge, with a penalty that is never less than the cross-product's rounding."""
    gram = summary.cross_product(intercept)
    diagonal = gram.diagonal()[:-1] * (1 + 1e-12) + penalties
    lengths, matrix = np.sqrt(diagonal), gram[:-1, :-1].copy()
    np.fill_diagonal(matrix, diagonal)
    slopes = np.linalg.solve(matrix / lengths / lengths[:, None], gram[:-1, -1] / lengths)
    return through_means(summary, slopes / lengths, intercept)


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
