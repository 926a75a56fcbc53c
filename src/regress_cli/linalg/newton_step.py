"""One step of a penalised fit: the optimum of the quadratic that a Hessian and a gradient give."""

import numpy as np

from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.lasso_path import LassoProblem
from regress_cli.linalg.summary import Summary

# Of the largest singular value. A direction below it is rounding, as where labels add up to 1.
_RANK_TOLERANCE = 1e-11


class Quadratic:
    """A Hessian of the scaled slopes, per unit of curvature, with the level solved out.

    Its rows were centred on the fit's centre, and weighted by their curvature.
    """

    def __init__(self, hessian: Summary, columns: Ints, divisors: Floats, intercept: bool) -> None:
        self.intercept = intercept
        self.mean = hessian.mean[columns] / divisors * intercept
        root = hessian.root(intercept)[:, columns] / (divisors * np.sqrt(hessian.weight))
        # Equal lengths, so that the rank depends on no column's units or weight.
        lengths = np.sqrt(np.einsum("ij,ij->j", root, root))
        lengths[lengths == 0] = 1
        _, values, vectors = np.linalg.svd(root / lengths, full_matrices=False)
        kept = values > _RANK_TOLERANCE * values.max(initial=0)
        self.root = values[kept, None] * vectors[kept] * lengths
        # Takes a gradient to the residuals of `root` that would give it.
        self.inverse = vectors[kept] / lengths / values[kept, None]
        self._lasso: LassoProblem | None = None
        self._ridge: tuple[Floats, Floats, Floats] | None = None

    def step(self, score: Floats, slopes: Floats, l1: float, l2: float, guess: Floats) -> Floats:
        """In (level, slopes). The score and the penalties are per unit of curvature too.

        `guess` is near the slopes that the step leads to.
        """
        residuals = self.inverse @ (score[1:] - score[0] * self.mean)
        if not len(residuals):
            moved = 0 * slopes if l1 or l2 else slopes
        elif l1:
            moved = self._by_lasso(self.root @ slopes + residuals, l1, l2, guess)
        elif l2:
            moved = self._by_ridge(self.root @ slopes + residuals, l2)
        else:
            moved = slopes + residuals @ self.inverse
        level = (score[0] - self.mean @ (moved - slopes)) * self.intercept
        return np.append(level, moved - slopes)

    def length(self, step: Floats) -> float:
        """The root mean square of what it adds to the linear predictor."""
        return float(np.hypot(step[0] + self.mean @ step[1:], np.linalg.norm(self.root @ step[1:])))

    def _by_lasso(self, y: Floats, l1: float, l2: float, guess: Floats) -> Floats:
        self._lasso = self._lasso or LassoProblem(self.root)
        problem = self._lasso.aimed_at(y)
        return problem.descend(guess, 0.0 if guess.any() else problem.largest_l1, l1, l2)[0]

    def _by_ridge(self, y: Floats, l2: float) -> Floats:
        self._ridge = self._ridge or np.linalg.svd(self.root, full_matrices=False)
        left, values, right = self._ridge
        return (values * (y @ left) / (values**2 + l2)) @ right
