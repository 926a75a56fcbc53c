"""A ridge that learns a penalty for every column, from the cross-product alone.

Columns come in blocks, such as a curve's cosines. A block's slopes are taken to be normal about
zero, with variances that fall as a power of their frequency. So a block has two unknowns: how
large it is, and how smooth. Each round solves the ridge, and from that finds what the rows say of
each column with its own prior left out. That gives the evidence for a block at every point of a
grid of the two unknowns, and for its being nothing. A column's shrinkage is the posterior mean
over that grid, where the prior is pulled towards what blocks of the same kind show.

Variances are in units of the noise's, and columns have a variance of about 1.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from enum import IntEnum
from typing import Any, Self

import numpy as np

from regress_cli.linalg import Floats, Ints, Mask, triangular_inverse
from regress_cli.record import Record

# Of the first column's variance, times the rows; and of the power by which the others' fall.
_DECADES = np.arange(-1, 8.3, 0.4)
_POWERS, _POWER_ODDS = np.array([0, 1, 2, 3, 4, 6]), np.array([0.04, 0.1, 0.25, 0.25, 0.22, 0.14])
_SIZE_ODDS = np.exp(-(((_DECADES - 1.5) / 2.5) ** 2) / 2)
_NOTHING = 0.4
_PRIOR = np.append(_NOTHING, (1 - _NOTHING) * np.outer(_SIZE_ODDS / _SIZE_ODDS.sum(), _POWER_ODDS))
# That prior counts as this many blocks.
_PRIOR_BLOCKS = 4
# Columns that repeat each other would all step aside at once, so each goes only part of the way.
_STRIDE = 0.7
# Of a degree of freedom. A column with less is removed.
_LEAST_SHARE = 0.01
_MOST_VARIANCE, _LEAST_NOISE = 1e6, 1e-9
_CELLS_AT_ONCE = 2_000_000


class Kind(IntEnum):
    LINE = 0
    CURVE = 1
    LABELS = 2
    PAIR = 3
    # One that is all but unpenalised.
    GIVEN = 4


class Block(Record, frozen=True, eq=False):
    kind: Kind
    columns: Sequence[Floats]
    frequencies: Floats
    # Whatever the caller knows it by.
    owner: Any


class AdaptiveRidge:
    """Each array has an item for each column that is still in."""

    def __init__(self, y: Floats, weights: Floats) -> None:
        self.y, self.weights, self.least_noise = y, weights, 0.0
        self.blocks: list[Block] = []
        # The log of each block's Bayes factor.
        self.evidence: dict[Block, float] = {}
        self.columns: list[Floats] = []
        self.block_of, self.place = np.empty(0, np.intp), np.empty(0, np.intp)
        self.frequencies, self.variances, self.means, self.spreads = np.empty((4, 0))
        self.gram, self.slopes = np.empty((0, 0)), np.empty(0)

    def aimed_at(self, y: Floats, weights: Floats) -> Self:
        """A copy, with the same variances."""
        other = copy(self)
        other.y, other.weights = y, weights
        if weights is not self.weights:
            other.means = other.dots(weights) / weights.sum()
            other.gram = other.cross_product(slice(None), other.means)
        return other

    def add(self, blocks: Sequence[Block]) -> None:
        old, sizes = len(self.columns), [len(block.columns) for block in blocks]
        numbers = len(self.blocks) + np.arange(len(blocks))
        frequencies = np.concatenate([np.empty(0), *(block.frequencies for block in blocks)])
        self.blocks = [*self.blocks, *blocks]
        self.columns = [*self.columns, *(column for block in blocks for column in block.columns)]
        self.block_of = np.append(self.block_of, numbers.repeat(sizes))
        self.place = np.concatenate([self.place, *map(np.arange, sizes)])
        self.frequencies = np.append(self.frequencies, frequencies)
        self.variances = np.append(self.variances, 20 / len(self.y) / frequencies**2)
        self.variances[self.kinds == Kind.GIVEN] = _MOST_VARIANCE
        self.spreads = np.append(self.spreads, np.ones(len(frequencies)))
        self.means = self.dots(self.weights) / self.weights.sum()
        gram = np.pad(self.gram, (0, len(frequencies)))
        for rows in self._runs(slice(None), self.means):
            gram[old:] += rows[old:] @ rows.T if old else rows @ rows.T
        gram[:old, old:] = gram[old:, :old].T
        self.gram = gram

    def remove(self, blocks: Sequence[Block]) -> None:
        gone = [index for index, block in enumerate(self.blocks) if block in blocks]
        self.keep(~np.isin(self.block_of, gone))
        self.solve()

    def keep(self, kept: Mask) -> None:
        if not kept.all():
            self.columns = [self.columns[at] for at in np.flatnonzero(kept)]
            self.gram = self.gram[np.ix_(kept, kept)]
            for name in ("block_of", "place", "frequencies", "variances", "means", "spreads"):
                setattr(self, name, getattr(self, name)[kept])

    @property
    def kinds(self) -> Ints:
        return np.array([block.kind for block in self.blocks], np.intp)[self.block_of]

    @property
    def present(self) -> list[Block]:
        return [self.blocks[index] for index in np.unique(self.block_of)]

    def learn(self, rounds: int) -> None:
        products = self._with_target()
        for done in range(rounds):
            if not self.columns:
                break
            information = self._relearn(*self._solve(products))
            if done:
                kept = self.variances * np.maximum(information, self.gram.diagonal() / 10)
                self.keep(kept > _LEAST_SHARE)
                products = products[kept > _LEAST_SHARE]
        self._solve(products)

    def solve(self) -> None:
        self._solve(self._with_target())

    def fitted(self) -> Floats:
        return self.combined(self.slopes, slice(None)) + (self.level - self.slopes @ self.means)

    def combined(self, slopes: Floats, rows: slice | Ints) -> Floats:
        total = np.zeros(len(self.y[rows]))
        for slope, column in zip(slopes, self.columns, strict=True):
            total += slope * column[rows]
        return total

    @property
    def level(self) -> float:
        return float(self.weights @ self.y / self.weights.sum())

    def leverages(self, rows: slice) -> Floats:
        root = np.sqrt(self.variances)[:, None] * self._inverse_root
        whitened = (each.T @ root for each in self._runs(rows, self.means))
        own = np.concatenate([np.einsum("ij,ij->i", each, each) for each in whitened])
        return own + self.weights[rows] / self.weights.sum()

    def allow_for_spread(self) -> None:
        """What a column shows counts for less where its own rows' errors are large, so that a few
        wild rows cannot make a curve or a pair."""
        squares = self.weights * (self.y - self.fitted()) ** 2
        squares /= squares.mean() or 1
        self.spreads = np.empty(len(self.columns))
        for at, column in enumerate(self.columns):
            shares = self.weights * column * column
            total = shares.sum() + 1e-100
            rows = total**2 / (shares @ shares + 1e-100)
            self.spreads[at] = max(0.5, (shares @ squares / total * rows + 3) / (rows + 3))

    def cross_product(self, rows: slice | Ints, means: Floats) -> Floats:
        return sum((each @ each.T for each in self._runs(rows, means)), np.zeros(self.gram.shape))

    def _runs(self, rows: slice | Ints, means: Floats) -> Iterator[Floats]:
        """The centred and weighted columns, some rows at a time."""
        chosen, step = np.arange(len(self.y))[rows], _CELLS_AT_ONCE // (len(self.columns) + 1)
        for start in range(0, len(chosen), step):
            some: Any = chosen[start : start + step]
            run = np.empty((len(self.columns), len(some)))
            if isinstance(rows, slice):  # which is much the quicker to take
                some = slice(some[0], some[-1] + 1, rows.step)
            for row, column, mean in zip(run, self.columns, means, strict=True):
                np.subtract(column[some], mean, out=row)
            run *= np.sqrt(self.weights[some])
            yield run

    def dots(self, vector: Floats) -> Floats:
        return np.array([column @ vector for column in self.columns])

    def _with_target(self) -> Floats:
        return self.dots(self.weights * (self.y - self.level))

    def _solve(self, products: Floats) -> tuple[Floats, float]:
        """Returns the share of each prior variance that is left, and the noise's variance."""
        roots = np.sqrt(self.variances)
        matrix = self.gram * roots * roots[:, None]
        np.fill_diagonal(matrix, 1 + matrix.diagonal() * (1 + 1e-12))
        inverse = self._inverse_root = triangular_inverse(np.linalg.cholesky(matrix.T).T)
        self.slopes = roots * (inverse @ ((roots * products) @ inverse))
        total = self.weights @ (self.y - self.level) ** 2
        noise = max(total - self.slopes @ products, _LEAST_NOISE * total, 1e-300) / len(self.y)
        return np.einsum("ij,ij->i", inverse, inverse), max(float(noise), self.least_noise)

    def _relearn(self, left: Floats, noise: float) -> Floats:
        """Returns the precision that the rows give each slope, beside all the others."""
        information = ((1 / left - 1) / self.variances).clip(1e-9)
        squared_z = (self.slopes / self.variances / left) ** 2 / (
            noise * information * self.spreads
        )
        shapes = self.frequencies ** -_POWERS[:, None] * (information / self.spreads / len(self.y))
        ratios = (10 ** _DECADES[:, None, None] * shapes).reshape(-1, len(left))
        shares = ratios / (1 + ratios)
        numbers, starts, member = np.unique(self.block_of, return_index=True, return_inverse=True)
        logs = np.add.reduceat(squared_z * shares - np.log1p(ratios), starts, axis=1) / 2
        logs = np.vstack([np.zeros(len(starts)), logs])
        likelihoods, kinds = np.exp(logs - logs.max(axis=0)), self.kinds
        factors = np.log(_PRIOR[1:] @ likelihoods[1:] / (1 - _NOTHING) + 1e-300) + logs.max(axis=0)
        self.evidence = dict(zip((self.blocks[at] for at in numbers), factors, strict=True))
        posteriors = np.empty(logs.shape)
        for kind in set(kinds.tolist()):
            own = kinds[starts] == kind
            posteriors[:, own] = _posteriors(likelihoods[:, own], 0 if kind == Kind.PAIR else 3)
        kept = np.einsum("ij,ij->j", posteriors[1:, member], shares)
        wanted = (kept / (1 - kept).clip(1e-12) / information).clip(1e-12, _MOST_VARIANCE)
        wanted[kinds == Kind.GIVEN] = _MOST_VARIANCE
        self.variances = self.variances ** (1 - _STRIDE) * wanted**_STRIDE
        return information


def _posteriors(likelihoods: Floats, rounds: int) -> Floats:
    """A column for each block. Each round moves the prior towards their mean."""
    posteriors = likelihoods * _PRIOR[:, None]
    for _ in range(rounds):
        blocks = (posteriors / posteriors.sum(axis=0)).sum(axis=1)
        grid = blocks[1:].reshape(len(_DECADES), -1)
        sizes = np.convolve(grid.sum(axis=1), [0.25, 0.5, 0.25], "same")
        powers = grid.sum(axis=0) + _PRIOR_BLOCKS * _POWER_ODDS
        prior = (
            np.append(blocks[0], np.outer(sizes, powers / powers.sum())) + _PRIOR_BLOCKS * _PRIOR
        )
        posteriors = likelihoods * prior[:, None]
    return posteriors / posteriors.sum(axis=0)
