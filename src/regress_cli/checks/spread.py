"""Changing spread: Koenker's form of the Breusch-Pagan test."""

from regress_cli.checks.auxiliary import SQUARED, Residuals, auxiliary
from regress_cli.checks.subjects import Verdict, matters
from regress_cli.linalg import finite, ratio
from regress_cli.linalg.inference import chi2_p_value
from regress_cli.results.findings import Finding, severity
from regress_cli.results.records import Statistic

# The error variance's standard deviation across rows, over its mean.
_LEAST_SWING = 0.3


def check(case: Residuals) -> Verdict:
    aux, model = case.auxiliary, case.fits.model
    if model.response.weights or not model.design.intercept:
        aux = auxiliary(case.fits, case.order, weighted=False)  # this one is always plain
    total = aux.total[SQUARED, SQUARED]
    explained = max(0.0, total - aux.left[SQUARED, SQUARED])
    statistic = ratio(aux.rows * explained, total)
    p_value = chi2_p_value(statistic, aux.rank) if aux.rank else None
    swing = float(max(0.0, explained - total * aux.rank / aux.rows) ** 0.5 / aux.level)
    changing = matters(p_value, swing, _LEAST_SWING)
    effect = f"variance ±{swing:.0%}"
    verdict = "changing" if changing else "steady" if p_value is not None else "cannot tell"
    row = Statistic("breusch_pagan", finite(statistic), p_value, swing, effect, verdict)
    if not changing:
        return Verdict(statistics=(row,))
    advice = "Intervals are too wide for some rows and too narrow for others."
    if model.se == "classical":
        advice = (
            "Standard errors and p-values are off: add --se hc3, or --weights if you know them."
        )
    elif model.se:
        advice = f"The standard errors allow for it. {advice}"
    message = f"The errors' variance moves with the features, by about {swing:.0%} of its average."
    finding = Finding(
        "heteroscedasticity",
        severity(model.se == "classical"),
        message,
        advice + case.remedies.log_target,
    )
    return Verdict((finding,), (row,))
