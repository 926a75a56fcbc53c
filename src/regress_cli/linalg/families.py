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
    """The least-squares problem that stands in for a family's, near the current fit."""

    weights: Floats
    # The working response, less the current linear predictor.
    residuals: Floats
    # Of each row's deviance. They are the weights, unless those overstate it.
    curvatures: Floats


class Family:
    """Gaussian. `prior` is the rows' own weights, and `scale` that of an error at unit weight."""

    link = "identity"
    # Whether the scale is estimated along with the fit, as the MAD of the residuals.
    has_scale = False

    def deviance(self, y: Floats, linear: Floats, prior: Floats, scale: float) -> float:
        return float(prior @ (y - linear) ** 2)

    def working(self, y: Floats, linear: Floats, prior: Floats, scale: float) -> Working:
        return Working(prior, y - linear, prior)


class Huber(Family):
    """Squared error up to 1.345 scales, and absolute error beyond, as in MASS::rlm."""

    has_scale = True
    threshold = 1.345

    def deviance(self, y: Floats, linear: Floats, prior: Floats, scale: float) -> float:
        sizes = abs(y - linear) * np.sqrt(prior)
        clipped = np.minimum(sizes, self.threshold * scale)
        return float(2 * clipped @ sizes - clipped @ clipped)

    def working(self, y: Floats, linear: Floats, prior: Floats, scale: float) -> Working:
        residuals, limit = y - linear, self.threshold * scale
        sizes = abs(residuals) * np.sqrt(prior)
        weights = prior * limit / np.maximum(sizes, limit)
        return Working(weights, residuals, prior * (sizes <= limit))


FAMILIES = {"gaussian": Family(), "huber": Huber()}
