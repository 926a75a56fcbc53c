"""A sample's fit to rows that it has not seen: left out one at a time, or by whole blocks."""

import numpy as np

from regress_cli.gam.sample import Folds
from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.evidence import AdaptiveRidge, Block, Kind

_ROWS_LEFT_OUT = 6000
# Of a kind's variances.
_SHRINKAGES = (0.3, 0.1, 0.01, 1e-9)


def held_out_fits(ridge: AdaptiveRidge, folds: Folds | None) -> tuple[Ints, Floats]:
    """Some rows, and their fitted values."""
    if folds:
        return _Blocks(ridge, folds).fits(ridge.variances)
    rows = slice(None, None, -(-len(ridge.y) // _ROWS_LEFT_OUT))
    errors = (ridge.y - ridge.fitted())[rows] / (1 - ridge.leverages(rows).clip(max=0.99))
    return np.arange(len(ridge.y))[rows], ridge.y[rows] - errors


def shrink_for_new_blocks(ridge: AdaptiveRidge, folds: Folds) -> None:
    """Rows that go together look like more evidence than they are. So each kind of block is shrunk
    further, for as long as that predicts the held-out blocks better."""
    blocks = _Blocks(ridge, folds)

    def error(variances: Floats) -> float:
        rows, fits = blocks.fits(variances)
        return float(ridge.weights[rows] @ (ridge.y[rows] - fits) ** 2)

    least = error(ridge.variances)
    kinds = [ridge.kinds == kind for kind in (Kind.PAIR, Kind.CURVE, Kind.LABELS, Kind.LINE)]
    of_time = np.array([_bends_with_time(block) for block in ridge.blocks], bool)[ridge.block_of]
    together = ridge.kinds != Kind.GIVEN  # or one kind would take over from another
    for own in (of_time, together, together, *kinds):
        start = ridge.variances
        for shrinkage in _SHRINKAGES if own.any() else ():
            if (found := error(variances := np.where(own, shrinkage * start, start))) < least:
                ridge.variances, least = variances, found
    ridge.keep(ridge.variances * ridge.gram.diagonal() > 1e-3)
    ridge.solve()


def _bends_with_time(block: Block) -> bool:
    return block.kind != Kind.LINE and any(each.is_time for each in block.owner.variables)


class _Blocks:
    """Each fold's cross-products, centred on its own means."""

    def __init__(self, ridge: AdaptiveRidge, folds: Folds) -> None:
        self.ridge, self.folds = ridge, []
        blocks = [np.flatnonzero(folds.blocks == each) for each in range(folds.blocks.max() + 1)]
        grams = [ridge.cross_product(rows, ridge.means) for rows in blocks]
        for held in range(folds.forward, len(blocks)):
            own = [b for b in range(held if folds.forward else len(blocks)) if b != held]
            weights = ridge.weights * np.isin(folds.blocks, own)
            means, level = ridge.dots(weights) / weights.sum(), weights @ ridge.y / weights.sum()
            away = means - ridge.means
            gram = sum(grams[b] for b in own) - weights.sum() * np.outer(away, away)
            products = ridge.dots(weights * (ridge.y - level))
            self.folds.append((blocks[held], gram, products, means, level))

    def fits(self, variances: Floats) -> tuple[Ints, Floats]:
        roots, fits = np.sqrt(variances), []
        for rows, gram, products, means, level in self.folds:
            matrix = gram * roots * roots[:, None] + np.eye(len(roots))
            slopes = roots * np.linalg.solve(matrix, roots * products)
            fits.append(self.ridge.combined(slopes, rows) + level - means @ slopes)
        return np.concatenate([rows for rows, *_ in self.folds]), np.concatenate(fits)
