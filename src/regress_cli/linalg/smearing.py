"""Duan's factor for a fit to log(y): the mean of exp(residual), but for any wild row.

One slip of the decimal point can multiply that mean, and with it every prediction. So a row is left
out if it is an outlier after Bonferroni's correction, and alone moves the factor by over 15%.
"""

import numpy as np

from regress_cli.linalg import Floats, Ints, ratio
from regress_cli.linalg.inference import t_p_values
from regress_cli.record import Record

_MOST_MOVE, _LEVEL = 1.15, 0.05
_MOST_SUSPECTS = 8
# Only a row with this share of the sum can move the mean that far.
_LEAST_SHARE = 1 - 1 / _MOST_MOVE


class Ratios(Record, frozen=True):
    """Sums over some rows. Each array's last axis is the fits, which may be several."""

    rows: int
    # Over all but the suspects, of w times: 1, the residual, its square, and its exp.
    sums: Floats
    # Of the rows with the largest ratios, if any is large: their residuals, weights and places.
    residuals: Floats
    weights: Floats
    places: Ints

    @classmethod
    def of(cls, residuals: Floats, weights: Floats, places: Ints) -> "Ratios":
        """`residuals` has a column for each fit."""
        with np.errstate(over="ignore"):
            ratios = np.exp(residuals)
        total, own = weights @ ratios, residuals
        suspects = np.empty((0, residuals.shape[1]), np.intp)
        if (ratios.max(axis=0) * weights.max() >= _LEAST_SHARE * total).any():
            suspects = np.argsort(-ratios * weights[:, None], axis=0)[:_MOST_SUSPECTS]
            own = residuals.copy()
            np.put_along_axis(own, suspects, 0, axis=0)
            np.put_along_axis(ratios, suspects, 0, axis=0)
            total = weights @ ratios
        weight = weights.sum() - weights[suspects].sum(axis=0)
        sums = np.array([weight, weights @ own, weights @ own**2, total])
        theirs = np.take_along_axis(residuals, suspects, axis=0)
        return cls(len(weights), sums, theirs, weights[suspects], places[suspects])

    def __add__(self, other: "Ratios") -> "Ratios":
        return Ratios(
            self.rows + other.rows,
            self.sums + other.sums,
            np.vstack([self.residuals, other.residuals]),
            np.vstack([self.weights, other.weights]),
            np.vstack([self.places, other.places]),
        )

    def factors(self) -> tuple[Floats, Ints]:
        """Each fit's factor, and the places of the rows that any of them leaves out."""
        with np.errstate(over="ignore", invalid="ignore"):
            order = np.argsort(self.weights * np.exp(self.residuals), axis=0)
            r, w, places = (
                np.take_along_axis(each, order, axis=0)
                for each in (self.residuals, self.weights, self.places)
            )
            # Row i of these has the sums with the i mildest suspects put back.
            own = np.stack([w, w * r, w * r**2, w * np.exp(r)], axis=1)
            weight, total, squares, exps = np.cumsum([self.sums, *own], axis=0).swapaxes(0, 1)
            factors, mean = ratio(exps, weight), ratio(total, weight)
            variance = ratio((squares - total * mean).clip(0), self.rows - 2)
            t = ratio((r - mean[:-1]) * np.sqrt(w), np.sqrt(variance[:-1]))
        is_wild = (factors[1:] > _MOST_MOVE * factors[:-1]) & (t > 0)
        if is_wild.any():
            is_wild &= self.rows * t_p_values(t, self.rows - 2) < _LEVEL
        is_wild[: -min(_MOST_SUSPECTS, max(1, self.rows // 4))] = False
        left_out = np.logical_and.accumulate(is_wild[::-1], axis=0)[::-1]  # from the wildest down
        kept = len(r) - left_out.sum(axis=0)
        return factors[kept, np.arange(len(kept))], np.unique(places[left_out])
