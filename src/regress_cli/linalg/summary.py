"""All that squared error needs to know about a set of rows, in a form that merges."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from regress_cli.linalg import Floats, Ints, Mask, upper_factor
from regress_cli.record import Record

# Below this much arithmetic, Householder QR is done before anything cleverer has started.
_SMALL_WORK = 2_000_000
# Cross-products square the condition number. A column that keeps this share of its variance
# after the others are taken out still has twelve digits.
_SAFE_PIVOT = 1e-4


# What is kept of the cross-product: its factor, itself, or only its diagonal.
Form = Literal["factor", "gram", "spread"]


class Summary(Record, frozen=True):
    """Rows of [X y]. `factor.T @ factor` is their weighted, centred cross-product.

    The factor is no higher than the rows, nor than a few times its width. Means are kept as
    `origin + offset`, where the origin is a row, so a timestamp's leading digits cost no accuracy.
    """

    rows: int
    weight: float
    log_weight: float
    origin: Floats
    offset: Floats
    low: Floats
    high: Floats
    factor: Floats
    # For a matrix too wide to factor. Then `factor` is one row, with only the columns' lengths.
    spread_only: bool = False
    # With that, the cross-product itself may be kept. It is exact enough under a penalty.
    gram: Floats | None = None

    @cached_property
    def mean(self) -> Floats:
        return self.origin + self.offset

    @property
    def varies(self) -> Mask:
        return self.low < self.high

    @cached_property
    def sd(self) -> Floats:
        """Population standard deviations, as StandardScaler takes them."""
        return np.sqrt(np.einsum("ij,ij->j", self.factor, self.factor) / self.weight)

    @property
    def dense(self) -> "Summary":
        """Without any sparse terms."""
        return self

    def products(self, coefficients: Floats) -> Floats:
        """The centred cross-product times one vector over [X y], or a column for each of many."""
        if self.gram is not None:
            return self.gram @ coefficients
        return self.factor.T @ (self.factor @ coefficients)

    def cross_product(self, centred: bool) -> Floats:
        gram = self.factor.T @ self.factor if self.gram is None else self.gram
        return gram if centred else gram + self.weight * np.outer(self.mean, self.mean)

    def squares(self, coefficients: Floats) -> Floats:
        """The sum of squares about the mean, of each such combination of the columns."""
        if self.spread_only:
            return np.einsum("i...,i...->...", coefficients, self.products(coefficients)).clip(0)
        combined = self.factor @ coefficients
        return np.einsum("i...,i...->...", combined, combined)

    def with_target(self, centred: bool) -> Floats:
        """Each column's cross-product with the target."""
        products = self.products(np.append(np.zeros(len(self.origin) - 1), 1))
        return (products + (not centred) * self.weight * self.mean[-1] * self.mean)[:-1]

    def joined(self, *others: "Summary") -> "Summary":
        return merge(self, *others)

    def live_columns(self, intercept: bool) -> Ints:
        """Those of X on which a slope can have any effect."""
        return np.flatnonzero((self.varies | ((self.mean != 0) & (not intercept)))[:-1])

    def root(self, centred: bool) -> Floats:
        """A matrix with the cross-product of the centred rows, or of the rows as they are."""
        if centred:
            return self.factor
        return np.vstack([self.factor, np.sqrt(self.weight) * self.mean])

    def mean_from(self, point: Floats) -> Floats:
        """The mean of the leading columns minus `point`, without cancellation."""
        return (self.origin[: len(point)] - point) + self.offset[: len(point)]

    def select(self, columns: Ints | Sequence[int]) -> "Summary":
        vectors = {
            name: getattr(self, name)[columns] for name in ("origin", "offset", "low", "high")
        }
        return self.replace(factor=self.factor[:, columns], **vectors)


