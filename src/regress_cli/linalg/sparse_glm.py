"""A family's fits with sparse terms, by reweighting. The objective is that of glm.py.

A pass gives the whole Hessian for little more than the gradient, so each step is Newton's. A step
that raises the objective is halved. The first starts from each row's own target, as R's glm does,
since no constant is near to every one of a million levels.
"""

from collections.abc import Generator, Sequence

import numpy as np

from regress_cli.linalg import Floats, Mask
from regress_cli.linalg.bordered import NormalEquations
from regress_cli.linalg.families import LINKS, Family
from regress_cli.linalg.glm import FLAT, LONG, TOLERANCE, Fitted, Objective
from regress_cli.linalg.solution import Solution
from regress_cli.linalg.sparse_penalised import Penalty, minimise
from regress_cli.linalg.sparse_summary import Entries, Layout, SparseSummary, SparseSums
from regress_cli.record import Record

_MOST_PASSES = 100
# On the scale of the link: the furthest that a term moves in a step, and where an empty level is.
_LONGEST_STEP, _NOTHING = 10.0, -60.0
# Of a linear predictor, so that a step that is about to be halved cannot overflow.
_FARTHEST = 250


class Iterate(Record, frozen=True):
    """Where a fit has got to. Only its dense columns are centred."""

    solution: Solution | None
    # The best constant, which keeps the start off the ends of the link.
    rate: float


class Sums(Record, frozen=True):
    loss: float
    # At the rows' curvatures, with the working residual for a target.
    hessian: SparseSums

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.loss + other.loss, self.hessian + other.hessian)


def measure(
    family: Family,
    at: Iterate,
    columns: tuple[Layout, Floats, Sequence[Entries]],
    y: Floats,
    prior: Floats,
    offset: Floats | None,
) -> Sums:
    """`columns` are the dense ones, with room for a target, and the sparse ones."""
    (layout, matrix, rows), fit = columns, at.solution
    offset = np.zeros(len(y)) if offset is None else offset
    if fit:
        dense = slice(layout.dense)
        linear = (matrix[:, :-1] - fit.centre[dense]) @ fit.slopes[dense] + fit.level + offset
        linear += layout.look_up(rows, fit.slopes[layout.dense :])
    else:
        linear = LINKS[family.link].forward(0.9 * y + 0.1 * np.fmin(at.rate * np.exp(offset), 1))
    loss, score, curvature = family.terms(y, linear.clip(-_FARTHEST, _FARTHEST))
    curvature = curvature.clip(1e-100)
    matrix[:, -1] = score / curvature + (0 if fit else linear - offset)
    return Sums(float(loss @ prior), SparseSums.of(layout, matrix, rows, curvature * prior))


def iterations(
    goal: Objective, empty: Mask | None = None, tolerance: float = TOLERANCE
) -> Generator[Iterate, Sums, list[Fitted]]:
    """`empty` marks any columns whose rows are to be predicted as nothing, and not fitted."""
    summary = goal.summary
    assert isinstance(summary, SparseSummary)
    free = np.zeros(len(goal.divisors) + 1, bool)
    free[0], free[goal.columns + 1] = goal.intercept, True
    means = summary.mean[:-1] * goal.intercept
    centre = np.append(means[: summary.layout.dense], np.zeros(summary.layout.sparse))
    fit: Solution | None = None
    fits: dict[int, Fitted] = {}
    for index in np.argsort(-goal.l1 - goal.l2).tolist():
        penalty = Penalty.of(goal.l1[index], goal.l2[index], goal.divisors, summary.weight)
        if fit is None:
            sums = yield Iterate(None, goal.rate)
            fit = _step(goal, sums, Solution(centre, 0.0, np.zeros(len(centre))), penalty, free)[0]
            if empty is not None:
                fit.slopes[empty], free[1:][empty] = _NOTHING, False
        fit = fitted = yield from _converge(goal, fit, penalty, free, tolerance)
        fits[index] = fitted.about(means)
    return [fits[index] for index in range(len(goal.l1))]


def _converge(
    goal: Objective, at: Solution, penalty: Penalty, free: Mask, tolerance: float
) -> Generator[Iterate, Sums, Fitted]:
    best, least, earlier = at, np.inf, 0.0
    ranges = (goal.summary.high - goal.summary.low)[:-1]
    for _ in range(_MOST_PASSES):
        sums = yield Iterate(at, goal.rate)
        objective = sums.loss + penalty.rise(0 * _point(at), _point(at))
        if not objective <= least + 1e-11 * (abs(sums.loss) + sums.hessian.dense.weight):
            at = _towards(best, at, 0.5)
            continue
        best, least = at, objective
        at, length = _step(goal, sums, best, penalty, free)
        step = at.slopes - best.slopes
        size = max(length, (abs(step) * ranges).max(initial=0))
        # Each step is about the square of the last, until it is lost in rounding.
        if size**2 <= tolerance * earlier or (length < tolerance / 100 and size < LONG):
            return Fitted(at.centre, at.level, at.slopes, at.converged)
        if length < FLAT and size > LONG and not (penalty.l1.any() or penalty.l2.any()):
            return Fitted(at.centre, at.level, at.slopes, runaway=step)
        at, earlier = _towards(best, at, min(1, _LONGEST_STEP / size)), min(size, 1)
    return Fitted(best.centre, best.level, best.slopes, converged=False)


def _step(
    goal: Objective, sums: Sums, at: Solution, penalty: Penalty, free: Mask
) -> tuple[Solution, float]:
    """Where Newton's step leads, and the root mean square of what it adds to the predictor."""
    equations, start = NormalEquations(sums.hessian.summary(), goal.intercept), _point(at)
    end, converged = minimise(equations, equations.target, start, penalty, free)
    step = equations.solution(end - start)
    squares = equations.summary.squares(np.append(step.slopes, 0)) / equations.summary.weight
    mean = step.level + equations.summary.mean_from(step.centre) @ step.slopes
    moved = Solution(at.centre, at.level + step.about(at.centre).level, end[1:], converged)
    return moved, float(np.sqrt(squares + mean**2))


def _point(fit: Solution) -> Floats:
    return np.append(0, fit.slopes)


def _towards(start: Solution, end: Solution, share: float) -> Solution:
    if share == 1:
        return end
    return start.moved(share * np.append(end.level - start.level, end.slopes - start.slopes))
