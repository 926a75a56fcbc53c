"""Tests and intervals. A covariance is always held as a root: covariance = root @ root.T."""

import numpy as np

from regress_cli.linalg import Floats, finite, upper_factor


def t_quantile(level: float, df: float) -> float:
    """The multiple of a standard error that gives a two-sided interval."""
    from scipy.special import stdtrit

    return float(stdtrit(df, (1 + level) / 2))


def f_p_value(statistic: float, df: float, df_resid: float) -> float | None:
    from scipy.special import fdtrc

    return finite(fdtrc(df, df_resid, statistic))


def chi2_p_value(statistic: float, df: float) -> float | None:
    from scipy.special import chdtrc

    return finite(chdtrc(df, statistic))


def t_p_values(statistics: Floats, df: float) -> Floats:
    from scipy.special import stdtr

    return 2 * stdtr(df, -abs(statistics))


def wald_f(estimates: Floats, root: Floats) -> float:
    """F for "all of these are zero". NaN when their covariance is singular."""
    lengths = np.linalg.norm(root, axis=1)
    if not len(estimates) or not lengths.all() or root.shape[1] < len(estimates):
        return np.nan
    if len(estimates) == 1:
        return float(estimates[0] / lengths[0]) ** 2
    upper = upper_factor((root / lengths[:, None]).T)
    if abs(np.diag(upper)).min() < 1e-12:
        return np.nan
    scores = np.linalg.solve(upper.T, estimates / lengths)
    return float(scores @ scores / len(estimates))


def information_criteria(
    squares: float, rows: int, parameters: int, log_weight: float
) -> tuple[float | None, float | None]:
    """AIC and BIC as R has them: the error variance counts as a parameter."""
    if squares <= 0:
        return None, None
    deviance = rows * (np.log(2 * np.pi * squares / rows) + 1) - log_weight
    return float(deviance + 2 * (parameters + 1)), float(deviance + np.log(rows) * (parameters + 1))


def newey_west_rows(scores: Floats, lags: int) -> Floats:
    """Rows whose cross-product has Bartlett weights: the sums over every window of lags + 1."""
    padding = np.zeros((lags + 1, scores.shape[1]))
    running = np.cumsum(np.vstack([padding, scores, padding[1:]]), axis=0)
    return (running[lags + 1 :] - running[: -lags - 1]) / np.sqrt(lags + 1)
