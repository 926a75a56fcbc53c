"""Each row's fit, from one pass. The residual checks and the plots share it."""

from functools import cached_property

import numpy as np

from regress_cli.design.batch import Batch, Working
from regress_cli.errors import DataError
from regress_cli.estimators.whitener import Whitener
from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.linalg.families import FAMILIES
from regress_cli.model.schema import Model
from regress_cli.record import Record
from regress_cli.table.scan import copies, joined
from regress_cli.table.split import Rows
from regress_cli.table.table import Table


class RowFits(Record, frozen=True):
    """In file order. On the fitted scale, but for a family's `actual`. Residuals are Pearson's."""

    table: Table
    model: Model
    rows: Rows
    places: Ints
    actual: Floats
    fitted: Floats
    residuals: Floats
    # Empty, but for the rows that trained an unpenalised fit.
    leverage: Floats
    # Empty for the Gaussian family, where they are the same.
    deviance_residuals: Floats

    @property
    def shown_residuals(self) -> Floats:
        """Those that are nearest to normal."""
        return self.residuals if self.model.response.is_gaussian else self.deviance_residuals

    @cached_property
    def rms(self) -> float:
        return float(np.sqrt(np.mean(self.residuals**2)))

    @property
    def is_exact(self) -> bool:
        """Then the residuals are rounding, and say nothing."""
        if not self.model.response.is_gaussian:
            return bool(abs(self.deviance_residuals).max() <= 1e-5)
        rounding = 1e-11 * np.ptp(self.actual) + 1e-15 * abs(self.actual).max()
        return bool(np.ptp(self.residuals) <= rounding)

    def by_row(self, values: Floats) -> Floats:
        """With an item for every row of the table, to go with a scan."""
        spread = np.zeros(self.table.rows)
        spread[self.rows.mask] = values
        return spread

    def only(self, chosen: Ints | list[int]) -> Rows:
        """Some of its rows, by their positions in it."""
        mask: Mask = np.zeros(self.table.rows, bool)
        mask[np.flatnonzero(self.rows.mask)[chosen]] = True
        return Rows.where(mask)


def with_residuals(table: Table, model: Model, rows: Rows) -> Rows:
    """A new row can be scored against a target of zero, but has no residual on a log scale."""
    target = model.response.target
    if not model.response.is_transformed or table.profiles[target].evidence.extent.low > 0:
        return rows
    if not (mask := rows.mask & (table.reduce("Reading the target", table.keys(target)) > 0)).any():
        raise DataError(f"The model is of log({target}), and no {target} here is above 0.")
    return Rows.where(mask)


def fit_rows(table: Table, model: Model, rows: Rows, whiten: Whitener | None = None) -> RowFits:
    """`rows` are such as have residuals."""
    predictor, response, none = model.predictor, model.response, np.empty(0)
    family, working = FAMILIES[response.family], predictor.working

    def per_batch(batch: Batch) -> list[list[Floats]]:
        fitted = predictor.linear(batch)
        residuals = predictor.residuals(batch, fitted)
        if not isinstance(working, Working):
            leverage = whiten.leverage(batch) if whiten else none
            return copies(batch.places, batch.y, fitted, residuals, leverage, none)
        linearised = working.linearised(batch, working.rule(batch))
        leverage = whiten.leverage(linearised) if whiten else none
        deviances = family.deviance(batch.actual, family.mean(fitted)).clip(0) * batch.weights
        signed = np.sign(residuals) * np.sqrt(deviances)
        return copies(batch.places, batch.actual, fitted, residuals, leverage, signed)

    pieces = table.reduce("Finding residuals", model.design.scan(model.response, rows, per_batch))
    return RowFits(table, model, rows, *joined(pieces))
