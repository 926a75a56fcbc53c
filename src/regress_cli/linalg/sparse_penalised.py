"""Ridge, lasso and elastic net on normal equations that have sparse terms.

With H and g their matrix and gradient at `start`, and d = b - start, it minimises
d'Hd / 2 - g'd + sum(l1 * |b|) + sum(l2 * b^2) / 2.

Without an l1 that is one solve. With one, it is quadratic among the columns that are in, while
they keep their signs. So each round takes that Newton step, puts at zero whatever changed sign,
and then gives the widest term its exact optimum, which has a closed form. A round that does not
lower the objective is taken again with more damping, and enough damping always lowers it. The
answer is accepted only on the conditions for the optimum, as in lasso_path.py.
"""

import numpy as np

from regress_cli.linalg import Floats, Mask, ratio
from regress_cli.linalg.bordered import NormalEquations
from regress_cli.linalg.solution import Solution
from regress_cli.linalg.sparse_summary import SparseSummary
from regress_cli.record import Record

_ROUNDS = 500
_LEAST_DAMPING, _DAMPING_STEP = 1e-10, 10
# A round's step may be this many times less exact than a whole solve.
_ROUGHNESS = 1e7


class Penalty(Record, frozen=True):
    """With an item for the intercept, and then for each slope."""

    l1: Floats
    l2: Floats

    @classmethod
    def of(cls, l1: float, l2: float, divisors: Floats, weight: float) -> "Penalty":
        """From the penalties on the divided slopes, beside half the mean squared error."""
        sizes = np.append(0, divisors)
        return cls(weight * l1 * sizes, weight * l2 * sizes**2)

    def rise(self, start: Floats, end: Floats) -> float:
        return float(
            self.l1 @ (abs(end) - abs(start)) + self.l2 @ ((end - start) * (end + start)) / 2
        )


def solve_sparse_path(
    summary: SparseSummary, intercept: bool, divisors: Floats, l1: Floats, l2: Floats
) -> list[Solution]:
    """As penalised.py's `solve_path`."""
    equations, free = NormalEquations(summary, intercept), np.zeros(len(divisors) + 1, bool)
    free[0], free[summary.live_columns(intercept) + 1] = intercept, True
    start, gradient, solutions = np.zeros(len(free)), equations.target, {}
    for index in np.argsort(-l1).tolist():
        penalty = Penalty.of(l1[index], l2[index], divisors, summary.weight)
        point, converged = minimise(equations, gradient, start, penalty, free)
        solutions[index] = equations.solution(point).replace(converged=converged)
        if l1[index]:
            start, gradient = point, equations.target - equations.times(point)
    return [solutions[index] for index in range(len(l1))]


def minimise(
    equations: NormalEquations, gradient: Floats, start: Floats, penalty: Penalty, free: Mask
) -> tuple[Floats, bool]:
    """The optimum over the `free` columns, and whether it was reached."""
    if penalty.l1.any():
        return _by_rounds(equations, gradient, start, penalty, free)
    sides = (gradient - penalty.l2 * start)[:, None]
    steps, converged = equations.solve(sides, penalty.l2, free, equations.squares[-1:])
    return _recentred(equations, start + steps[:, 0], penalty.l2 * free), converged


def _recentred(equations: NormalEquations, point: Floats, l2: Floats) -> Floats:
    """A constant can move between a term and the intercept. Only the penalty settles how much, and
    a weak one is lost in the rounding of the solve."""
    for term, span in zip(equations.summary.layout.terms, equations.spans, strict=True):
        if equations.intercept and term.is_indicator and (total := l2[span].sum()):
            shift = l2[span] @ point[span] / total
            point[span] -= shift * (l2[span] > 0)
            point[0] += shift
    return point


def _by_rounds(
    equations: NormalEquations, gradient: Floats, point: Floats, penalty: Penalty, free: Mask
) -> tuple[Floats, bool]:
    l1, l2, diagonal, last = penalty.l1, penalty.l2, equations.diagonal, equations.last
    size = np.sqrt(equations.squares[-1] + diagonal @ point**2)
    slack, damping = 1e-8 * l1 + 1e-12 * size * np.sqrt(diagonal), _LEAST_DAMPING
    for _ in range(_ROUNDS):
        pull, is_in = gradient - l2 * point, (point != 0) | (l1 == 0)
        signs = np.sign(np.where(point != 0, point, pull))
        excess = pull - l1 * signs
        violates = free & (np.where(is_in, abs(excess), abs(pull) - l1) > slack)
        if not violates.any():
            return point, True
        moving, ridge = free & (is_in | violates), l2 + damping * diagonal
        rough = _ROUGHNESS**2 * (excess[moving] ** 2 / diagonal[moving]).sum(keepdims=True)
        moved = point + equations.solve(excess[:, None], ridge, moving, rough)[0][:, 0]
        moved[(signs * moved < 0) & (l1 > 0)] = 0

        alone = (gradient - equations.times(moved - point) + diagonal * moved)[last]
        shrunk = alone - alone.clip(-l1[last], l1[last])
        moved[last] = np.where(free[last], ratio(shrunk, diagonal[last] + l2[last]), point[last])

        change = equations.times(moved - point)
        rise = (change / 2 - gradient) @ (moved - point) + penalty.rise(point, moved)
        if rise <= 1e-15 * size * np.sqrt(diagonal @ (moved - point) ** 2):
            point, gradient = moved, gradient - change
            damping = max(damping / _DAMPING_STEP, _LEAST_DAMPING)
        else:
            damping = max(damping * _DAMPING_STEP, 1e-5)
    return point, False
