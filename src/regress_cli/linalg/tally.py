"""Sums of errors that add across chunks, and the scores that follow from them."""

from dataclasses import dataclass

import numpy as np

from regress_cli.linalg import Floats, Mask
from regress_cli.results.records import Metrics


@dataclass(frozen=True)
class Tally:
    """Weighted sums over some rows. `spread` is the target's, about its `mean`."""

    rows: int = 0
    weight: float = 0.0
    mean: float = 0.0
    spread: float = 0.0
    absolute: float = 0.0
    squared: float = 0.0
    covered: int | None = None

    def __add__(self, other: "Tally") -> "Tally":
        if not self.rows or not other.rows:
            return self if self.rows else other
        weight, gap = self.weight + other.weight, other.mean - self.mean
        both_covered = self.covered is not None and other.covered is not None
        return Tally(
            rows=self.rows + other.rows,
            weight=weight,
            mean=self.mean + gap * other.weight / weight,
            spread=self.spread + other.spread + gap**2 * self.weight * other.weight / weight,
            absolute=self.absolute + other.absolute,
            squared=self.squared + other.squared,
            covered=(self.covered or 0) + (other.covered or 0) if both_covered else None,
        )

    def metrics(self) -> Metrics:
        mse = self.squared / self.weight
        return Metrics(
            rows=self.rows,
            mae=self.absolute / self.weight,
            mse=mse,
            rmse=mse**0.5,
            r2=1 - self.squared / self.spread if self.spread > 0 else None,
            coverage=None if self.covered is None else self.covered / self.rows,
        )


def tally(
    actual: Floats, predicted: Floats | float, weights: Floats | None, inside: Mask | None = None
) -> Tally:
    if not len(actual):
        return Tally()
    weights = np.ones(len(actual)) if weights is None else weights
    errors, weight = actual - predicted, float(weights.sum())
    shifted = actual - actual[0]  # so that a constant target has no spread at all
    offset = float(weights @ shifted) / weight
    return Tally(
        rows=len(actual),
        weight=weight,
        mean=float(actual[0]) + offset,
        spread=float(weights @ (shifted - offset) ** 2),
        absolute=float(weights @ abs(errors)),
        squared=float(weights @ errors**2),
        covered=None if inside is None else int(inside.sum()),
    )
