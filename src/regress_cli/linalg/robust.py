"""Huber's fit, whose scale is estimated as it goes, as steps of the reweighting loop.

It minimises a loss's deviance. Each pass gives the gradient, and a step solves the weighted
least-squares problem for it. That needs a Hessian, which costs far more than a gradient, so the
last one is kept, starting from that of OLS, for as long as each step is under half the one before.
The answer is where the gradient is zero, whichever Hessians led there.
"""

from collections.abc import Callable, Generator, Mapping, Sequence

import numpy as np

from regress_cli.linalg import Floats, ratio
from regress_cli.linalg.least_squares import Basis, find_basis, solve, unwhitener
from regress_cli.linalg.median import Histogram
from regress_cli.linalg.reweighting import reweight
from regress_cli.linalg.solution import Solution
from regress_cli.linalg.summary import Summary, merge, summarise
from regress_cli.record import Record

# Of the error that is left in the predictions and in the scale, relative to the scale.
_TOLERANCE = 1e-9
# A few dozen are enough, unless rows are scarce or the scale is on its way to zero.
_MOST_PASSES = 3000
# A scale within this many roundings of zero is still falling, or is itself rounding.
_LEAST_SCALE = 1000
# One lucky step does not show that the rest will shrink faster than this.
_FASTEST_RATE = 0.05
# The median size of a standard normal error.
_NORMAL_MAD = 0.6744897501960817
# A step of under twice the least-squares one cannot raise a deviance that those weights bound.
_LONGEST_STRIDE = 1.8


class Working(Record, frozen=True):
    """Some rows' deviance, and the least-squares problem that stands in for it nearby."""

    deviance: float
    weights: Floats
    # The working response, less the current linear predictor.
    residuals: Floats
    # Of each row's deviance. They are the weights, unless those overstate it.
    curvatures: Floats
    # From a loss that estimates its scale as it goes: the errors, whose MAD that is.
    sizes: Floats | None = None


# Of (y, linear predictor, the rows' prior weights, the scale of an error at unit weight).
Loss = Callable[[Floats, Floats, Floats, float], Working]


def _squared(y: Floats, linear: Floats, prior: Floats, scale: float) -> Working:
    residuals = y - linear
    return Working(prior @ residuals**2, prior, residuals, prior)


def _huber(y: Floats, linear: Floats, prior: Floats, scale: float) -> Working:
    """Squared error up to 1.345 scales, and absolute error beyond, as in MASS::rlm."""
    residuals, limit = y - linear, 1.345 * scale
    sizes = abs(residuals) * np.sqrt(prior)
    clipped = np.minimum(sizes, limit)
    deviance = 2 * (clipped @ sizes) - clipped @ clipped
    weights = prior * (limit / np.maximum(sizes, limit))
    return Working(deviance, weights, residuals, prior * (sizes <= limit), sizes)


LOSSES: dict[str, Loss] = {"squared": _squared, "huber": _huber}


class Iterate(Record, frozen=True):
    """Where a fit has got to, which is what its next pass measures."""

    solution: Solution
    scale: float
    wants_hessian: bool = False


class Sums(Record, frozen=True):
    deviance: float
    # Minus half the deviance's gradient, for (level, slopes).
    score: Floats
    curvature: float
    # At unit weight: the rows' squared scores, their curvatures, and the squares of those.
    moments: Floats
    # The least size of a target that is not zero.
    least_target: float
    sizes: Histogram | None
    hessian: Summary | None

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(
            self.deviance + other.deviance,
            self.score + other.score,
            self.curvature + other.curvature,
            self.moments + other.moments,
            min(self.least_target, other.least_target),
            self.sizes and other.sizes and self.sizes + other.sizes,
            self.hessian and other.hessian and merge(self.hessian, other.hessian),
        )


def measure(loss: Loss, at: Iterate, matrix: Floats, prior: Floats) -> Sums:
    """`matrix` is rows of [X y], and is overwritten."""
    x, y = matrix[:, :-1], matrix[:, -1]
    x -= at.solution.centre
    linear = x @ at.solution.slopes + at.solution.level
    working = loss(y, linear, prior, at.scale)
    scores, curvatures = working.weights * working.residuals, working.curvatures / prior
    sizes, guess = working.sizes, at.scale * _NORMAL_MAD
    return Sums(
        deviance=working.deviance,
        score=np.append(scores.sum(), scores @ x),
        curvature=float(working.curvatures.sum()),
        moments=np.array([scores @ (scores / prior), curvatures.sum(), curvatures @ curvatures]),
        least_target=abs(y).min(initial=np.inf, where=y != 0),
        sizes=None if sizes is None else Histogram.of(sizes, guess),
        hessian=summarise(matrix, working.weights) if at.wants_hessian else None,
    )


