"""What a fit takes its errors to be like: a link, a deviance and a working response."""

from collections.abc import Callable

import numpy as np

from regress_cli.linalg import Floats, ratio
from regress_cli.record import Record


class Link(Record, frozen=True):
    """Between a target's own units and the scale on which a model is linear."""

    forward: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    # The inverse's mean slope over a step from a point.
    secant: Callable[[float, Floats], Floats | float]
    # A quantity on that scale in a report, and the inverse in SQL.
    label: str
    sql: str


def _exp(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.exp(values)


def _exp_secant(point: float, steps: Floats) -> Floats:
    return np.exp(point) * np.where(steps == 0, 1.0, ratio(np.expm1(steps), steps))


LINKS = {
    "identity": Link(np.asarray, np.asarray, lambda point, steps: 1.0, "{}", "{}"),
    "log": Link(np.log, _exp, _exp_secant, "log({})", "EXP({})"),
}


class Working(Record, frozen=True):
    """Some rows' deviance, and the least-squares problem that stands in for it nearby."""

    deviance: float
    weights: Floats
    # The working response, less the current linear predictor.
    residuals: Floats
    # Of each row's deviance. They are the weights, unless those overstate it.
    curvatures: Floats
    # From a family that estimates its scale as it goes: the errors, whose MAD that is.
    sizes: Floats | None = None


class Family(Record, frozen=True):
    link: str
    # Of (y, linear predictor, the rows' prior weights, the scale of an error at unit weight).
    working: Callable[[Floats, Floats, Floats, float], Working]


def _gaussian(y: Floats, linear: Floats, prior: Floats, scale: float) -> Working:
    residuals = y - linear
    return Working(prior @ residuals**2, prior, residuals, prior)


def _huber(y: Floats, linear: Floats, prior: Floats, scale: float) -> Working:
    """Squared error up to 1.345 scales, and absolute error beyond, as in MASS::rlm."""
    residuals, limit = y - linear, 1.345 * scale
    sizes = abs(residuals) * np.sqrt(prior)
    clipped = np.minimum(sizes, limit)
    deviance = 2 * (clipped @ sizes) - clipped @ clipped
    weights = prior * (limit / np.maximum(sizes, limit))
    return Working(deviance, weights, residuals, prior * (sizes <= limit), sizes)


FAMILIES = {"gaussian": Family("identity", _gaussian), "huber": Family("identity", _huber)}
