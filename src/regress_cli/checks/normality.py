"""The shape of the residuals: their moments, and the Jarque-Bera test."""

from collections.abc import Iterable

import numpy as np

from regress_cli.checks.auxiliary import Residuals
from regress_cli.checks.subjects import Verdict, matters
from regress_cli.errors import Tip
from regress_cli.linalg import Floats, finite
from regress_cli.linalg.inference import chi2_p_value
from regress_cli.results.findings import Draft, severity
from regress_cli.results.records import Moments, Statistic

_LEAST_SKEW, _LEAST_EXCESS = 1.0, 2.0
_SYMMETRIC = 0.5

# It is offered only for errors that are symmetric, where the typical row is also the mean.
HUBER = Tip("--model huber fits the typical row, and resists outliers.", {"model": "huber"})


def is_symmetric(residuals: Floats) -> bool:
    return abs(moments(residuals).skew or 0) < _SYMMETRIC


def moments(residuals: Floats) -> Moments:
    """Kurtosis is 3 for a normal distribution."""
    mean, spread = float(residuals.mean()), residuals.std()
    if not spread:
        return Moments(mean, 0.0 if len(residuals) > 1 else None, None, None)
    scores = (residuals - mean) / spread
    squares = scores**2
    sd = spread * np.sqrt(len(scores) / (len(scores) - 1))
    return Moments(mean, float(sd), finite(np.mean(squares * scores)), finite(np.mean(squares**2)))


def applies(case: Residuals) -> bool:
    return case.fits.model.response.is_gaussian


def check(case: Residuals) -> Verdict:
    aux, model = case.auxiliary, case.fits.model
    shape = moments(case.fits.residuals)
    skew, excess = shape.skew or 0.0, (shape.kurtosis or 3.0) - 3
    statistic = aux.rows / 6 * (skew**2 + excess**2 / 4)
    p_value = chi2_p_value(statistic, 2)
    size = max(abs(skew) / _LEAST_SKEW, excess / _LEAST_EXCESS)
    # The chi-squared reference is too lenient below a few hundred rows.
    odd = matters(p_value, size, 1) and (aux.rows >= 200 or statistic > 20)
    kind = "skewed" if abs(skew) >= _LEAST_SKEW else "heavy-tailed"
    effect = f"kurtosis {excess + 3:.1f}" if odd and kind != "skewed" else f"skew {skew:.2f}"
    row = Statistic("jarque_bera", statistic, p_value, skew, effect, kind if odd else "near normal")
    if not odd:
        return Verdict(statistics=(row,))
    assumes_normal = bool(model.intervals and not model.intervals.conformal)
    advice = "Neither predictions nor this model's intervals assume that they are normal."
    if assumes_normal:
        advice = "Predictions stand, but their intervals assume normal errors."
    tips: Iterable[Tip] = case.remedies.log_target() if skew >= _LEAST_SKEW else []
    if model.estimator.kind.is_ols and abs(skew) < _SYMMETRIC:
        tips = [HUBER]
    message = f"The errors are {kind} (skew {skew:.2f}, kurtosis {excess + 3:.1f})."
    finding = Draft("non_normal_residuals", severity(assumes_normal), message, advice, tips=tips)
    return Verdict((finding,), (row,))
