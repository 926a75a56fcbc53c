"""Every auxiliary regression of the residual tests, from one more summary of the rows."""

from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain, combinations

import numpy as np

from regress_cli.checks.case import Case
from regress_cli.design.blueprint import Blueprint
from regress_cli.design.response import Response
from regress_cli.estimators.summaries import fits_exactly
from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.linalg.least_squares import find_basis
from regress_cli.linalg.summary import Summary, merge, summarise
from regress_cli.model.saved import Model
from regress_cli.table.chunk import Chunk

# The columns after the model's terms, counted from the end. The bends come before them.
FIT, FIT_SQUARED, FIT_CUBED, LAGGED, SQUARED, RESIDUAL = range(-6, 0)
_MOST_SQUARED, _MOST_CROSSED = 100, 6
_SPARE_ROWS = 5


@dataclass(frozen=True)
class Part:
    """A main effect's term, with a middle and a half-range that keep its products small."""

    variable: int
    term: int
    middle: float
    half: float


# A square or a product that the model might be missing.
Bend = tuple[Part, Part]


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
    bends: list[Bend]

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
    bends = _bends(blueprint, case.model)
    response = case.model.response if weighted else Response(case.model.response.target)
    look = partial(_summarise, blueprint, response, bends)
    summary = case.table.reduce("Testing residuals", look, merge, case.rows, *by_row)
    assert summary is not None
    terms = blueprint.contrasts if blueprint.effects else np.array([len(summary.mean) + FIT])
    basis = find_basis(summary, terms, centred)
    added = summary.root(centred)[:, blueprint.size :]
    explained = basis.coordinates[:, blueprint.size :]
    total = added.T @ added
    return Auxiliary(
        rows=rows,
        rank=len(basis.kept),
        df=rows - basis.parameters,
        total=total,
        left=total - explained.T @ explained,
        level=float(summary.mean[SQUARED] * np.sqrt(summary.weight)),
        bends=bends,
    )


def _bends(blueprint: Blueprint, model: Model) -> list[Bend]:
    """The square of each number, and the products of the strongest features."""
    strength = {each.term: abs(each.standardized or 0) for each in model.report.coefficients or ()}
    parts = {}
    for effect, span in zip(blueprint.effects, blueprint.spans, strict=True):
        (index, power), *others = effect
        variable = blueprint.variables[index]
        source = blueprint.input_named[variable.column]
        sizes = [strength.get(name, 0) for name in blueprint.term_names[span]]
        ends = np.array([source.low, source.mean, source.high], float)
        low, middle, high = (0, 0, 2) if variable.is_labels else variable.numbers(ends)
        if not others and power == 1 and low < high:
            term = span.start + int(np.argmax(sizes))
            parts[Part(index, term, middle, (high - low) / 2)] = max(sizes)
    ranked = sorted(parts, key=lambda part: -parts[part])
    numbers = [part for part in ranked if not blueprint.variables[part.variable].is_labels]
    squares = [(part, part) for part in numbers[:_MOST_SQUARED]]
    return [*squares, *combinations(ranked[:_MOST_CROSSED], 2)]


def _summarise(
    blueprint: Blueprint,
    response: Response,
    bends: list[Bend],
    chunk: Chunk,
    rows: Mask,
    *by_row: Floats,
) -> Summary | None:
    def of(batch: Ints) -> Summary:
        some = chunk.take(batch if len(batch) < len(chunk) else slice(None))
        fit, lagged, residuals = (each[batch] for each in by_row)
        root = np.sqrt(response.weights_or_ones(some))
        matrix = blueprint.matrix(some, spare=len(bends) - FIT)
        scaled = {p: (matrix[:, p.term] - p.middle) / p.half for p in set(chain(*bends))}
        for column, (left, right) in enumerate(bends, start=blueprint.size):
            np.multiply(scaled[left], scaled[right], out=matrix[:, column])
        matrix[:, FIT:] = np.array(
            [fit, fit**2, fit * fit**2, lagged / root, residuals**2, residuals / root]
        ).T
        return summarise(matrix, response.weights_of(some))

    chosen = np.flatnonzero(rows)
    return reduce(merge, (of(chosen[batch]) for batch in blueprint.batches(len(chosen))), None)
