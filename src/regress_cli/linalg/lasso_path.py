"""The exact path of the lasso and the elastic net, by an active-set method.

For each (l1, l2) it minimises  |y - X b|^2 / 2 + l1 |b|_1 + l2 / 2 |b|^2.  With the gradient
g = X'(y - X b) - l2 b,  b is the optimum when g = l1 sign(b) for each active term, and |g| <= l1
for each of the others.

Given the active terms and their signs the problem is quadratic, so one Newton step solves it, and
from the last alpha's solution a few such steps usually settle the next. When they do not, or too
many terms are active to factor, scikit-learn's coordinate descent finds the active terms. It
cannot do the whole job, as it crawls when terms are correlated. Either way, a solution is accepted
only on those conditions or on the duality gap.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Self

import numpy as np

from regress_cli.linalg import Floats, Ints, Mask, triangular_inverse
from regress_cli.linalg.solution import scattered

# Multiplies by the inverse of the active terms' Hessian.
Solve = Callable[[Floats], Floats]

# Of the duality gap, relative to |y|^2. At scikit-learn's 1e-4, scores are off by up to 10%.
TOLERANCE = 1e-10
_ROUNDS, _NEWTON_ROUNDS = 200, 30
# Up to this many terms, a factorisation costs less than the sweeps that it saves.
_FEW_TERMS = 1200
_SWEEPS_A_FACTORISATION = 60
# The largest step down in alpha that a warm start is trusted with.
_STRIDE = 0.5


def descend_path(x: Floats, y: Floats, l1: Floats, l2: Floats) -> tuple[Floats, Mask]:
    """A column of slopes for each pair of penalties, and whether each converged."""
    problem = LassoProblem(x).aimed_at(y)
    path, converged = np.zeros((x.shape[1], len(l1))), np.ones(len(l1), dtype=bool)
    slopes, reached = np.zeros(x.shape[1]), problem.largest_l1
    for index in np.argsort(-l1):
        slopes, converged[index] = problem.descend(slopes, reached, l1[index], l2[index])
        path[:, index], reached = slopes, min(reached, l1[index])
    return path, converged


class LassoProblem:
    """Works from X'X, unless X is so wide that X itself is the smaller."""

    def __init__(self, x: Floats) -> None:
        rows, terms = x.shape
        self.x, self.lengths = x, np.sqrt(np.einsum("ij,ij->j", x, x))
        self.gram = x.T @ x if terms <= 2 * rows + 100 else None
        self.columns = np.ascontiguousarray(x.T) if self.gram is None else np.empty(0)
        self._gram_inverse = cache(partial(_inverse, self.gram))

    def aimed_at(self, y: Floats) -> Self:
        """One X may serve many targets in turn."""
        self.y, self.xy = np.ascontiguousarray(y), y @ self.x
        self.gradient_rounding = 1e-13 * self.lengths * np.sqrt(y @ y)
        # At this penalty and above, every slope is zero.
        self.largest_l1 = float(abs(self.xy).max())
        return self

    def descend(self, slopes: Floats, reached: float, l1: float, l2: float) -> tuple[Floats, bool]:
        """From the optimum at the larger l1 that was `reached`, in strides."""
        while reached * _STRIDE > max(l1, 1e-9 * self.largest_l1):
            reached *= _STRIDE
            slopes, _ = self.solve(slopes, reached, l2 * reached / l1)
        return self.solve(slopes, l1, l2)

    def solve(self, slopes: Floats, l1: float, l2: float) -> tuple[Floats, bool]:
        """From a warm start."""
        slack = 1e-8 * l1 + self.gradient_rounding
        for attempt in range(_ROUNDS):
            gradient, is_active = self._gradient(slopes, l2), slopes != 0
            signs = np.sign(np.where(is_active, slopes, gradient))
            violations = np.where(is_active, abs(gradient - l1 * signs), abs(gradient) - l1)
            if (violations <= slack).all():
                return slopes, True
            terms = self._working_set(is_active, violations, violations > slack, l2)
            if attempt >= _NEWTON_ROUNDS or np.count_nonzero(is_active) > _FEW_TERMS:
                slopes, is_optimal = self._sweep(terms, slopes, l1, l2)
                if is_optimal:
                    return slopes, True
                gradient, signs = self._gradient(slopes, l2), np.sign(slopes)
                terms = np.flatnonzero(slopes)
            if len(terms):
                with suppress(np.linalg.LinAlgError):  # then the sweeps must do it alone
                    solve, excess = self._solver(terms, l2), gradient - l1 * signs
                    moved = _newton(solve, excess[terms], slopes[terms], signs[terms])
                    slopes = scattered(moved, terms, len(slopes))
        return slopes, False

    def _gradient(self, slopes: Floats, l2: float) -> Floats:
        if self.gram is not None:
            return self.xy - self.gram @ slopes - l2 * slopes
        active = np.flatnonzero(slopes)
        return self.columns @ (self.y - slopes[active] @ self.columns[active]) - l2 * slopes

    def _working_set(self, is_active: Mask, violations: Floats, violates: Mask, l2: float) -> Ints:
        """The active terms, and about as many again of those that most want to enter."""
        active, entering = np.flatnonzero(is_active), np.flatnonzero(violates & ~is_active)
        entering = entering[np.argsort(-violations[entering], kind="stable")]
        # Without a ridge part, no more terms can be active than there are rows.
        room = len(is_active) if l2 else len(self.y) - len(active)
        admitted = max(5, min(len(active) + 20, room))
        return np.sort(np.concatenate([active, entering[:admitted]]))

    def _gram_of(self, terms: Ints) -> Floats:
        if self.gram is not None:
            return _square(self.gram, terms)
        chosen = self.columns[terms]
        return chosen @ chosen.T

    def _solver(self, terms: Ints, l2: float) -> Solve:
        most_are_active = len(terms) > max(300, len(self.xy) / 2)
        if most_are_active and not l2 and (inverse := self._gram_inverse()) is not None:
            return _solver_by_complement(inverse, terms)
        return _solver(self._gram_of(terms), l2)

    def _sweep(self, terms: Ints, slopes: Floats, l1: float, l2: float) -> tuple[Floats, bool]:
        """Some sweeps of coordinate descent, and whether they closed the whole problem's gap."""
        from sklearn import config_context
        from sklearn.linear_model import enet_path

        rows = len(self.y)
        if self.gram is not None:  # then all the terms cost little more than these
            terms = np.arange(len(slopes))
        with config_context(skip_parameter_validation=True):
            _, path, gaps = enet_path(
                np.broadcast_to(0.0, (rows, len(terms))),  # given the Gram matrix, only a shape
                self.y,
                l1_ratio=l1 / (l1 + l2),
                alphas=np.array([(l1 + l2) / rows]),
                precompute=self._gram_of(terms),
                Xy=self.xy[terms],
                coef_init=slopes[terms],
                check_input=False,
                tol=TOLERANCE,
                max_iter=_SWEEPS_A_FACTORISATION,
            )
        closed = gaps[0] * rows <= TOLERANCE * (self.y @ self.y)
        return scattered(path[:, 0], terms, len(slopes)), bool(closed) and len(terms) == len(slopes)


