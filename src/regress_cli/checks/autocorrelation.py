"""Errors that follow each other: Durbin-Watson, and Breusch-Godfrey at one lag."""

import numpy as np

from regress_cli.checks.auxiliary import LAGGED, Residuals
from regress_cli.checks.subjects import Verdict, matters
from regress_cli.linalg.inference import chi2_p_value
from regress_cli.results.findings import Finding, severity
from regress_cli.results.records import Statistic

_LEAST_CORRELATION = 0.2


def check(case: Residuals) -> Verdict:
    aux, model = case.auxiliary, case.fits.model
    errors = case.fits.residuals[case.order] / case.fits.rms
    durbin_watson = float((np.diff(errors) ** 2).mean() * (len(errors) - 1) / len(errors))
    errors = errors - errors.mean()
    correlation = float(errors[1:] @ errors[:-1] / (errors @ errors))
    statistic = aux.rows * aux.gain([LAGGED])[0]
    p_value = chi2_p_value(statistic, 1)
    linked = matters(p_value, abs(correlation), _LEAST_CORRELATION)
    effect = f"lag-1 r {correlation:.2f}"
    verdict = "linked" if linked else "independent"
    statistics = (
        Statistic("durbin_watson", durbin_watson, None, correlation, effect, verdict),
        Statistic("breusch_godfrey", statistic, p_value, correlation, effect, verdict),
    )
    if not linked:
        return Verdict(statistics=statistics)
    time, allowed_for = model.provenance.time, model.se in ("hac", "cluster")
    lags = int(4 * (aux.rows / 100) ** (2 / 9))  # Newey and West's rule
    advice = ["The standard errors allow for it."] if allowed_for else []
    if model.se and not allowed_for:
        advice.append(
            f"Standard errors are off: use --hac {max(1, lags)} or --cluster COL, not --se."
        )
    if not time:
        advice.append("A random split flatters such data: split with --time COL or --group COL.")
    message = f"In {time or 'file'} order, each error correlates {correlation:.2f} with the last."
    matters_here = not allowed_for and bool(model.se or not time)
    finding = Finding("autocorrelation", severity(matters_here), message, " ".join(advice))
    return Verdict((finding,), statistics)
