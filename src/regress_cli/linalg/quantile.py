"""Quantile regression by statsmodels, on only the rows that can decide it."""

import warnings

import numpy as np
from scipy.special import ndtri
from statsmodels.regression.quantile_regression import QuantReg, hall_sheather

from regress_cli.linalg import Floats, Mask
from regress_cli.linalg.least_squares import Basis, solve, unwhitener, whitened
from regress_cli.linalg.solution import Solution
from regress_cli.linalg.summary import Summary

# At statsmodels' defaults the slopes can be 2% off.
_TOLERANCE, _MOST_STEPS = 1e-10, 20_000
_FEW_ROWS = 5000


def solve_quantile(
    x: Floats, y: Floats, weights: Floats, summary: Summary, basis: Basis, q: float
) -> Solution:
    """A weight multiplies its row's loss, as in quantreg::rq.

    statsmodels' stopping rules and floors are absolute, so it is given orthonormal columns and the
    least-squares residuals at unit scale. The loss is equivariant under that change.
    """
    start, size = solve(summary, basis), np.sqrt(summary.weight)
    residuals, relative = y - start.predict(x), weights / weights.mean()
    unit = float(np.median(abs(residuals)) or abs(residuals).max())
    if unit <= 1e-13 * abs(y).max() or not basis.parameters:  # every loss agrees on an exact fit
        return start
    x = whitened(x, start.centre, basis, summary.weight) * (size * relative[:, None])
    y = residuals / unit * relative
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # convergence is reported as a finding
        change, converged = fit_quantile(x, y, q)
        covariance = quantile_covariance(x, y - x @ change, q)
    back, root = unit * size * unwhitener(basis, summary.weight), None
    if np.isfinite(covariance).all() and summary.rows > basis.parameters:
        values, vectors = np.linalg.eigh(covariance)
        root = back @ (vectors * np.sqrt(values.clip(0)))
    return start.moved(back @ change).replace(converged=converged, root=root)


def fit_quantile(x: Floats, y: Floats, q: float) -> tuple[Floats, bool]:
    """Minimise sum(r * (q - (r < 0))), for orthonormal x and y of about unit scale.

    A row far from the fit matters only by its side, so each side's far rows are added up into
    one (Portnoy and Koenker, 1997). Any that prove to be on the wrong side are put back.
    """
    rows = len(y)
    sample = int((rows * x.shape[1]) ** (2 / 3))
    if rows < max(_FEW_ROWS, 3 * sample):
        return _solve(x, y, q, _TOLERANCE)
    some = np.random.default_rng(0).choice(rows, sample, replace=False)
    rough, _ = _solve(x[some], y[some], q, 1e-3)
    distance = (y - x @ rough) / np.linalg.norm(x, axis=1).clip(1e-12)
    band = np.quantile(abs(distance), 0.6 * sample / rows)
    while True:
        below, above = distance < -band, distance > band
        slopes, converged = _solve(*_pooled(x, y, below, above), q, _TOLERANCE)
        residuals = y - x @ slopes
        wrong = (below & (residuals > 0)) | (above & (residuals < 0))
        if not wrong.any():
            return slopes, converged
        if wrong.sum() > 0.1 * sample:
            band = 2 * band or np.inf
        else:
            distance[wrong] = 0


def _pooled(x: Floats, y: Floats, below: Mask, above: Mask) -> tuple[Floats, Floats]:
    near, sides = ~(below | above), np.array([below, above], float)
    # Further out they pull just the same, and no longer slow the reweighting down.
    far = sides @ y + 1e3 * np.array([-1, 1]) * sides.sum(axis=1)
    return np.vstack([x[near], sides @ x]), np.r_[y[near], far]


def _solve(x: Floats, y: Floats, q: float, tolerance: float) -> tuple[Floats, bool]:
    fit = QuantReg(y, x).fit(q=q, p_tol=tolerance, max_iter=_MOST_STEPS)
    return fit.params, fit.iterations < _MOST_STEPS


def quantile_covariance(x: Floats, residuals: Floats, q: float) -> Floats:
    """Powell's sandwich, as summary.rq(se = "ker").

    QuantReg's own has one density for all rows, and is far too small when the spread changes.
    """
    width = hall_sheather(len(residuals), q)
    while not width < q < 1 - width:
        width /= 2
    spread = min(residuals.std(ddof=1), np.subtract(*np.percentile(residuals, [75, 25])) / 1.34)
    width = spread * (ndtri(q + width) - ndtri(q - width))
    density = np.exp(-((residuals / width) ** 2) / 2) / (width * np.sqrt(2 * np.pi))
    bread = np.linalg.pinv((x.T * density) @ x) if width else np.nan * (x.T @ x)
    return q * (1 - q) * bread @ (x.T @ x) @ bread