def _square(matrix: Floats, kept: Ints) -> Floats:
    return matrix if len(kept) == len(matrix) else matrix.take(kept, 0).take(kept, 1)


def _inverse(gram: Floats | None) -> Floats | None:
    """None unless it is well conditioned."""
    if gram is None:
        return None
    with suppress(np.linalg.LinAlgError):
        upper = np.linalg.cholesky(gram.T).T
        if (upper.diagonal() ** 2 / gram.diagonal()).min() > 1e-4:
            root = triangular_inverse(upper)
            return root @ root.T
    return None


def _solver(hessian: Floats, l2: float) -> Solve:
    from scipy.linalg.lapack import dpotrs

    nudged = hessian.copy()  # a column's labels are exactly collinear
    np.fill_diagonal(nudged, hessian.diagonal() * (1 + 1e-10) + l2)
    factor = np.linalg.cholesky(nudged.T).T  # SciPy's would hold the GIL
    return lambda vector: dpotrs(factor, vector)[0]


def _solver_by_complement(inverse: Floats, active: Ints) -> Solve:
    """With most terms in, correcting the whole inverse for the others is the smaller problem."""
    others = np.delete(np.arange(len(inverse)), active)
    rows = inverse[others]
    correct = _solver(rows[:, others], 0.0) if len(others) else np.copy

    def solve(vector: Floats) -> Floats:
        free = inverse @ scattered(vector, active, len(inverse))
        return (free - correct(free[others]) @ rows)[active]

    return solve


def _newton(solve: Solve, excess: Floats, slopes: Floats, signs: Floats) -> Floats:
    """The optimum for these signs. `excess` is how far the gradient is from l1 * signs.

    The objective falls all along the step, but is this quadratic only until a slope changes sign.
    So the step stops where the first one reaches zero, holds it there, and goes on with the rest.
    """
    step = solve(excess)
    # How the optimum moves when a term is held at zero. Each direction is made independent of the
    # earlier ones, so that holding a term costs one solve, and not a new factorisation.
    directions, held = np.empty((len(step), len(step))), 0
    while (crossing := np.flatnonzero(signs * (slopes + step) < 0)).size:
        shares = -slopes[crossing] / step[crossing]
        term, share = crossing[shares.argmin()], shares.min()
        slopes, step = slopes + share * step, (1 - share) * step
        slopes[term], signs[term] = 0.0, 0.0
        unit = np.zeros(len(step))
        unit[term] = 1
        direction = solve(unit) - directions[:held, term] @ directions[:held]
        if direction[term] <= 0:  # lost in rounding; the next round goes on from here
            step[:] = 0
            break
        step -= direction * (step[term] / direction[term])
        directions[held] = direction / np.sqrt(direction[term])
        held += 1
    return np.where(signs != 0, slopes + step, 0.0)
