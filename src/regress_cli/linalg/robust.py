"""Huber and quantile regression, by statsmodels, on terms and a target without units."""

import gc
import itertools
import warnings
from collections.abc import Callable

import numpy as np

from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.least_squares import find_basis, solve, unwhitener, whitened
from regress_cli.linalg.solution import Solution
from regress_cli.linalg.summary import summarise
from regress_cli.spec.kinds import Settings

_LEAKED_CELLS = 25_000_000

# The coefficients, their covariance, and whether the iteration converged.
Estimate = tuple[Floats, Floats, bool]


def solve_robust(
    model: str, x: Floats, y: Floats, weights: Floats | None, terms: Ints, settings: Settings
) -> tuple[Solution, Floats]:
    """The fit, and a root of the covariance of (level, slopes).

    statsmodels' stopping rules and floors are absolute, so it is given orthonormal terms and
    the least-squares residuals at unit scale. Both losses are equivariant under that change.
    """
    summary = summarise(np.column_stack([x, y]), weights)
    basis = find_basis(summary, terms, settings.intercept)
    start = solve(summary, basis)
    back = unwhitener(basis, summary.weight) * np.sqrt(summary.weight)
    residuals = y - start.predict(x)
    unit = float(np.median(abs(residuals)) or abs(residuals).max())
    if unit <= 1e-13 * abs(y).max() or not basis.parameters:  # every loss agrees on an exact fit
        return start, np.zeros_like(back)
    design = whitened(x, start.centre, basis, summary.weight) * np.sqrt(summary.weight)
    relative = np.ones(len(y)) if weights is None else weights / weights.mean()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # convergence is reported as a finding
        change, covariance, converged = LOSSES[model](design, residuals / unit, relative, settings)
    change = unit * back @ change
    solution = Solution(start.centre, start.level + change[0], start.slopes + change[1:], converged)
    if not np.isfinite(covariance).all():
        return solution, np.zeros_like(back)
    values, vectors = np.linalg.eigh(covariance)
    return solution, unit * back @ (vectors * np.sqrt(values.clip(0)))


def _huber(x: Floats, y: Floats, weights: Floats, settings: Settings) -> Estimate:
    """MASS::rlm's estimator: k = 1.345, with the MAD of the residuals as their scale."""
    from statsmodels.robust.robust_linear_model import RLM
    from statsmodels.robust.scale import mad

    iterations = itertools.count(1)

    def scale(model: object, residuals: Floats) -> float:
        # RLM leaves each iteration's copy of x in a reference cycle.
        if not next(iterations) % max(1, _LEAKED_CELLS // x.size):
            gc.collect()
        return float(mad(residuals, center=0))

    most, root = 500, np.sqrt(weights)
    fit = RLM(y * root, x * root[:, None]).fit(
        scale_est=scale, conv="coefs", tol=1e-9, maxiter=most
    )
    return fit.params, fit.bcov_scaled, fit.fit_history["iteration"] < most


def _quantile(x: Floats, y: Floats, weights: Floats, settings: Settings) -> Estimate:
    """A weight multiplies its row's loss, as in quantreg::rq."""
    from regress_cli.linalg.quantile import fit_quantile, quantile_covariance

    x, y = x * weights[:, None], y * weights
    slopes, converged = fit_quantile(x, y, settings.quantile)
    return slopes, quantile_covariance(x, y - x @ slopes, settings.quantile), converged


LOSSES: dict[str, Callable[[Floats, Floats, Floats, Settings], Estimate]] = {
    "huber": _huber,
    "quantile": _quantile,
}
