"""Each row's fit, from one pass. The residual checks and the plots share it."""

from functools import cached_property

import numpy as np

from regress_cli.design.batch import Batch
from regress_cli.errors import DataError
from regress_cli.estimators.covariance import Whitener
from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.model.schema import Model
from regress_cli.record import Record
from regress_cli.table.scan import copies, joined
from regress_cli.table.split import Rows
from regress_cli.table.table import Table


class RowFits(Record, frozen=True):
    """On the fitted scale, in file order. Residuals are at unit weight."""

    table: Table
    model: Model
    rows: Rows
    places: Ints
    actual: Floats
    fitted: Floats
    residuals: Floats
    # Empty, but for the rows that trained an OLS fit.
    leverage: Floats

    @cached_property
    def rms(self) -> float:
        return float(np.sqrt(np.mean(self.residuals**2)))

    @property
    def is_exact(self) -> bool:
        """Then the residuals are rounding, and say nothing."""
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
    predictor = model.predictor

    def per_batch(batch: Batch) -> list[list[Floats]]:
        actual, fitted = batch.y, predictor.linear(batch)
        leverage = whiten.leverage(batch) if whiten else np.empty(0)
        residuals = (actual - fitted) * np.sqrt(batch.weights)
        return copies(batch.places, actual, fitted, residuals, leverage)

    pieces = table.reduce("Finding residuals", model.design.scan(model.response, rows, per_batch))
    return RowFits(table, model, rows, *joined(pieces))