def solve_robust(
    problems: Sequence[tuple[Summary, Basis]],
    make_pass: Callable[[Mapping[int, Iterate]], Mapping[int, Sums]],
) -> list[Solution]:
    """Each has the summary and basis of its rows at their prior weights."""
    return reweight([_iterations(*problem) for problem in problems], make_pass)


def _iterations(summary: Summary, basis: Basis) -> Generator[Iterate, Sums, Solution]:
    """Yields each iterate, and is sent its sums."""
    at = _start(summary, basis)
    back, weight = unwhitener(basis, summary.weight), summary.weight
    last, last_deviance, last_size = at, np.inf, np.inf
    for _ in range(_MOST_PASSES):
        sums = yield at
        rounding = _rounding(summary, at.solution, sums.least_target)
        # A larger scale may raise the deviance. Otherwise a rise means that the step overshot.
        if at.scale <= last.scale and not sums.deviance <= 1.001 * last_deviance:
            at = at.replace(solution=_halfway(last.solution, at.solution), wants_hessian=True)
            continue
        stride = 1.0
        if sums.hessian:
            back, weight = _inverse_root(sums.hessian, basis), sums.hessian.weight
        else:  # an old Hessian is right at best up to its size
            stride = min(ratio(weight, sums.curvature), _LONGEST_STRIDE)
        along = stride * (sums.score @ back)
        scale = sums.sizes.median / _NORMAL_MAD if sums.sizes else at.scale
        if scale <= rounding:  # most rows are fitted exactly, and the others have no weight left
            return at.solution
        solution = at.solution.moved(back @ along)
        # Steps shrink at a steady rate, so those still to come add up as a geometric series.
        size = max(np.linalg.norm(along) / np.sqrt(summary.rows), abs(scale - at.scale))
        rate = max(size / last_size, _FASTEST_RATE)
        if size <= rounding or size * rate <= _TOLERANCE * scale * (1 - rate):
            is_exact = scale <= _LEAST_SCALE * rounding
            return solution.replace(
                root=None if is_exact else _covariance_root(sums, summary, basis)
            )
        last, last_deviance, last_size = at, sums.deviance, size
        at = Iterate(solution, scale, wants_hessian=rate > 0.5)
    return at.solution.replace(converged=False, root=_covariance_root(sums, summary, basis))


def _start(summary: Summary, basis: Basis) -> Iterate:
    """OLS and its errors' scale."""
    ols = solve(summary, basis)
    return Iterate(ols, max((basis.residual_squares / summary.rows) ** 0.5, 1e-300))


def _inverse_root(hessian: Summary, basis: Basis) -> Floats:
    """Of the Hessian of (level, slopes). Its rows were centred, but not on their working mean."""
    back = unwhitener(find_basis(hessian, basis.kept, basis.intercept), hessian.weight)
    if basis.intercept:
        back[0] -= hessian.mean[:-1] @ back[1:]
    return back


def _covariance_root(sums: Sums, summary: Summary, basis: Basis) -> Floats | None:
    """Huber's first estimate for an M-estimator (statsmodels' H1): a multiple of OLS's."""
    rows, parameters = summary.rows, basis.parameters
    squares, mean, mean_square = sums.moments / rows
    if rows == parameters or not mean:
        return None
    correction = 1 + parameters / rows * (mean_square - mean**2) / mean**2
    sigma = correction * np.sqrt(squares * rows / (rows - parameters)) / mean
    return sigma * unwhitener(basis, summary.weight)


def _rounding(summary: Summary, solution: Solution, least_target: float) -> float:
    """In a residual at unit weight. No step smaller than this means anything.

    The floor ends a fit that is heading for zero. One taken from the errors would grow with an
    outlier, and end the fit too soon.
    """
    reach = np.maximum(summary.high[:-1] - solution.centre, solution.centre - summary.low[:-1])
    size = max(abs(solution.level) + abs(solution.slopes) @ reach, least_target)
    return float(2e-15 * size * np.sqrt(summary.weight / summary.rows))


def _halfway(start: Solution, end: Solution) -> Solution:
    return start.moved(np.append(end.level - start.level, end.slopes - start.slopes) / 2)
