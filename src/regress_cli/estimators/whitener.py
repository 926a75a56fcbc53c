"""An OLS fit's weighted rows, in its orthonormal terms."""

from functools import cached_property

import numpy as np

from regress_cli.design.batch import Batch
from regress_cli.design.design import Design
from regress_cli.design.rule import Rule
from regress_cli.linalg import Floats
from regress_cli.linalg.least_squares import Basis, whitened
from regress_cli.linalg.solution import Solution
from regress_cli.linalg.within import WithinBasis
from regress_cli.record import Record

# A leverage this close to 1 is 1: the fit goes through the row whatever its target.
FULL_LEVERAGE = 1 - 1e-9


class Whitener(Record, frozen=True):
    design: Design
    solution: Solution
    basis: Basis
    weight: float

    def rows(self, batch: Batch) -> Floats:
        matrix, centre = self.design.matrix(batch), self.solution.centre
        if isinstance(self.basis, WithinBasis):
            matrix = self.basis.within.effects.taken_from(matrix, self.design.entries(batch))
            centre = np.zeros(matrix.shape[1])
        rows = whitened(matrix, centre, self.basis, self.weight)
        if batch.given_weights is not None:
            rows *= np.sqrt(batch.weights)[:, None]
        return rows

    def residuals(self, batch: Batch) -> Floats:
        return (batch.y - self._rule(batch)) * np.sqrt(batch.weights)

    def scores(self, batch: Batch) -> Floats:
        return self.rows(batch) * self.residuals(batch)[:, None]

    def leverage(self, batch: Batch) -> Floats:
        runs = batch.runs(self.design.dense_width + 1)
        return np.concatenate([self.leverage_from(self.rows(some), some) for _, some in runs])

    def leverage_from(self, rows: Floats, batch: Batch) -> Floats:
        leverage = np.einsum("ij,ij->i", rows, rows)
        if isinstance(self.basis, WithinBasis):
            layout, entries = self.basis.within.whole.layout, self.design.entries(batch)
            leverage += batch.weights * layout.look_up(entries, self.basis.leverages_of_levels)
        return leverage

    @cached_property
    def _rule(self) -> Rule:
        return self.design.rule(self.solution)
