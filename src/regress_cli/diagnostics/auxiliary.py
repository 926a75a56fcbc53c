"""Every auxiliary regression of the residual tests, from one more summary of the rows."""

from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from regress_cli.diagnostics.case import Case
from regress_cli.features.blueprint import Blueprint
from regress_cli.features.response import Response
from regress_cli.fitting.summaries import fits_exactly
from regress_cli.linear import Floats, Ints, Mask
from regress_cli.linear.least_squares import find_basis
from regress_cli.linear.summary import Summary, merge, summarise
from regress_cli.tables.chunk import Chunk

# The columns after the model's terms, counted from the end. Features' squares come before them.
FIT, FIT_SQUARED, FIT_CUBED, LAGGED, SQUARED, RESIDUAL = range(-6, 0)
_MOST_SQUARES = 100
_SPARE_ROWS = 5


@dataclass(frozen=True)
class Auxiliary:
    rows: int
    # The rank of the model's terms, and the residual degrees of freedom that they leave.
    rank: int
    df: int
    # The added columns' cross-products: as they are, and with the model's terms taken out.
    total: Floats
    left: Floats
    # The mean of the squared residuals, times the root of the total weight.
    level: float
    squares: list[str]

    def gain(self, columns: list[int]) -> tuple[float, int]:
        """The share of the residual variance that these columns explain, and their rank."""
        lengths = np.sqrt(np.diag(self.total)[columns]).clip(1e-300)
        values, vectors = np.linalg.eigh(
            self.left[np.ix_(columns, columns)] / lengths / lengths[:, None]
        )
        real = values > 1e-10
        along = vectors[:, real].T @ (self.left[columns, RESIDUAL] / lengths)
        explained = (along**2 / values[real]).sum()
        return float(min(1.0, explained / max(self.left[RESIDUAL, RESIDUAL], 1e-300))), int(
            real.sum()
        )


def auxiliary(case: Case, weighted: bool) -> Auxiliary:
    fits, blueprint = case.fits, case.model.predictor.blueprint
    rows, centred = len(fits.places), blueprint.intercept or not weighted
    if rows < len(blueprint.contrasts) + _SPARE_ROWS or not fits_exactly(rows, blueprint.size):
        blueprint = Blueprint((), (), ())  # too few rows for the terms, so the fit stands in
    fit = fits.fitted - fits.fitted.mean() * blueprint.intercept
    lagged = np.zeros(rows)
    lagged[case.order[1:]] = fits.residuals[case.order[:-1]]
    by_row = np.zeros((3, len(case.rows)))
    by_row[:, case.rows] = fit / (abs(fit).max() or 1), lagged / fits.rms, fits.residuals / fits.rms
    squares = _squarable(blueprint, case.model.predictor.slopes)
    response = case.model.response if weighted else Response(case.model.response.target)
    look = partial(_summarise, blueprint, response, squares)
    summary = case.table.reduce("Testing residuals", look, merge, case.rows, *by_row)
    assert summary is not None
    terms = blueprint.contrasts if blueprint.effects else np.array([len(summary.mean) + FIT])
    basis = find_basis(summary, terms, centred)
    added, explained = (
        summary.root(centred)[:, blueprint.size :],
        basis.coordinates[:, blueprint.size :],
    )
    total = added.T @ added
    return Auxiliary(
        rows=rows,
        rank=len(basis.kept),
        df=rows - basis.parameters,
        total=total,
        left=total - explained.T @ explained,
        level=float(summary.mean[SQUARED] * np.sqrt(summary.weight)),
        squares=[blueprint.term_names[term] for term, _, _ in squares],
    )


def _squarable(blueprint: Blueprint, slopes: list[float]) -> list[tuple[int, float, float]]:
    """The numeric main effects, widest in effect first: each one's term, middle and half-range."""
    found = []
    for effect, span in zip(blueprint.effects, blueprint.spans, strict=True):
        variable = blueprint.variables[effect[0][0]]
        if len(effect) == 1 and effect[0][1] == 1 and not variable.is_labels:
            source = blueprint.input_named[variable.column]
            low, middle, high = variable.numbers(np.array([source.low, source.mean, source.high]))
            found += [(span.start, middle, (high - low) / 2)] if low < high else []
    return sorted(found, key=lambda each: -abs(slopes[each[0]] * each[2]))[:_MOST_SQUARES]


def _summarise(
    blueprint: Blueprint,
    response: Response,
    squares: list[tuple[int, float, float]],
    chunk: Chunk,
    rows: Mask,
    *by_row: Floats,
) -> Summary | None:
    def of(batch: Ints) -> Summary:
        some = chunk.take(batch if len(batch) < len(chunk) else slice(None))
        fit, lagged, residuals = (each[batch] for each in by_row)
        root = np.sqrt(response.weights_or_ones(some))
        matrix = blueprint.matrix(some, spare=len(squares) - FIT)
        for column, (term, middle, half) in enumerate(squares, start=blueprint.size):
            np.square((matrix[:, term] - middle) / half, out=matrix[:, column])
        matrix[:, FIT:] = np.array(
            [fit, fit**2, fit * fit**2, lagged / root, residuals**2, residuals / root]
        ).T
        return summarise(matrix, response.weights_of(some))

    chosen = np.flatnonzero(rows)
    return reduce(merge, (of(chosen[batch]) for batch in blueprint.batches(len(chosen))), None)
