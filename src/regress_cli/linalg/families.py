"""What a fit takes its errors to be like: a link, a variance and a deviance."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from regress_cli.linalg import Floats, Mask, ratio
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


def _logistic(values: Floats) -> Floats:
    return 1 / (1 + _exp(-values))


def _logit(shares: Floats) -> Floats:
    return np.log(shares / (1 - shares))


def _logistic_secant(point: float, steps: Floats) -> Floats:
    start = _logistic(np.array(point))
    secants = ratio(_logistic(point + steps) - start, steps)
    return np.where(abs(steps) < 1e-8, start * (1 - start), secants)


LINKS = {
    "identity": Link(np.asarray, np.asarray, lambda point, steps: 1.0, "{}", "{}"),
    "log": Link(np.log, _exp, _exp_secant, "log({})", "EXP({})"),
    "logit": Link(_logit, _logistic, _logistic_secant, "logit({})", "(1 / (1 + EXP(-{})))"),
}


class Terms(NamedTuple):
    """Of each row, at unit weight."""

    # Half its deviance, but for what the fit cannot change.
    loss: Floats
    # Minus the loss's derivative by the linear predictor, and its second derivative.
    score: Floats
    curvature: Floats


class Family(Record, frozen=True):
    link: str
    # Of the mean, at a dispersion of 1; and the mean's derivative by the linear predictor.
    variance: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    # Each row's, of (y, mean).
    deviance: Callable[[Floats, Floats], Floats]
    # Of (y, linear predictor).
    terms: Callable[[Floats, Floats], Terms]
    # Which targets it takes, and that in words.
    takes: Callable[[Floats], Mask]
    needs: str
    # A row of exposure e counts towards a rate as e to this power rows do.
    exposure_power: int = 0
    # Unless it is to be estimated.
    dispersion: float | None = None
    is_binary: bool = False
    # The range of the means that are worked with, so that no deviance or weight is infinite.
    means: tuple[float, float] = (1e-130, 1e130)

    def mean(self, linear: Floats) -> Floats:
        return LINKS[self.link].inverse(linear).clip(*self.means)

    def linear(self, mean: float) -> float:
        return float(LINKS[self.link].forward(np.clip(np.array(mean), *self.means)))

    def working(self, y: Floats, linear: Floats) -> tuple[Floats, Floats]:
        """The residuals and weights of the least-squares problem that stands in for a fit."""
        mean = self.mean(linear)
        slope = self.slope(mean)
        return (y - mean) / slope, slope * (slope / self.variance(mean))


def _gaussian_terms(y: Floats, linear: Floats) -> Terms:
    return Terms((y - linear) ** 2 / 2, y - linear, np.ones_like(linear))


def _poisson_deviance(y: Floats, mean: Floats) -> Floats:
    return 2 * (y * np.log(np.where(y > 0, y, 1) / mean) + (mean - y))


def _poisson_terms(y: Floats, linear: Floats) -> Terms:
    mean = _exp(linear)
    return Terms(mean - y * linear, y - mean, mean)


def _gamma_deviance(y: Floats, mean: Floats) -> Floats:
    return 2 * (y / mean - 1 - np.log(y / mean))


def _gamma_terms(y: Floats, linear: Floats) -> Terms:
    ratios = y * _exp(-linear)
    return Terms(ratios + linear, ratios - 1, ratios)


def _binomial_variance(mean: Floats) -> Floats:
    return mean * (1 - mean)


def _binomial_deviance(y: Floats, mean: Floats) -> Floats:
    """y may be a share, as when it is some rows' mean."""
    return _poisson_deviance(y, mean) + _poisson_deviance(1 - y, 1 - mean)


def _binomial_terms(y: Floats, linear: Floats) -> Terms:
    """In terms of the less likely outcome, which keeps its digits however unlikely it is."""
    odds, is_event = np.exp(-abs(linear)), linear > 0
    lesser, misses = odds / (1 + odds), y - is_event
    score = misses + np.where(is_event, lesser, -lesser)
    return Terms(np.log1p(odds) - misses * linear, score, lesser / (1 + odds))


FAMILIES = {
    "gaussian": Family(
        "identity",
        np.ones_like,
        np.ones_like,
        lambda y, mean: (y - mean) ** 2,
        _gaussian_terms,
        np.isfinite,
        "a number",
        means=(-np.inf, np.inf),
    ),
    "poisson": Family(
        "log",
        np.asarray,
        np.asarray,
        _poisson_deviance,
        _poisson_terms,
        lambda y: y >= 0,
        "0 or more",
        exposure_power=1,
    ),
    "gamma": Family(
        "log", np.square, np.asarray, _gamma_deviance, _gamma_terms, lambda y: y > 0, "above 0"
    ),
    "binomial": Family(
        "logit",
        _binomial_variance,
        _binomial_variance,
        _binomial_deviance,
        _binomial_terms,
        lambda y: (y == 0) | (y == 1),
        "0 or 1, or one of two labels",
        dispersion=1.0,
        is_binary=True,
        means=(2.0**-52, 1 - 2.0**-52),
    ),
}


class Null(Record, frozen=True):
    """Some rows' best constant rate, and their deviance from it. It merges as a variance does."""

    family: str
    weight: float
    rate: float
    deviance: float

    @classmethod
    def of(cls, name: str, y: Floats, weights: Floats, offset: Floats | None) -> "Null":
        if offset is not None:
            exposure = np.exp(offset)
            y, weights = y / exposure, weights * exposure ** FAMILIES[name].exposure_power
        rate = float(y[0] + weights @ (y - y[0]) / weights.sum())  # exact for a constant
        return cls(name, float(weights.sum()), rate, _deviance(name, y, weights, rate))

    def __add__(self, other: "Null") -> "Null":
        weight = self.weight + other.weight
        rate = self.rate + (other.rate - self.rate) * other.weight / weight
        return Null(self.family, weight, rate, self.deviance_from(rate) + other.deviance_from(rate))

    def deviance_from(self, rate: float) -> float:
        own, weight = np.array([self.rate]), np.array([self.weight])
        return self.deviance + _deviance(self.family, own, weight, rate)


def _deviance(name: str, y: Floats, weights: Floats, rate: float) -> float:
    family = FAMILIES[name]
    if (y == rate).all():
        return 0.0
    return float(weights @ family.deviance(y, np.clip(np.array(rate), *family.means)))
