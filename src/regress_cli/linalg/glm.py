"""A family's fits along a path of penalties, by proximal Newton steps on the reweighting loop.

For each (l1, l2) it minimises  deviance / (2 * weight) + l1 |b|_1 + l2 / 2 |b|^2,  where b is the
slopes times their divisors. Those, and the weight, come from the rows' prior weights, so the
objective stays the same from pass to pass.

A pass gives all the fits' gradients at once, as two matrix products. A Hessian costs about as much
as fifty gradients, so fits that are close share one, and keep it while their steps shrink quickly.
The answer is where the gradient is zero, whichever Hessians led there. A step that raises the
objective, or overflows it, is halved.
"""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.families import Family
from regress_cli.linalg.newton_step import Quadratic
from regress_cli.linalg.reweighting import reweight
from regress_cli.linalg.solution import Solution, scattered
from regress_cli.linalg.summary import Summary, merge, summarise
from regress_cli.record import Record

# Of the error that is left in the linear predictor.
TOLERANCE = 1e-9
_MOST_PASSES = 200
# A step that is over this share of the one before calls for a new Hessian.
_SLOW = 0.2
# One lucky step does not show that the rest will shrink faster than this.
_FASTEST_RATE = 0.02
# Fits whose linear predictors are this close have nearly the same Hessian.
_NEAR = 0.1
# The Hessians of one pass may have this many numbers.
_HESSIAN_CELLS = 10_000_000
_CACHED_CELLS = 60_000
# A step that is this short on average has no effect on the deviance. It is still long if it moves
# some row this far, as it does when it is leaving that row's weight behind.
FLAT, LONG = 1e-7, 0.3


class Objective(Record, frozen=True):
    family: Family
    # Of the rows at their prior weights, with their target last.
    summary: Summary
    intercept: bool
    # The columns that are fitted, and what each of all the columns is divided by.
    columns: Ints
    divisors: Floats
    l1: Floats
    l2: Floats
    # The best constant.
    rate: float


class Fitted(Solution, frozen=True):
    # If the deviance falls for ever, the direction in which the slopes run off.
    runaway: Floats | None = None


class Iterates(Record, frozen=True):
    """What a pass is to measure."""

    centre: Floats
    # A row for each fit: its level, then its slopes.
    coefficients: Floats
    # The fits whose Hessians are wanted.
    anchors: list[int]


class Sums(Record, frozen=True):
    """With an item or a row for each fit."""

    losses: Floats
    scores: Floats
    curvatures: Floats
    # For each anchor. None where its curvature has overflowed.
    hessians: list[Summary | None]

    def of(self, fits: list[int]) -> "Sums":
        return Sums(self.losses[fits], self.scores[fits], self.curvatures[fits], self.hessians)

    def __add__(self, other: "Sums") -> "Sums":
        pairs = zip(self.hessians, other.hessians, strict=True)
        with np.errstate(all="ignore"):
            return Sums(
                self.losses + other.losses,
                self.scores + other.scores,
                self.curvatures + other.curvatures,
                [ours and theirs and merge(ours, theirs) for ours, theirs in pairs],
            )