def summarise(matrix: Floats, weights: Floats | None = None, form: Form = "factor") -> Summary:
    """Summarise rows, overwriting `matrix`."""
    low, high, origin = matrix.min(axis=0), matrix.max(axis=0), matrix[0].copy()
    matrix -= origin  # a constant column is now exactly zero, and stays so
    if weights is None:
        weight, log_weight, offset = float(len(matrix)), 0.0, matrix.mean(axis=0)
        matrix -= offset
    else:
        weight, log_weight = float(weights.sum()), float(np.log(weights).sum())
        offset = weights @ matrix / weight
        matrix -= offset
        matrix *= np.sqrt(weights)[:, None]
    factor = compress(matrix) if form == "factor" else _lengths(matrix)
    figures = len(matrix), weight, log_weight, origin, offset, low, high
    return Summary(
        *figures, factor, form != "factor", matrix.T @ matrix if form == "gram" else None
    )


def merge(*parts: Summary) -> Summary:
    """The summary of all the parts' rows."""
    if len(parts) == 1:
        return parts[0]
    spread_only = parts[0].spread_only
    origin = parts[0].origin
    weights = np.array([part.weight for part in parts])
    offsets = np.array([part.mean_from(origin) for part in parts])
    offset = weights @ offsets / weights.sum()
    between = np.sqrt(weights)[:, None] * (offsets - offset)
    stacked = np.vstack([*(part.factor for part in parts), between])
    # With many columns, factoring a short stack costs more than carrying it.
    short = len(origin) > 200 and len(stacked) <= 4.1 * len(origin) and stacked.size < 8_000_000
    grams = [part.gram for part in parts if part.gram is not None]
    return Summary(
        gram=sum(grams, between.T @ between) if grams else None,
        rows=sum(part.rows for part in parts),
        weight=float(weights.sum()),
        log_weight=sum(part.log_weight for part in parts),
        origin=origin,
        offset=offset,
        low=np.min([part.low for part in parts], axis=0),
        high=np.max([part.high for part in parts], axis=0),
        factor=_lengths(stacked) if spread_only else stacked if short else compress(stacked),
        spread_only=spread_only,
    )


def compress(matrix: Floats) -> Floats:
    """A matrix no higher than it is wide, with the same cross-product."""
    rows, columns = matrix.shape
    if rows <= columns:
        return matrix.copy()
    if rows * columns**2 < _SMALL_WORK and (columns > 12 or rows < 1000):
        return upper_factor(matrix)
    return _by_cross_product(matrix)


def _by_cross_product(matrix: Floats) -> Floats:
    """Cholesky for the columns where it is safe, and QR of what those leave of the others."""
    gram = matrix.T @ matrix
    lengths = np.sqrt(np.diag(gram))
    live = np.flatnonzero(lengths)
    factor = np.zeros_like(gram)
    if not len(live):
        return factor[:1]
    correlation = gram[np.ix_(live, live)] / np.outer(lengths[live], lengths[live])
    upper, order = _safe_cholesky(correlation)
    rank = len(upper)
    safe, rest = live[order[:rank]], live[order[rank:]]
    upper = upper * lengths[safe]
    factor[:rank, safe] = upper
    if len(rest):
        from scipy.linalg import cho_solve

        mix = np.zeros((len(gram), len(rest)))
        mix[safe] = cho_solve((upper, False), gram[np.ix_(safe, rest)])
        left = matrix[:, rest] - matrix @ mix
        again = np.zeros_like(mix)  # a second projection removes the first one's rounding
        again[safe] = cho_solve((upper, False), (matrix.T @ left)[safe])
        left -= matrix @ again
        factor[:rank, rest] = upper @ (mix + again)[safe]
        factor[rank : len(live), rest] = upper_factor(left)
    return factor[: len(live)]


def _safe_cholesky(correlation: Floats) -> tuple[Floats, Ints]:
    """The factor of as many columns as are well conditioned, and the order that puts them first."""
    try:
        upper = np.linalg.cholesky(correlation, upper=True)
        if np.diag(upper).min() ** 2 > 100 * _SAFE_PIVOT:  # unpivoted, so with a margin
            return upper, np.arange(len(upper))
    except np.linalg.LinAlgError:
        pass
    from scipy.linalg.lapack import dpstrf

    upper, pivots, rank, _ = dpstrf(correlation, tol=_SAFE_PIVOT)
    return np.triu(upper[:rank, :rank]), pivots - 1


def _lengths(matrix: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->j", matrix, matrix))[None, :]
