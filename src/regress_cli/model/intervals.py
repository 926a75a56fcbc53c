"""How far a prediction may be off."""

import math
from functools import cached_property

import numpy as np

from regress_cli.design.batch import Values
from regress_cli.design.design import Design
from regress_cli.design.levels import UNSEEN
from regress_cli.linalg import Floats, upper_factor
from regress_cli.linalg.inference import t_quantile
from regress_cli.linalg.solution import Solution, scattered
from regress_cli.model.predictor import Predictor
from regress_cli.model.quantiles import Count, Quantiles, rank
from regress_cli.model.skewed import Skewed
from regress_cli.record import Stored


class Analytic(Stored, frozen=True):
    """OLS, as R's predict.lm."""

    # An upper-triangular root of the covariance of the level and these columns' slopes, by rows.
    triangle: Floats
    columns: tuple[int, ...]
    sigma: float
    df: Count
    # Fewer, with clustered errors. A new row's own error is still estimated from all the rows.
    df_of_mean: Count
    # For each sparse column: the variance that its rows have beyond the root's, and any row that
    # it has in the root. Without those rows, the variances are only good enough for predictions.
    of_levels: Floats | None = None
    level_rows: Floats | None = None

    @classmethod
    def of(cls, root: Floats, sigma: float, df: int, df_of_mean: int, dense: int) -> "Analytic":
        """`root` has a row for the level, for each of the `dense` columns, and for any others."""
        columns = np.flatnonzero(root[1 : dense + 1].any(axis=1))
        rows, others = root[np.append(0, columns + 1)], root[dense + 1 :]
        if len(others):
            turn = np.linalg.qr(rows[::-1].T, "complete").Q[:, ::-1]
            rows, others = rows @ turn, others @ turn
        elif np.tril(rows, -1).any() or rows.shape[0] != rows.shape[1]:
            rows = upper_factor(rows[::-1].T).T[::-1, ::-1]
        padding = ((0, 0), (len(rows) - rows.shape[1], 0))
        triangle = np.pad(rows, padding)[_upper(len(rows))]
        level_rows = np.pad(others, padding).ravel() if len(others) else None
        return cls(triangle, tuple(columns.tolist()), sigma, df, df_of_mean, None, level_rows)

    @property
    def is_exact(self) -> bool:
        return self.of_levels is None or self.level_rows is not None

    @cached_property
    def root(self) -> Floats:
        size = len(self.columns) + 1
        root = np.zeros((size, size))
        root[_upper(size)] = self.triangle
        return root

    def fits(self, design: Design) -> bool:
        size, levels = len(self.columns) + 1, design.width - design.dense_width
        return (
            all(0 <= column < design.dense_width for column in self.columns)
            and len(self.triangle) == size * (size + 1) // 2
            and levels == (0 if self.of_levels is None else len(self.of_levels))
            and (self.level_rows is None or len(self.level_rows) == levels * size)
        )

    def variances(self, predictor: Predictor, values: Values) -> Floats:
        """Of the mean. The root's columns are applied just as fits are."""
        design, variances = predictor.design, np.full(len(values), self.triangle[0] ** 2)
        if self.is_exact:
            slopes = scattered(self.root[1:], np.array(self.columns, np.intp), design.width)
            if self.level_rows is not None:
                slopes[design.dense_width :] = self.level_rows.reshape(-1, len(self.root))
            rule = design.rule(Solution(predictor.solution.centre, self.root[0], slopes))
            for rows, some in values.runs(design.dense_width + 1):
                spread = rule(some)
                variances[rows] = np.einsum("ij,ij->i", spread, spread)
        if self.of_levels is not None and len(values):
            variances += design.layout().look_up(design.entries(values), self.of_levels)
        return variances


class Spread(Stored, frozen=True):
    """The size of the errors at some predictions, against their size at large."""

    knots: Floats
    scales: Floats

    def at(self, linear: Floats) -> Floats:
        """Straight between the knots. Beyond them it goes on rising, if it was."""
        knots, scales = self.knots, self.scales
        middle = len(knots) // 2
        before = max(0, scales[0] - scales[middle]) / (knots[middle] - knots[0])
        after = max(0, scales[-1] - scales[middle - 1]) / (knots[-1] - knots[middle - 1])
        beyond = before * (knots[0] - linear).clip(0) + after * (linear - knots[-1]).clip(0)
        return np.interp(linear, knots, scales) + beyond


class Conformal(Stored, frozen=True):
    """Quantiles of the training rows' errors, in bands of the prediction, over their `spread`."""

    bands: tuple[Quantiles, ...]
    edges: tuple[float, ...] = ()
    # None if it is steady.
    spread: Spread | None = None

    def scales(self, linear: Floats) -> Floats:
        return self.spread.at(linear) if self.spread else np.ones(len(linear))

    def margins(self, linear: Floats, level: float) -> Floats:
        """For rows of unit weight."""
        quantiles = np.array([band.at(level) for band in self.bands])
        return quantiles[np.searchsorted(self.edges, linear)] * self.scales(linear)

    @property
    def is_sound(self) -> bool:
        knots, scales = (self.spread.knots, self.spread.scales) if self.spread else ([0, 1], [1, 1])
        has_curve = len(knots) == len(scales) > 1 and min(np.diff(knots)) > 0
        has_bands = len(self.bands) == len(self.edges) + 1
        return has_curve and has_bands and all(band.is_sound for band in self.bands)