def measure(
    family: Family, at: Iterates, x: Floats, y: Floats, prior: Floats, offset: Floats | None
) -> Sums:
    """It overwrites `x`."""
    x -= at.centre
    fits = len(at.coefficients)
    losses, totals, scores = np.zeros(fits), np.zeros(fits), np.zeros(at.coefficients.shape)
    weights, step = np.empty((len(at.anchors), len(y))), max(1, _CACHED_CELLS // fits)
    with np.errstate(all="ignore"):
        for rows in (slice(start, start + step) for start in range(0, len(y), step)):
            linear = at.coefficients[:, 1:] @ x[rows].T
            linear += at.coefficients[:, :1]
            if offset is not None:
                linear += offset[rows]
            loss, score, curvature = family.terms(y[rows], linear)
            score *= prior[rows]
            losses += loss @ prior[rows]
            totals += curvature @ prior[rows]
            scores[:, 0] += score.sum(axis=1)
            scores[:, 1:] += score @ x[rows]
            weights[:, rows] = curvature[at.anchors] * prior[rows]
        hessians = [
            _hessian(x if index == at.anchors[-1] else x.copy("F"), own)
            if totals[index] < 1e150
            else None
            for index, own in zip(at.anchors, weights, strict=True)
        ]
    return Sums(losses, scores, totals, hessians)


def _hessian(x: Floats, weights: Floats) -> Summary:
    return summarise(x, np.maximum(weights, 1e-280, out=weights))


@dataclass
class _Fit:
    l1: float
    l2: float
    # In (level, scaled slopes): where it is to be measured, and the best point so far.
    at: Floats
    best: Floats
    objective: float = np.inf
    quadratic: Quadratic | None = None
    # How far from it a Hessian may be taken, if it wants a new one.
    radius: float | None = _NEAR
    setbacks: int = 0
    # The length of its last step, and of all since its Hessian was taken.
    length: float = np.inf
    travelled: float = 0.0
    converged: bool = False
    runaway: Floats | None = None

    def penalty(self, point: Floats) -> float:
        return float(self.l1 * abs(point[1:]).sum() + self.l2 / 2 * point[1:] @ point[1:])

    def want_hessian(self) -> None:
        """Each time that a shared one has failed it, it asks for one from closer by."""
        self.radius = _NEAR / 4**self.setbacks
        self.setbacks += 1


def iterations(
    goal: Objective, starts: Sequence[Solution | None] = (), tolerance: float = TOLERANCE
) -> Generator[Iterates, Sums, list[Fitted]]:
    """`starts` may have a guess for any of the fits. The others start from the constant."""
    path = _Path(goal, tolerance)
    fits = [_Fit(l1, l2, path.null, path.null) for l1, l2 in zip(goal.l1, goal.l2, strict=True)]
    for fit, start in zip(fits, starts, strict=False):
        fit.at = path.point(start) if start and start.slopes.any() else path.null
    moving = sorted(fits, key=lambda fit: -fit.l1)
    for done in range(_MOST_PASSES):
        # The first pass measures the constant too, so that a worse guess can be given up.
        wanted = [fit.at for fit in moving] + ([] if done else [path.null])
        points = {id(point): point for point in wanted}
        places = list(map(list(points).index, map(id, wanted)))
        anchors = path.anchors(moving)
        of_hessians = [places[index] for index in sorted({*anchors.values()})]
        sums = yield Iterates(path.centre, path.coefficients(list(points.values())), of_hessians)
        for fit in () if done else fits:
            fit.objective = sums.losses[places[-1]] / goal.summary.weight
        path.advance(moving, sums.of(places), anchors)
        if not (moving := [fit for fit in moving if not fit.converged]):
            break
    return list(map(path.solution, fits))


def solve_rows(
    goal: Objective,
    rows: tuple[Floats, Floats, Floats, Floats | None],
    tolerance: float = TOLERANCE,
) -> list[Fitted]:
    """For rows that are at hand: x, y, prior weights and any offset."""
    x, *others = rows

    def make_pass(moving: Mapping[int, Iterates]) -> dict[int, Sums]:
        return {0: measure(goal.family, moving[0], x.copy("F"), *others)}  # type: ignore[arg-type]

    return reweight([iterations(goal, tolerance=tolerance)], make_pass)[0]


class _Path:
    def __init__(self, goal: Objective, tolerance: float) -> None:
        summary, family = goal.summary, goal.family
        self.goal, self.tolerance, self.divisors = goal, tolerance, goal.divisors[goal.columns]
        self.centre = summary.mean[:-1] * goal.intercept
        self.null = np.append(
            family.linear(goal.rate) * goal.intercept, np.zeros(len(goal.columns))
        )
        # Rows that all have the same target leave nothing to fit, and their level is infinite.
        self.is_settled = goal.intercept and not family.means[0] < goal.rate < family.means[1]
        self.ranges = (summary.high - summary.low)[goal.columns] / self.divisors
        self.root = summary.root(goal.intercept)[:, goal.columns] / self.divisors
        self.root /= np.sqrt(summary.weight)
        self.null_curvature = 0.0

    def point(self, solution: Solution) -> Floats:
        slopes = solution.slopes[self.goal.columns] * self.divisors
        return np.append(solution.about(self.centre).level * self.goal.intercept, slopes)

    def coefficients(self, points: Sequence[Floats]) -> Floats:
        scaled = np.array(points).T
        slopes = scattered(scaled[1:] / self.divisors[:, None], self.goal.columns, len(self.centre))
        return np.column_stack([scaled[0], slopes.T])

    def solution(self, fit: _Fit) -> Fitted:
        ((level, *slopes),) = self.coefficients([fit.at if fit.converged else fit.best])
        runaway = None if fit.runaway is None else self.coefficients([fit.runaway])[0, 1:]
        return Fitted(self.centre, level, np.array(slopes), fit.converged, runaway=runaway)

    def anchors(self, fits: Sequence[_Fit]) -> dict[int, int]:
        """For each fit that wants a Hessian, the fit at which one is to be taken."""
        wanting = [index for index, fit in enumerate(fits) if fit.radius is not None]
        most, anchors = max(1, _HESSIAN_CELLS // (self.goal.summary.factor.size + 1)), {}
        chosen: dict[int, Floats] = {}
        for index in wanting:
            own = self.root @ fits[index].at[1:]
            distances = {each: np.linalg.norm(own - other) for each, other in chosen.items()}
            nearest = min(distances, key=distances.__getitem__, default=index)
            if not chosen or (
                distances[nearest] > (fits[index].radius or 0) and len(chosen) < most
            ):
                chosen[index], nearest = own, index
            anchors[index] = nearest
        return anchors

    def advance(self, fits: Sequence[_Fit], sums: Sums, anchors: dict[int, int]) -> None:
        goal = self.goal
        self.null_curvature = self.null_curvature or sums.curvatures[-1]
        quadratics = {
            index: Quadratic(hessian, goal.columns, self.divisors, goal.intercept)
            for index, hessian in zip(sorted({*anchors.values()}), sums.hessians, strict=True)
            if hessian
        }
        earlier = self.null
        for index, fit in enumerate(fits):
            loss, curvature = sums.losses[index], sums.curvatures[index]
            objective = loss / goal.summary.weight + fit.penalty(fit.at)
            rounding = 1e-11 * (abs(loss) + curvature) / goal.summary.weight
            if self.is_settled:
                fit.at, fit.converged = self.null, True
            elif not (objective <= fit.objective + rounding < np.inf and curvature > 0):
                fit.at = (fit.at + fit.best) / 2 if fit.quadratic else fit.best
                fit.want_hessian()
            elif index in anchors and anchors[index] not in quadratics:
                fit.want_hessian()
            else:
                fit.best, fit.objective = fit.at, objective
                if index in anchors:
                    fit.quadratic, fit.radius, fit.travelled = quadratics[anchors[index]], None, 0
                score = sums.scores[index, np.append(0, goal.columns + 1)]
                score[1:] /= self.divisors
                self._step(fit, score, curvature, earlier, is_own=anchors.get(index) == index)
                earlier = fit.at

    def _step(
        self, fit: _Fit, score: Floats, curvature: float, earlier: Floats, is_own: bool
    ) -> None:
        """`earlier` is where the fit with the next stronger penalty has just gone."""
        assert fit.quadratic
        slopes, share = fit.at[1:], self.goal.summary.weight / curvature
        guess = slopes if slopes.any() else earlier[1:]
        step = fit.quadratic.step(score / curvature, slopes, fit.l1 * share, fit.l2 * share, guess)
        # By the rows' weights at the start, for those of rows that are fitted perfectly vanish.
        length = fit.quadratic.length(step) * min(1, np.sqrt(curvature / self.null_curvature))
        rate = max(length / fit.length, _FASTEST_RATE if fit.length < np.inf else 0.5)
        fit.at, fit.length, fit.travelled = fit.at + step, length, fit.travelled + length
        is_long = (abs(step[1:]) * self.ranges).max(initial=0) > LONG
        if is_own and is_long and length < FLAT and rate > _SLOW and not (fit.l1 or fit.l2):
            fit.converged, fit.runaway = True, step
        elif length < self.tolerance / 100 and (is_own or not is_long):
            fit.converged = True
        elif length * rate <= self.tolerance * (1 - rate) and not is_long:
            fit.converged = True  # the steps still to come add up as a geometric series
        elif fit.travelled > _NEAR or is_long:
            fit.radius = min(_NEAR, length)
        elif rate > _SLOW and fit.travelled > length:
            fit.want_hessian()
