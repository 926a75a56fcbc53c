"""The exact L1 path: scikit-learn's coordinate descent, with Newton steps where it crawls."""

import numpy as np

from regress_cli.linear import Floats, Ints, Mask

# Of the duality gap, relative to |y|^2. At scikit-learn's 1e-4, scores are off by up to 10%.
TOLERANCE = 1e-10
_ROUNDS = 200
_SWEEPS = 12
# The largest step down in alpha that a warm start is trusted with.
_STRIDE = 0.5


def descend_path(x: Floats, y: Floats, l1: Floats, l2: Floats) -> tuple[Floats, Mask]:
    """Minimise  |y - x @ b|^2 / 2 + l1 * |b|_1 + l2 / 2 * |b|^2  for each (l1, l2)."""
    problem = _Problem(x, y)
    path, converged = np.zeros((x.shape[1], len(l1))), np.ones(len(l1), dtype=bool)
    slopes, reached = np.zeros(x.shape[1]), float(abs(problem.xy).max())
    for index in np.argsort(-l1):
        while reached * _STRIDE > l1[index] > 0:
            reached *= _STRIDE
            slopes, _ = problem.solve(slopes, reached, l2[index] * reached / l1[index])
        slopes, converged[index] = problem.solve(slopes, l1[index], l2[index])
        path[:, index], reached = slopes, min(reached, l1[index])
    return path, converged


class _Problem:
    def __init__(self, x: Floats, y: Floats) -> None:
        self.x, self.y, self.xy = np.asfortranarray(x), np.ascontiguousarray(y), x.T @ y
        self.gram = x.T @ x if x.shape[1] <= 2 * x.shape[0] + 100 else None

    def solve(self, slopes: Floats, l1: float, l2: float) -> tuple[Floats, bool]:
        """Sweeps find which terms are in; a Newton step then solves for them exactly."""
        for _ in range(_ROUNDS):
            terms = self._working_set(slopes, l1)
            if not len(terms):
                return slopes, True
            gram = self._gram(terms)
            found, done = self._sweep(terms, gram, slopes[terms], l1, l2)
            if not done:
                found = _newton(gram, self.xy[terms], found, l1, l2)
            slopes = np.zeros_like(slopes)
            slopes[terms] = found
            if self._is_optimal(slopes, l1, l2, terms if done else terms[:0]):
                return slopes, True
        return slopes, False

    def _pull(self, slopes: Floats) -> Floats:
        """Each term's correlation with the residual."""
        if self.gram is not None:
            return self.xy - self.gram @ slopes
        active = np.flatnonzero(slopes)
        return self.x.T @ (self.y - self.x[:, active] @ slopes[active])

    def _working_set(self, slopes: Floats, l1: float) -> Ints:
        """Every term of tall data. Of wide data, those that are in or most want to be."""
        if self.gram is not None:
            return np.arange(len(slopes))
        pull = np.where(slopes != 0, np.inf, abs(self._pull(slopes)))
        wanted = np.flatnonzero(pull > l1)
        most = 2 * np.count_nonzero(slopes) + 50
        return np.sort(wanted[np.argsort(-pull[wanted])[:most]])

    def _gram(self, terms: Ints) -> Floats:
        if self.gram is not None:
            return self.gram
        columns = self.x[:, terms]
        return columns.T @ columns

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
                max_iter=_SWEEPS,
            )
        return path[:, 0], bool(gaps[0] * rows <= TOLERANCE * (self.y @ self.y))

    def _is_optimal(self, slopes: Floats, l1: float, l2: float, settled: Ints) -> bool:
        """The optimality conditions, for the terms that descent has not already certified."""
        if len(settled) == len(slopes):
            return True
        pull = self._pull(slopes) - l2 * slopes
        excess = np.where(slopes != 0, abs(pull - l1 * np.sign(slopes)), abs(pull) - l1)
        excess[settled] = 0
        return bool(excess.max() <= 1e-8 * l1 + 1e-13 * abs(self.xy).max())


def _newton(gram: Floats, xy: Floats, slopes: Floats, l1: float, l2: float) -> Floats:
    """Move to the optimum for the present signs, letting go of each term that reaches zero."""
    from scipy.linalg import cho_factor, cho_solve

    active = np.flatnonzero(slopes)
    if not len(active):
        return slopes
    hessian = gram[np.ix_(active, active)]
    diagonal = np.diag_indices_from(hessian)
    hessian[diagonal] += l2
    current, signs = slopes[active], np.sign(slopes[active])
    pull = xy[active] - l1 * signs - hessian @ current
    hessian[diagonal] *= 1 + 1e-10  # a column's labels are exactly collinear
    try:
        factor = cho_factor(hessian.T, overwrite_a=True, check_finite=False)
    except np.linalg.LinAlgError:
        return slopes
    step = cho_solve(factor, pull, check_finite=False)
    # Directions in which the optimum moves when a term is held at zero, each made independent
    # of the earlier ones: dropping a term then costs one solve, not a new factorisation.
    held = np.zeros((0, len(active)))
    while (crossing := np.flatnonzero(signs * (current + step) < 0)).size:
        shares = -current[crossing] / step[crossing]
        term, share = crossing[shares.argmin()], shares.min()
        current, step = current + share * step, (1 - share) * step
        unit = np.zeros(len(active))
        unit[term] = 1
        direction = cho_solve(factor, unit, check_finite=False) - held[:, term] @ held
        current[term], signs[term] = 0.0, 0.0
        if direction[term] <= 0:  # rounding has the last word; the sweeps take over
            step[:] = 0
            break
        step -= direction * (step[term] / direction[term])
        held = np.vstack([held, direction / np.sqrt(direction[term])])
    result = np.zeros_like(slopes)
    result[active] = np.where(signs != 0, current + step, 0.0)
    return result
