"""Sums of losses that add across chunks, and the scores that follow from them."""

from collections.abc import Iterable, Mapping
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from regress_cli.linalg import Floats, Ints, finite
from regress_cli.record import Record
from regress_cli.results.records import Metrics
from regress_cli.spec.metrics import MEASURES, METRICS, SETS, Loss, Metric, squared_error

LOSSES = tuple(dict.fromkeys(metric.loss for metric in METRICS.values()))


class Miss(NamedTuple):
    """One row's weighted squared error."""

    loss: float = 0.0
    weight: float = 0.0
    place: int = 0


class Tally(Record, frozen=True):
    """Weighted sums over some rows. `spread` is the target's, about its `mean`."""

    rows: int
    weight: float
    mean: float
    spread: float
    # With several fits side by side, each loss has an item for each.
    losses: Mapping[Loss, Any]
    # Rows inside their prediction interval.
    covered: int | None = None
    worst: Miss = Miss()

    @classmethod
    def of(
        cls, actual: Floats, predicted: Floats, weights: Floats, losses: Iterable[Loss] = LOSSES
    ) -> "Tally":
        weight = float(weights.sum())
        shifted = actual - actual[0]  # so that a constant target has no spread at all
        offset = float(weights @ shifted) / weight
        spread = float(weights @ (shifted - offset) ** 2)
        with np.errstate(over="ignore", invalid="ignore"):  # a wild fit may score infinity
            sums = {loss: loss(actual, predicted.T) @ weights for loss in losses}
        return cls(len(actual), weight, float(actual[0]) + offset, spread, sums)

    def __add__(self, other: "Tally") -> "Tally":
        weight, gap = self.weight + other.weight, other.mean - self.mean
        return Tally(
            rows=self.rows + other.rows,
            weight=weight,
            mean=self.mean + gap * other.weight / weight,
            spread=self.spread + other.spread + gap**2 * self.weight * other.weight / weight,
            losses={loss: total + other.losses[loss] for loss, total in self.losses.items()},
            covered=None if self.covered is None else self.covered + (other.covered or 0),
            worst=max(self.worst, other.worst),
        )

    def with_worst(self, errors: Floats, weights: Floats, places: Ints) -> "Tally":
        with np.errstate(over="ignore"):
            losses = weights * errors**2
        row = int(losses.argmax())
        return self.replace(worst=Miss(float(losses[row]), float(weights[row]), int(places[row])))

    def without_worst(self) -> "Tally":
        """For its squared error alone. The only row stays."""
        if self.rows == 1:
            return self
        losses = {squared_error: max(0.0, float(self.losses[squared_error]) - self.worst.loss)}
        return self.replace(
            rows=self.rows - 1, weight=self.weight - self.worst.weight, losses=losses
        )

    def of_fit(self, index: int) -> "Tally":
        return self.replace(losses={loss: sums[index] for loss, sums in self.losses.items()})

    def score(self, metric: Metric) -> float:
        total = float(self.losses[metric.loss])
        if metric.explained:
            return 1 - total / self.spread if self.spread > 0 else np.nan
        return (total / self.weight) ** metric.power

    def metrics(self) -> Metrics:
        if not self.rows:
            return {**dict.fromkeys(MEASURES), "rows": 0}
        scores = {name: self.score(metric) for name, metric in METRICS.items()}
        known = {
            name: score if score == np.inf else finite(score) for name, score in scores.items()
        }
        coverage = None if self.covered is None else self.covered / self.rows
        return {"rows": self.rows, **known, "coverage": coverage}


NO_ROWS = Tally(0, 0.0, 0.0, 0.0, {})


def pooled(tallies: Iterable[Tally]) -> Tally:
    some = [each for each in tallies if each.rows]
    return reduce(add, some) if some else NO_ROWS


def metrics_of(tallies: Mapping[str, Tally]) -> dict[str, Metrics]:
    return {name: tallies[name].metrics() for name in SETS if name in tallies}
