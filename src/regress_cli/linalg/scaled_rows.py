"""What descent asks of some rows: half their squared error with its gradient, and their Hessian."""

from typing import Any

import numpy as np

from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.solution import scattered
from regress_cli.linalg.summary import Summary
from regress_cli.record import Record


class ScaledRows(Record, frozen=True):
    x: Floats
    y: Floats

    def measure(self, slopes: Floats) -> tuple[float, Floats]:
        errors = self._times(slopes) - self.y
        return float(errors @ errors) / 2, self._back(errors)

    def curved(self, step: Floats) -> Floats:
        """The Hessian times a step."""
        return self._back(self._times(step))

    def every(self, stride: int, start: int) -> "ScaledRows":
        return ScaledRows(self.x[start::stride], self.y[start::stride])

    def _times(self, slopes: Floats) -> Floats:
        return self.x @ slopes

    def _back(self, errors: Floats) -> Floats:
        return errors @ self.x


class SparseRows(ScaledRows, frozen=True):
    """Followed by the columns `sparse - outer(roots, centre)`, which would be dense."""

    sparse: Any
    roots: Floats
    centre: Floats

    def every(self, stride: int, start: int) -> "SparseRows":
        arrays = (each[start::stride] for each in (self.x, self.y, self.sparse, self.roots))
        return SparseRows(*arrays, centre=self.centre)  # type: ignore[misc]

    def _times(self, slopes: Floats) -> Floats:
        dense, sparse = np.split(slopes, [self.x.shape[1]])
        return self.x @ dense + self.sparse @ sparse - self.roots * (self.centre @ sparse)

    def _back(self, errors: Floats) -> Floats:
        sparse = errors @ self.sparse - self.centre * (errors @ self.roots)
        return np.append(errors @ self.x, sparse)


class ScaledSummary(Record, frozen=True):
    """All the rows, by a summary that has no root."""

    summary: Summary
    intercept: bool
    columns: Ints
    divisors: Floats

    def measure(self, slopes: Floats) -> tuple[float, Floats]:
        squares, products = self._products(slopes, -1.0)
        return squares / 2, products

    def curved(self, step: Floats) -> Floats:
        return self._products(step, 0.0)[1]

    def _products(self, slopes: Floats, of_target: float) -> tuple[float, Floats]:
        summary = self.summary
        combination = scattered(slopes / self.divisors, self.columns, len(summary.origin))
        combination[-1] = of_target
        products = summary.products(combination) / summary.weight
        if not self.intercept:
            products += summary.mean * (summary.mean @ combination)
        return float(combination @ products), products[self.columns] / self.divisors