class Unknowns(Stored, frozen=True):
    """What a prediction loses to a filled gap, or to a label that training never saw."""

    # For each input, the variance of what it adds to the linear predictor.
    variances: Floats
    # Of a complete row's error.
    variance: float
    # The errors of training rows with gaps, over the deviations that those imply, if enough had.
    filled: Quantiles | None = None

    def added(self, design: Design, values: Values) -> Floats:
        """To each row's variance."""
        of_input, added = (
            dict(zip(design.input_named, self.variances, strict=True)),
            np.zeros(len(values)),
        )
        if values.filled is not None:
            rows = {number.column: row for number, row in values.positions.items()}
            added += np.array([of_input[name] for name in rows]) @ values.filled[[*rows.values()]]
        for labels, codes in values.codes.items():
            added += of_input[labels.column] * (codes == UNSEEN)
        return added


class Intervals(Stored, frozen=True):
    """OLS has the first, and the second too if its spread changes. Other Gaussian fits have the
    second. A family's are `skewed`, and its analytic ones are of the mean alone."""

    analytic: Analytic | None = None
    conformal: Conformal | None = None
    unknowns: Unknowns | None = None
    # The least value that the target can take.
    floor: float | None = None
    skewed: Skewed | None = None
    is_gaussian: bool = True

    def reaches(self, level: float) -> bool:
        if not self.is_gaussian:
            return bool(self.skewed and self.skewed.reaches(level))
        return bool(self.analytic) or rank(self._rows, level) <= self._rows

    def serves(self, level: float, kind: str) -> bool:
        if kind == "prediction":
            return self.reaches(level)
        is_exact = self.analytic is not None and self.analytic.is_exact
        return is_exact and (self.is_gaussian or kind == "mean")

    def bounds(
        self,
        predictor: Predictor,
        values: Values,
        linear: Floats,
        weights: Floats,
        level: float,
        kind: str = "prediction",
    ) -> list[Floats]:
        """Smearing corrects a mean. The ends of a prediction interval are quantiles."""
        if self.skewed and kind == "prediction":
            added = self.unknowns.added(predictor.design, values) if self.unknowns else 0.0
            if self.analytic:  # an infinite coefficient has a variance to match
                added = added + self.analytic.variances(predictor, values).clip(max=1)
            return self.skewed.bounds(predictor.response.family, linear, weights, level, added)
        margins = self._margins(predictor, values, linear, weights, level, kind)
        if self.unknowns and kind == "prediction":
            margins = self._widened(margins, predictor.design, values, linear, weights, level)
        in_units = predictor.in_units if kind == "mean" else predictor.link.inverse
        lower, upper = in_units(linear - margins), in_units(linear + margins)
        if self.floor is None or kind == "classical":
            return [lower, upper]
        # A prediction below the floor is raised to it, or its interval could have no width.
        shortfall = np.maximum(self.floor - in_units(linear), 0)
        return [np.maximum(lower, self.floor), upper + shortfall]

    def _margins(
        self,
        predictor: Predictor,
        values: Values,
        linear: Floats,
        weights: Floats,
        level: float,
        kind: str,
    ) -> Floats:
        analytic, conformal = self.analytic, self.conformal
        if not analytic:
            assert conformal
            return conformal.margins(linear, level) / np.sqrt(weights)
        variances = analytic.variances(predictor, values)
        if kind == "mean":
            return t_quantile(level, analytic.df_of_mean) * np.sqrt(variances)
        deviations = np.sqrt(variances + analytic.sigma**2 / weights)
        if kind == "classical" or not conformal or rank(self._rows, level) > self._rows:
            return t_quantile(level, analytic.df) * deviations
        return conformal.margins(linear, level) * deviations / analytic.sigma

    def _widened(
        self,
        margins: Floats,
        design: Design,
        values: Values,
        linear: Floats,
        weights: Floats,
        level: float,
    ) -> Floats:
        unknowns = self.unknowns
        assert unknowns
        if not (added := unknowns.added(design, values)).any():
            return margins
        wider = np.hypot(margins, t_quantile(level, math.inf) * np.sqrt(added))
        filled = unknowns.filled
        if values.filled is None or not filled or rank(filled.rows, level) > filled.rows:
            return wider
        scales = self.conformal.scales(linear) if self.conformal else 1.0
        own = filled.at(level) * np.sqrt(unknowns.variance * scales**2 / weights + added)
        return np.where(values.filled.any(axis=0), own, wider)

    @property
    def _rows(self) -> int:
        return sum(band.rows for band in self.conformal.bands) if self.conformal else 0

    def fit(self, design: Design) -> bool:
        analytic, conformal, unknowns = self.analytic, self.conformal, self.unknowns
        return (
            bool(analytic or conformal or self.skewed)
            and (not self.skewed or self.skewed.is_sound)
            and (not analytic or analytic.fits(design))
            and (not conformal or conformal.is_sound)
            and (not unknowns or len(unknowns.variances) == len(design.inputs))
            and (not unknowns or not unknowns.filled or unknowns.filled.is_sound)
        )


def _upper(size: int) -> Floats:
    return ~np.tri(size, k=-1, dtype=bool)
