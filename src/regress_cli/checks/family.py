"""Whether a Gaussian fit of a count, a cost or a yes or no would do better in another family."""

import numpy as np

from regress_cli.checks.auxiliary import Residuals
from regress_cli.checks.normality import moments
from regress_cli.checks.remedies import Remedies
from regress_cli.design.batch import Batch
from regress_cli.errors import Tip
from regress_cli.estimators.fitting import Fitted
from regress_cli.estimators.tally import ERRORS, Losses, Tally, pooled
from regress_cli.linalg import ratio
from regress_cli.linalg.families import FAMILIES
from regress_cli.model.predictor import Predictor
from regress_cli.results.findings import Draft, severity
from regress_cli.spec.metrics import METRICS
from regress_cli.table.scan import Scan, each
from regress_cli.table.split import Rows
from regress_cli.wording import brief

_COMPARED = METRICS["deviance"], METRICS["rmse"]
_LEAST_SKEW = 1.0
# Of the deviance: a gain that is worth a note, one worth a warning, and one worth a worse RMSE.
_LEAST_GAIN, _LARGE_GAIN, _GREAT_GAIN = 0.005, 0.05, 0.25
# A rise in the RMSE, which the user's own model minimises, that does not count.
_TOLERATED = 0.02
# A prediction outside the family's range is taken to be this far in, as a share of the mean,
# or at the least target if that is further.
_FLOOR = 0.01
_KINDS = {"binomial": "is 0 or 1", "poisson": "is a count", "gamma": "is positive and skewed"}


def applies(case: Residuals) -> bool:
    model = case.fits.model
    kind = model.estimator.kind
    return kind.squared_error and not kind.learns_terms and not model.response.is_transformed


def check(case: Residuals) -> Draft | None:
    remedies, design, response = case.remedies, case.fits.model.design, case.fits.model.response
    if not (families := _candidates(case)):
        return None
    if not (ours := remedies.cross_validated(design, 1, response)):
        return None
    for family in families:
        if not (theirs := remedies.cross_validated(design, 1, response.replace(family=family))):
            continue
        before, after = (_errors(remedies, fitted, family) for fitted in (ours, theirs))
        deviance, rmse = (ratio(after.score(each), before.score(each)) for each in _COMPARED)
        if 1 - deviance > (_LEAST_GAIN if rmse <= 1 + _TOLERATED else _GREAT_GAIN):
            return _finding(case, family, 1 - deviance, 1 - rmse)
    return None


def _candidates(case: Residuals) -> list[str]:
    extent = case.fits.table.profiles[case.fits.model.response.target].evidence.extent
    if extent.whole and (extent.low, extent.high) == (0, 1):
        return ["binomial"]
    is_skewed = (moments(case.fits.actual).skew or 0) >= _LEAST_SKEW
    if extent.low < 0 or not (is_skewed or (extent.whole and extent.low == 0)):
        return []
    if extent.low == 0:
        return ["poisson"]
    # Small whole numbers are counts, and large ones prices.
    return ["poisson", "gamma"] if extent.whole and extent.low == 1 else ["gamma"]


def _errors(remedies: Remedies, fitted: Fitted, family: str) -> Tally:
    """Out of fold, by the family's deviance."""
    mean, least = fitted.whole.baseline.mean, fitted.whole.training.low[-1]
    low = max(_FLOOR * mean, least)
    high = 1 - _FLOOR * (1 - mean) if FAMILIES[family].is_binary else np.inf

    def scoring(predictor: Predictor, rows: Rows) -> Scan[Tally]:
        losses = Losses(ERRORS | {"deviance"}, family, None, rows.count)

        def per_batch(batch: Batch) -> Tally:
            predicted = predictor.in_units(predictor.linear(batch)).clip(low, high)
            return Tally.of(losses, batch.actual, predicted, batch.weights)

        return predictor.design.scan(predictor.response, rows, per_batch)

    return pooled(remedies.table.reduce("Scoring", each(scoring(*fold) for fold in fitted.folds)))


def _finding(case: Residuals, family: str, gain: float, rmse_gain: float) -> Draft:
    target, fitted = case.fits.model.response.target, case.fits.fitted
    what = _KINDS[family]
    if not case.fits.table.profiles[target].evidence.extent.whole and family == "poisson":
        what = "is never negative, and skewed"
    message = f"{target} {what}, which a Gaussian fit does not allow for."
    outside = np.mean((fitted < 0) | ((fitted > 1) & FAMILIES[family].is_binary))
    if outside >= 0.005:
        message += f" It predicts an impossible value for {outside:.0%} of the rows."
    text = f"--family {family} lowers the cross-validated deviance by {brief(100 * gain, 2)}%"
    if is_costly := rmse_gain < -_TOLERATED:
        text += f". It suits small values better and large ones worse: RMSE rises {-rmse_gain:.0%}"
    elif rmse_gain >= 0.01:
        text += f", and the RMSE by {rmse_gain:.0%}"
    tips, matters = [Tip(f"{text}.", {"family": family}, ("solver",))], gain >= _LARGE_GAIN
    return Draft(
        "wrong_family", severity(matters and not is_costly), message, "", (target,), tips=tips
    )
