"""The exact L1 path: scikit-learn's coordinate descent, and Newton steps on the terms that are in.

Descent finds which terms are in, but crawls when they are correlated. A Newton step is exact for
given terms and signs, and from the last alpha's solution a few of them often settle the next.
Either way, a solution is accepted only on the duality gap or the optimality conditions.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

import numpy as np

from regress_cli.linalg import Floats, Ints, Mask, triangular_inverse
from regress_cli.linalg.solution import scattered

# Multiplies by the inverse of the Hessian of the terms that are in.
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
    """Minimise  |y - x @ b|^2 / 2 + l1 * |b|_1 + l2 / 2 * |b|^2  for each (l1, l2)."""
    problem = _Problem(x, y)
    path, converged = np.zeros((x.shape[1], len(l1))), np.ones(len(l1), dtype=bool)
    slopes, reached = np.zeros(x.shape[1]), problem.strongest
    for index in np.argsort(-l1):
        while reached * _STRIDE > max(l1[index], 1e-9 * problem.strongest):
            reached *= _STRIDE
            slopes, _ = problem.solve(slopes, reached, l2[index] * reached / l1[index])
        slopes, converged[index] = problem.solve(slopes, l1[index], l2[index])
        path[:, index], reached = slopes, min(reached, l1[index])
    return path, converged


class _Problem:
    def __init__(self, x: Floats, y: Floats) -> None:
        self.y, self.xy = np.ascontiguousarray(y), y @ x
        self.gram = x.T @ x if x.shape[1] <= 2 * x.shape[0] + 100 else None
        self.terms = np.ascontiguousarray(x.T if self.gram is None else x.T[:0])
        self._inverse = cache(partial(_inverse, self.gram))
        self.rounding = 1e-13 * np.sqrt(
            np.einsum("ij,ij->j", x, x) * (y @ y)
        )  # of each term's pull
        self.strongest = float(abs(self.xy).max())

    def solve(self, slopes: Floats, l1: float, l2: float) -> tuple[Floats, bool]:
        slack = 1e-8 * l1 + self.rounding
        for attempt in range(_ROUNDS):
            pull, active = self._pull(slopes) - l2 * slopes, np.flatnonzero(slopes)
            signs = np.sign(np.where(slopes != 0, slopes, pull))
            excess = np.where(slopes != 0, abs(pull - l1 * signs), abs(pull) - l1)
            if (excess <= slack).all():
                return slopes, True
            wanting = np.flatnonzero((excess > slack) & (slopes == 0))
            wanting = wanting[np.argsort(-excess[wanting], kind="stable")]
            # Without a ridge part, no more terms can be in than there are rows.
            room = min(len(active) + 20, len(slopes) if l2 else len(self.y) - len(active))
            terms = np.sort(np.r_[active, wanting[: max(5, room)]])
            if attempt >= _NEWTON_ROUNDS or len(active) > _FEW_TERMS:
                terms = terms if self.gram is None else np.arange(len(slopes))
                found, done = self._sweep(terms, self._gram(terms), slopes[terms], l1, l2)
                slopes = scattered(found, terms, len(slopes))
                if done and len(terms) == len(slopes):
                    return slopes, True
                pull, signs = self._pull(slopes) - l2 * slopes, np.sign(slopes)
                terms = np.flatnonzero(slopes)
            with suppress(np.linalg.LinAlgError):  # then the sweeps must do it alone
                if len(terms):
                    found = _newton(
                        self._solver(terms, l2),
                        (pull - l1 * signs)[terms],
                        slopes[terms],
                        signs[terms],
                    )
                    slopes = scattered(found, terms, len(slopes))
        return slopes, False

    def _solver(self, terms: Ints, l2: float) -> Solve:
        if (
            not l2
            and len(terms) > max(300, len(self.xy) / 2)
            and (inverse := self._inverse()) is not None
        ):
            return _solver_by_complement(inverse, terms)
        return _solver(self._gram(terms), l2)

    def _pull(self, slopes: Floats) -> Floats:
        """Each term's correlation with the residual."""
        if self.gram is not None:
            return self.xy - self.gram @ slopes
        active = np.flatnonzero(slopes)
        return self.terms @ (self.y - slopes[active] @ self.terms[active])

    def _gram(self, terms: Ints) -> Floats:
        if self.gram is not None:
            return _square(self.gram, terms)
        chosen = self.terms[terms]
        return chosen @ chosen.T

    def _sweep(
        self, terms: Ints, gram: Floats, start: Floats, l1: float, l2: float
    ) -> tuple[Floats, bool]:
        from sklearn import config_context
        from sklearn.linear_model import enet_path

        rows = len(self.y)
        with config_context(skip_parameter_validation=True):
            _, path, gaps = enet_path(
                np.broadcast_to(0.0, (rows, len(terms))),  # given the Gram matrix, only a shape
                self.y,
                l1_ratio=l1 / (l1 + l2),
                alphas=np.array([(l1 + l2) / rows]),
                precompute=gram,
                Xy=self.xy[terms],
                coef_init=start.copy(),
                check_input=False,
                tol=TOLERANCE,
                max_iter=_SWEEPS_A_FACTORISATION,
            )
        return path[:, 0], bool(gaps[0] * rows <= TOLERANCE * (self.y @ self.y))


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


def _newton(solve: Solve, pull: Floats, current: Floats, signs: Floats) -> Floats:
    """Move to the optimum for these signs, letting go of each term that reaches zero."""
    step = solve(pull)
    # Directions in which the optimum moves when a term is held at zero, each made independent
    # of the earlier ones: dropping a term then costs one solve, not a new factorisation.
    held, dropped = np.empty((len(step), len(step))), 0
    while (crossing := np.flatnonzero(signs * (current + step) < 0)).size:
        shares = -current[crossing] / step[crossing]
        term, share = crossing[shares.argmin()], shares.min()
        current, step = current + share * step, (1 - share) * step
        unit = np.zeros(len(step))
        unit[term] = 1
        direction = solve(unit) - held[:dropped, term] @ held[:dropped]
        current[term], signs[term] = 0.0, 0.0
        if direction[term] <= 0:  # rounding has the last word; the next round goes on from here
            step[:] = 0
            break
        step -= direction * (step[term] / direction[term])
        held[dropped], dropped = direction / np.sqrt(direction[term]), dropped + 1
    return np.where(signs != 0, current + step, 0.0)
