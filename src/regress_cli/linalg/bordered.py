"""The normal equations of a SparseSummary, solved without ever making them dense.

The widest term's block is diagonal, so it is eliminated exactly. So is the border: the intercept,
the dense columns, and any narrow term. With one wide term that is all. What is left of several is
solved by conjugate gradients, which need about the square root of the sweeps that demeaning by
each term in turn would.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from regress_cli.linalg import Floats, Mask, ratio
from regress_cli.linalg.solution import Solution, scattered
from regress_cli.linalg.sparse_summary import SparseSummary

# Of the equations' residual, relative to the target's length.
_TOLERANCE = 1e-11
_MOST_ITERATIONS = 50_000
# Of a column's sum of squares. If others leave less of it, it is a combination of them.
_ROUNDING = 1e-12
# After this many iterations, multiplying the elimination out is likely to pay, unless that takes
# more products than the second number for each pair of levels.
_SLOW_ITERATIONS, _PRODUCTS_A_PAIR = 12, 30


class NormalEquations:
    """Of (intercept, slopes). With an intercept, the dense columns and the target are centred."""

    def __init__(self, summary: SparseSummary, intercept: bool) -> None:
        layout, dense = summary.layout, summary.dense.cross_product(intercept)
        self.summary, self.intercept, first = summary, intercept, layout.dense + 1
        self.spans = [slice(span.start + first, span.stop + first) for span in layout.spans]
        # The border's columns, those of the other wide terms, and those of the widest.
        self.near, self.last = slice(0, self.spans[layout.narrow].start), self.spans[-1]
        self.between = slice(self.near.stop, self.last.start)
        self._wide = range(layout.narrow, len(layout.terms) - 1)
        # Each column's cross-product with each dense column, and with the target.
        self.products = np.zeros((self.last.stop, first))
        self.products[1:first] = dense[:-1]
        np.outer(summary.totals, summary.dense.mean * -intercept, out=self.products[first:])
        self.products[first:] += summary.sums
        # Of each dense column, and of the target.
        self.squares = dense.diagonal()
        constant = summary.weight * intercept
        self.diagonal = np.concatenate([[constant], self.squares[:-1], summary.diagonal])

    @property
    def target(self) -> Floats:
        """Its cross-product with each column."""
        return self.products[:, -1]

    @cached_property
    def border(self) -> Floats:
        """Each column's cross-product with each of the border's."""
        first, spans = self.spans[0].start, self.spans
        border = np.zeros((self.last.stop, self.near.stop))
        border[0, 0], border[first:, 0] = self.diagonal[0], self.summary.totals * self.intercept
        border[:, 1:first] = self.products[:, :-1]
        for term, own in enumerate(spans[: self.summary.layout.narrow]):
            border[:first, own], border[own, own] = (
                border[own, :first].T,
                np.diag(self.diagonal[own]),
            )
            for other in (each for each in range(len(spans)) if each != term):
                border[spans[other], own] = self._between(other, term)
        return border

    def solution(self, point: Floats) -> Solution:
        summary, slopes = self.summary, point[1:]
        if not self.intercept:
            return Solution(np.zeros(len(slopes)), 0.0, slopes)
        along = summary.totals @ slopes[summary.layout.dense :] / summary.weight
        return Solution(summary.mean[:-1], float(summary.mean[-1] + point[0] + along), slopes)

    def times(self, point: Floats) -> Floats:
        near, between, last = self.near, self.between, self.last
        product = self.border @ point[near] + self.diagonal * point
        product[near] = point @ self.border
        if self._wide:
            across, among = self._pairs
            product[between] += across.T @ point[last] + among @ point[between]
            product[last] += across @ point[between]
        return product

    def solve(
        self, sides: Floats, ridge: Floats, free: Mask, squares: Floats
    ) -> tuple[Floats, bool]:
        """With `ridge` added to the diagonal, for the `free` columns; the others are zero.

        `sides` has a column for each problem, and `squares` the sum of squares of each one's
        target, which sets its tolerance. Also returns whether all converged.
        """
        between, last, diagonal = self.between, self.last, self.diagonal + ridge
        free = free & (self.diagonal > 0)
        near, inverse = np.flatnonzero(free[self.near]), _inverse(diagonal[last], free[last])
        border, scaled = self.border, self.border[last] * inverse[:, None]
        corner = border[self.near] + np.diag(ridge[self.near]) - scaled.T @ border[last]
        whitener = _whitener(corner[np.ix_(near, near)], diagonal[near])
        whitener = scattered(whitener, near, self.near.stop)

        points, converged = np.zeros(sides.shape), True
        np.multiply(sides[last], inverse[:, None], out=points[last])
        left = whitener.T @ (sides[self.near] - scaled.T @ sides[last])
        if self._wide:
            across, among = self._pairs
            side = (border[between] - across.T @ scaled) @ whitener
            schur = _Schur(across, among, diagonal[between], inverse, side)
            remaining = sides[between] - across.T @ points[last] - side @ left
            points[between], converged = _conjugate_gradients(
                schur, remaining, schur.preconditioner(free[between]), _TOLERANCE**2 * squares
            )
            left -= side.T @ points[between]
            points[last] -= (across @ points[between]) * inverse[:, None]
        points[self.near] = whitener @ left
        points[last] -= scaled @ points[self.near]
        return points, converged

    def _between(self, a: int, b: int) -> Any:
        """Two different terms' cross-product."""
        return self.summary.pairs[a, b] if a > b else self.summary.pairs[b, a].T

    @cached_property
    def _pairs(self) -> tuple[Any, Any]:
        """Of the widest term with the other wide ones, and of those with each other."""
        from scipy.sparse import block_array, csr_array, hstack

        def among(a: int, b: int) -> Any:
            width = self.summary.layout.terms[a].width
            return csr_array((width, width)) if a == b else self._between(a, b)

        across = hstack([self._between(len(self.spans) - 1, each) for each in self._wide], "csr")
        return across, block_array([[among(a, b) for b in self._wide] for a in self._wide]).tocsr()


