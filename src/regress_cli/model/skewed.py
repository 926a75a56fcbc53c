"""Prediction intervals for counts and costs, whose errors are skewed and grow with the mean."""

import math
from typing import Annotated

import numpy as np
from msgspec import Meta

from regress_cli.linalg import Floats
from regress_cli.linalg.families import FAMILIES, LINKS
from regress_cli.linalg.inference import t_quantile
from regress_cli.model.quantiles import Quantiles, rank
from regress_cli.record import Stored


class Band(Stored, frozen=True):
    """Pearson residuals of the training rows with similar predictions."""

    # How far each was above its prediction, and how far below.
    above: Quantiles
    below: Quantiles
    zeros: Annotated[float, Meta(ge=0, le=1)]


class Skewed(Stored, frozen=True):
    """An interval leaves out as many rows above it as below."""

    bands: tuple[Band, ...]
    # Of the linear predictor, with its offset.
    edges: tuple[float, ...]
    # Whether the target was always a whole number.
    is_whole: bool

    @property
    def is_sound(self) -> bool:
        sides = (side for band in self.bands for side in (band.above, band.below))
        return len(self.bands) == len(self.edges) + 1 and all(each.is_sound for each in sides)

    def reaches(self, level: float) -> bool:
        return all(rank(band.above.rows, (1 + level) / 2) <= band.above.rows for band in self.bands)

    def bounds(
        self, family: str, linear: Floats, weights: Floats, level: float, added: Floats | float
    ) -> list[Floats]:
        """`added` is the linear predictor's own variance."""
        side, mean = (1 + level) / 2, FAMILIES[family].mean(linear)
        figures = [(band.below.at(side), band.above.at(side), band.zeros) for band in self.bands]
        below, above, zeros = np.array(figures)[np.searchsorted(self.edges, linear)].T
        scale = np.sqrt(FAMILIES[family].variance(mean) / weights)
        doubt = t_quantile(level, math.inf) * np.sqrt(added)
        lower = mean - np.hypot(below.clip(0) * scale, mean * np.expm1(-doubt))
        upper = mean + np.hypot(above.clip(0) * scale, mean * np.expm1(doubt))
        lower = lower.clip(0) * (zeros <= 1 - side)
        if self.is_whole:
            lower, upper = (
                np.minimum(lower.round(), mean // 1),
                np.maximum(upper.round(), mean // 1 + 1),
            )
        has_exposure = linear > -np.inf
        beyond = np.maximum(LINKS[FAMILIES[family].link].inverse(linear) / mean, 1)
        return [lower * has_exposure, upper * has_exposure * beyond]
