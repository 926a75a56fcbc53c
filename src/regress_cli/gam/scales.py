"""A GAM's fit to its sample, on one scale: plain, log, or a family's."""

from collections.abc import Sequence

import numpy as np

from regress_cli.design.batch import Response
from regress_cli.design.terms import Product
from regress_cli.gam.held_out import held_out_fits
from regress_cli.gam.sample import Sample
from regress_cli.gam.wide import WideEffect
from regress_cli.linalg import Floats
from regress_cli.linalg.evidence import AdaptiveRidge
from regress_cli.linalg.families import FAMILIES, Null

# Of the squared errors, the largest share are pulled in: one row must not choose the scale.
_WILDEST = 0.002
# A row's weight in a family's fit is kept above this share of the average.
_LEAST_WEIGHT = 1e-3
# Of the deviance: a step that is worth less is the last.
_SETTLED, MOST_STEPS = 0.01, 8
# Of two scales' squared errors.
_CLOSE = 1.25


class Scale:
    """The ridge's target is the family's working one, less any wide terms' effects."""

    def __init__(
        self, response: Response, sample: Sample, ridge: AdaptiveRidge, wide: Sequence[Product]
    ) -> None:
        batch = self.batch = sample.batch.replace(response=response)
        self.response, self.folds, self.ridge = response, sample.folds, ridge
        self.offset = np.zeros(len(batch)) if batch.offset is None else batch.offset
        self.wide = [WideEffect(term, None, np.zeros(len(batch))) for term in wide]
        # What the ridge's weights were divided by.
        self.unit = float(batch.weights.mean())
        if response.is_gaussian:
            self.target = batch.y
            self.ridge = ridge.aimed_at(self.target, ridge.weights)
        else:
            rate = Null.of(response.family, batch.actual, batch.weights, batch.offset).rate
            # A rare event says little of its own row's mean.
            share = min(0.7, 2 * float(np.mean(batch.actual > 0)))
            start = share * batch.actual + (1 - share) * rate * np.exp(self.offset)
            self._linearise(response.link.forward(start) - self.offset)
            self.is_at_start, self.ridge.least_noise = True, 0.0  # the start has taken some of it

    @property
    def linear(self) -> Floats:
        """Without any offset."""
        linear = self.ridge.fitted() + self._of_wide
        if self.response.is_gaussian:
            return linear
        # The start follows each row's own target, so no trace of it may stay.
        return (
            np.minimum(linear, self.point.max()) if self.is_at_start else damped(self.point, linear)
        )

    def reweight(self) -> None:
        """One step towards a family's optimum, and towards the wide terms' effects."""
        fitted = self.ridge.fitted()
        if not self.response.is_gaussian:
            self._linearise(self.linear)
        for index, effect in enumerate(self.wide):
            left = self.target - fitted - self._of_wide + effect.fitted
            self.wide[index] = WideEffect.of(effect.term, self.batch, left, self.ridge.weights)
        self.ridge = self.ridge.aimed_at(self.target - self._of_wide, self.ridge.weights)
        self.ridge.solve()

    def settle(self) -> None:
        """Until a family's fit is near the point at which it was linearised."""
        family, batch = FAMILIES[self.response.family], self.batch
        for _ in range(0 if self.response.is_gaussian else MOST_STEPS):
            fit = self.ridge.fitted() + self._of_wide
            old, new = family.mean(self.point + self.offset), family.mean(fit + self.offset)
            moved, left = family.deviance(old, new), family.deviance(batch.actual, old)
            if batch.weights @ moved <= _SETTLED * (batch.weights @ left):
                return
            self.reweight()

    def errors(self) -> Floats:
        """Of some held-out rows: weighted, squared, and in the target's own units."""
        rows, fits = held_out_fits(self.ridge, self.folds)
        linear, smearing = fits + self._of_wide[rows] + self.offset[rows], 1.0
        if self.response.is_transformed:
            ratios = _tamed(np.exp(self.target - self.linear))
            smearing = np.average(ratios, weights=self.batch.weights)
        with np.errstate(over="ignore"):
            predicted = smearing * self.response.link.inverse(linear)
            squares = self.batch.weights[rows] * (predicted - self.batch.actual[rows]) ** 2
        return _tamed(squares)

    @property
    def _of_wide(self) -> Floats:
        return sum((effect.fitted for effect in self.wide), np.zeros(len(self.batch)))

    def _linearise(self, linear: Floats) -> None:
        family, batch = FAMILIES[self.response.family], self.batch
        residuals, weights = family.working(batch.actual, linear + self.offset)
        kept = np.maximum(weights, _LEAST_WEIGHT * weights.mean())
        self.target, weights = linear + residuals * (weights / kept), kept * batch.weights
        self.point, self.is_at_start, self.unit = linear, False, float(weights.mean())
        self.ridge = self.ridge.aimed_at(self.target - self._of_wide, weights / self.unit)
        # Counts vary at least as chance has it, however closely a few events could be fitted.
        are_counts = self.response.family == "poisson" and not (batch.actual % 1).any()
        least = family.dispersion or float(are_counts and not self.response.is_chosen)
        self.ridge.least_noise = least * float(batch.weights.mean()) / self.unit


def _tamed(values: Floats) -> Floats:
    return np.minimum(values, np.quantile(values, 1 - _WILDEST, method="lower"))


def damped(start: Floats, end: Floats) -> Floats:
    """Newton's step for a count of k times its mean is k - 1, where the optimum is log(k) away."""
    return start + np.sign(end - start) * np.log1p(abs(end - start))


def possible_responses(response: Response, sample: Sample) -> list[Response]:
    """The plain one first. A Poisson fit would bend to a row that is much of the total."""
    targets, least = sample.batch.actual, sample.least_target
    others = [{"family": "poisson"}] if least >= 0 and 4 * targets.max() < targets.sum() else []
    others += [{"transform": "log"}] if least > 0 else []
    return [response, *(response.replace(**each) for each in others if response.is_chosen)]


def best_of(scales: Sequence[Scale]) -> tuple[Scale, bool]:
    """And whether the first is close to it. That is the plain one, which is the easiest to read,
    so another must be clearly better."""
    if len(scales) == 1:
        return scales[0], True
    errors = np.array([scale.errors() for scale in scales])
    best = int(errors.mean(axis=1).argmin())
    gains = errors[0] - errors[best]
    doubt = max(gains.std() / np.sqrt(len(gains)), 0.01 * errors[0].mean())
    best = best if gains.mean() > doubt else 0
    return scales[best], bool(errors[0].mean() < _CLOSE * errors[best].mean())