class _Schur:
    """The equations of the other wide terms, with the widest and the border eliminated."""

    def __init__(
        self, across: Any, among: Any, diagonal: Floats, inverse: Floats, side: Floats
    ) -> None:
        self.across, self.among, self.side = across, among, side
        # The nudge keeps rounding from growing where the equations are singular.
        self.diagonal, self.inverse = diagonal * (1 + _ROUNDING / 10), inverse
        self.scaled, self.calls, self.is_multiplied_out = across.copy(), 0, False
        self.scaled.data *= inverse.repeat(np.diff(across.indptr))

    def preconditioner(self, free: Mask) -> Floats:
        """Zero for a level that the widest term accounts for."""
        left = self.diagonal - self.across.power(2).T @ self.inverse
        return _inverse(left, free & (left > _ROUNDING * self.diagonal))

    def __call__(self, points: Floats) -> Floats:
        across, self.calls = self.across, self.calls + 1
        if self.calls == _SLOW_ITERATIONS:
            products = (np.diff(across.indptr).astype(float) ** 2).sum()
            if products <= _PRODUCTS_A_PAIR * across.nnz:
                self.among, self.is_multiplied_out = self.among - across.T @ self.scaled, True
        product = self.diagonal[:, None] * points + self.among @ points
        if not self.is_multiplied_out:
            product -= across.T @ (self.scaled @ points)
        return product - self.side @ (self.side.T @ points)


def _conjugate_gradients(
    times: Callable[[Floats], Floats], sides: Floats, preconditioner: Floats, allowed: Floats
) -> tuple[Floats, bool]:
    """Each column is a problem, done when its residual's squared length is `allowed`."""
    points, residuals = np.zeros(sides.shape), sides.copy()
    directions, earlier = np.zeros(sides.shape), np.ones(len(allowed))
    for _ in range(_MOST_ITERATIONS):
        scaled = residuals * preconditioner[:, None]
        squares = np.einsum("ij,ij->j", residuals, scaled)
        if not (moving := squares > allowed).any():
            return points, True
        directions = scaled + directions * _inverse(earlier, moving) * squares
        changes = times(directions)
        curvatures = np.einsum("ij,ij->j", directions, changes)
        steps = squares * _inverse(curvatures, moving & (curvatures > 0))
        if not steps.any():  # all that is left is rounding
            return points, True
        points += directions * steps
        residuals -= changes * steps
        earlier = squares
    return points, False


def _whitener(matrix: Floats, squares: Floats) -> Floats:
    """A root of its pseudo-inverse. `squares` are its diagonal before any elimination."""
    lengths = np.sqrt(squares)
    values, vectors = np.linalg.eigh(matrix / np.outer(lengths, lengths))
    real = values > _ROUNDING
    return vectors[:, real] / np.sqrt(values[real]) / lengths[:, None]


def _inverse(values: Floats, where: Mask) -> Floats:
    return np.where(where, ratio(1, values), 0.0)
