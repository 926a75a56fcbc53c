"""Changing spread: Koenker's form of the Breusch-Pagan test."""

from regress_cli.checks.auxiliary import SQUARED, Auxiliary, auxiliary
from regress_cli.checks.case import Case, Verdict, matters
from regress_cli.linalg import finite, ratio
from regress_cli.linalg.inference import chi2_p_value
from regress_cli.results.findings import Finding, severity
from regress_cli.results.records import Check

# The error variance's standard deviation across rows, over its mean.
_LEAST_SWING = 0.3


def check_spread(case: Case, aux: Auxiliary) -> Verdict:
    if case.model.response.weights or not case.model.settings.intercept:
        aux = auxiliary(case, weighted=False)  # this regression is always a plain one
    total = aux.total[SQUARED, SQUARED]
    explained = max(0.0, total - aux.left[SQUARED, SQUARED])
    statistic = ratio(aux.rows * explained, total)
    p_value = chi2_p_value(statistic, aux.rank) if aux.rank else None
    swing = float(max(0.0, explained - total * aux.rank / aux.rows) ** 0.5 / aux.level)
    changing = matters(p_value, swing, _LEAST_SWING)
    effect = f"variance ±{swing:.0%}"
    verdict = "changing" if changing else "steady" if p_value is not None else "cannot tell"
    check = Check("breusch_pagan", finite(statistic), p_value, swing, effect, verdict)
    if not changing:
        return Verdict((check,))
    advice = "Intervals are too wide for some rows and too narrow for others."
    if case.se == "classical":
        advice = (
            "Standard errors and p-values are off: add --se hc3, or --weights if you know them."
        )
    elif case.se:
        advice = f"The standard errors allow for it. {advice}"
    message = f"The errors' variance moves with the features, by about {swing:.0%} of its average."
    finding = Finding(
        "heteroscedasticity", severity(case.se == "classical"), message, advice + case.log_advice()
    )
    return Verdict((check,), finding)
