"""Every auxiliary regression of the residual tests, from one more summary of the rows."""

from itertools import chain, combinations

import numpy as np

from regress_cli.checks.remedies import Remedies
from regress_cli.checks.residuals import RowFits
from regress_cli.design.batch import Batch, Response, Working
from regress_cli.design.design import Design
from regress_cli.design.factors import Factor, Number
from regress_cli.design.summaries import Matrix, fits_exactly
from regress_cli.estimators.folds import Fold
from regress_cli.linalg import Floats, Ints
from regress_cli.model.schema import Model
from regress_cli.record import Record

# The columns after the model's terms, counted from the end. The quadratic terms come before them.
FIT, FIT_SQUARED, FIT_CUBED, LAGGED, SQUARED, RESIDUAL = range(-6, 0)
_MOST_SQUARED, _MOST_CROSSED = 100, 6
_SPARE_ROWS = 5


class MainEffect(Record, frozen=True):
    """A main effect's column, with a middle and a half-range that keep its products small."""

    variable: Factor
    column: int
    middle: float
    half: float


# A square or a product that the model might be missing.
QuadraticTerm = tuple[MainEffect, MainEffect]


class Auxiliary(Record, frozen=True):
    rows: int
    # The rank of the model's terms, and the residual degrees of freedom that they leave.
    rank: int
    df: int
    # The added columns' cross-products: as they are, and with the model's terms taken out.
    total: Floats
    left: Floats
    # The mean of the squared residuals, times the root of the total weight.
    level: float
    quadratics: list[QuadraticTerm]

    def gain(self, columns: list[int], of: int = RESIDUAL) -> tuple[float, int]:
        """The share that these columns explain of what the terms leave, and their rank."""
        lengths = np.sqrt(np.diag(self.total)[columns]).clip(1e-300)
        values, vectors = np.linalg.eigh(
            self.left[np.ix_(columns, columns)] / lengths / lengths[:, None]
        )
        real = values > 1e-10
        along = vectors[:, real].T @ (self.left[columns, of] / lengths)
        explained, unexplained = (along**2 / values[real]).sum(), self.left[of, of]
        return float(min(1.0, explained / max(unexplained, 1e-300))), int(real.sum())


class Residuals(Record, frozen=True):
    """What the residual tests share."""

    fits: RowFits
    # The rows in time order if there is one, else in file order.
    order: Ints
    # For every row of the table.
    times: Floats | None
    auxiliary: Auxiliary
    remedies: Remedies


def auxiliary(fits: RowFits, order: Ints, weighted: bool) -> Auxiliary:
    model, design, rows = fits.model, fits.model.design, fits.rows.count
    centred, quadratics = design.intercept or not weighted, _quadratics(model)
    has_too_many = rows < len(design.contrasts) + _SPARE_ROWS or not fits_exactly(rows, design)
    if has_too_many or model.estimator.kind.learns_terms:
        design, quadratics = Design(), []  # the fit stands in for the terms
    effects = set(chain(*quadratics))

    def columns(batch: Batch, fit: Floats, lagged: Floats, residuals: Floats) -> Floats:
        root = np.sqrt(batch.weights)
        matrix = design.matrix(batch, spare=len(quadratics) - FIT)
        scaled = {each: (matrix[:, each.column] - each.middle) / each.half for each in effects}
        for column, (left, right) in enumerate(quadratics, start=design.dense_width):
            np.multiply(scaled[left], scaled[right], out=matrix[:, column])
        added = [fit, fit**2, fit * fit**2, lagged / root, residuals**2, residuals / root]
        matrix[:, FIT:] = np.array(added).T
        return matrix

    fit, lagged = fits.fitted - fits.fitted.mean() * design.intercept, np.zeros(rows)
    lagged[order[1:]] = fits.residuals[order[:-1]]
    by_row = fit / (abs(fit).max() or 1), lagged / fits.rms, fits.residuals / fits.rms
    response = model.predictor.working if weighted else Response(model.response.target)
    if isinstance(response, Working) and not design.terms:  # the fit has the exposure in it
        response = Working.at(model.response.replace(exposure=None), fits.places, fits.fitted)
    matrix = Matrix(design, response, fits.rows, columns, list(map(fits.by_row, by_row)))
    fold = Fold.of(fits.table, matrix)
    summary = fold.training.dense
    own = design.dense_contrasts if design.terms else np.array([len(summary.mean) + FIT])
    basis = fold.basis_of(own, centred)
    added = summary.root(centred)[:, design.dense_width :]
    within = fold.within.left.root(centred)[:, design.dense_width :] if fold.within else added
    explained = basis.coordinates[:, design.dense_width :]
    return Auxiliary(
        rows=rows,
        rank=basis.parameters - basis.intercept,
        df=rows - basis.parameters,
        total=added.T @ added,
        left=within.T @ within - explained.T @ explained,
        level=float(summary.mean[SQUARED] * np.sqrt(summary.weight)),
        quadratics=quadratics,
    )


def _quadratics(model: Model) -> list[QuadraticTerm]:
    """The square of each number, and the products of the strongest features."""
    design, strengths, effects = model.design, model.strengths, []
    for variable, span in design.main_effects.items():
        middle, half = 0.0, 1.0
        if isinstance(variable, Number):
            middle = float(variable.transformed(np.array(design.input_named[variable.column].mean)))
            half = np.ptp(design.range_of(variable)) / 2
        if half and span.start < design.dense_width:
            column = span.start + int(strengths[span].argmax())
            effects.append(MainEffect(variable, column, middle, half))
    effects.sort(key=lambda each: -strengths[each.column])
    squares = [(each, each) for each in effects if isinstance(each.variable, Number)]
    return [*squares[:_MOST_SQUARED], *combinations(effects[:_MOST_CROSSED], 2)]
