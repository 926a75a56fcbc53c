"""Changing spread: Koenker's form of the Breusch-Pagan test, and White's squares beside it."""

from itertools import chain

from regress_cli.checks.auxiliary import FIT_SQUARED, SQUARED, Auxiliary, Residuals, auxiliary
from regress_cli.checks.subjects import Verdict, matters
from regress_cli.errors import Tip
from regress_cli.linalg import finite, ratio
from regress_cli.linalg.families import FAMILIES
from regress_cli.linalg.inference import chi2_p_value
from regress_cli.results.findings import Draft, severity
from regress_cli.results.records import Statistic

# The error variance's standard deviation across rows, over its mean.
_LEAST_SWING = 0.3
# A square's test is too eager on few rows, where its largest value can match one large error.
_FEWEST_FOR_SQUARES, _CAUTION = 100, 10


def applies(case: Residuals) -> bool:
    """A yes or no has no spread but what its chance gives it, and separated rows have none."""
    model = case.fits.model
    design = model.design
    is_separated = any(each.separated and each not in design.absorbed for each in design.labels)
    return not FAMILIES[model.response.family].is_binary and not is_separated


def check(case: Residuals) -> Verdict:
    aux, model = case.auxiliary, case.fits.model
    if model.response.weights or not model.design.intercept or not model.response.is_gaussian:
        aux = auxiliary(case.fits, case.order, weighted=False)  # this one is always plain
    total, left = aux.total[SQUARED, SQUARED], aux.left[SQUARED, SQUARED]
    rows = [_test("breusch_pagan", aux, max(0.0, total - left), aux.rank, 1)]
    if aux.rows >= _FEWEST_FOR_SQUARES:
        squares = [index for index, (a, b) in enumerate(aux.quadratics) if a == b]
        gains = [aux.gain([column], of=SQUARED) for column in (FIT_SQUARED, *squares)]
        gain, rank = max(gains)
        rows.append(_test("white", aux, gain * left, rank, _CAUTION * len(gains)))
    swings = [row.effect_size or 0.0 for row in rows if row.verdict == "changing"]
    if not swings:
        return Verdict(statistics=tuple(rows))

    advice, tips = "", []
    if model.se == "classical":
        can_scale = len(case.fits.leverage) and case.fits.leverage.max() < 0.99
        se = "hc3" if can_scale else "hc1"
        advice = "Standard errors and p-values are off."
        tips = [Tip(f"Use --se {se}, which allows for it.", {"se": se})]
    elif model.se:
        advice = "The standard errors allow for it."
    what = "errors' variance" if model.response.is_gaussian else "dispersion"
    message = f"The {what} moves with the features, by about {max(swings):.0%} of its average."
    matter = severity(model.se == "classical")
    all_tips = chain(tips, case.remedies.log_target())
    draft = Draft("heteroscedasticity", matter, message, advice, tips=all_tips)
    return Verdict((draft,), tuple(rows))


def _test(name: str, aux: Auxiliary, explained: float, rank: int, tried: int) -> Statistic:
    """`explained` is of the squared residuals' sum of squares. It was the best of `tried`."""
    total = aux.total[SQUARED, SQUARED]
    statistic = ratio(aux.rows * explained, total)
    p_value = chi2_p_value(statistic, rank) if rank else None
    p_value = None if p_value is None else min(1.0, tried * p_value)
    swing = float(max(0.0, explained - total * rank / aux.rows) ** 0.5 / aux.level)
    verdict = "changing" if matters(p_value, swing, _LEAST_SWING) else "steady"
    verdict = "cannot tell" if p_value is None else verdict
    return Statistic(name, finite(statistic), p_value, swing, f"variance ±{swing:.0%}", verdict)
