"""From scores to a choice. Only cross-validation has a say."""

import math
from collections.abc import Iterable, Sequence

from regress_cli.results.records import DegreeFit, Trial
from regress_cli.spec.kinds import KINDS, Estimator
from regress_cli.spec.metrics import Metric

# Scores this close differ by rounding.
_TIE = 1e-9


def standard_error(trial: Trial, folds: int) -> float:
    return (trial.score_sd or 0.0) / math.sqrt(max(1, folds - 1))


def choose(
    trials: Iterable[Trial], metric: Metric, rule: str, folds: int, baseline: float
) -> Trial:
    """The simplest of those that tie with the best or, by the 1se rule, are within noise of it."""
    trials, cost = list(trials), metric.cost
    best = min(trials, key=lambda trial: cost(trial.score))
    limit = cost(best.score) * (1 + _TIE) + 1e-3 * _TIE * cost(baseline)
    limit += standard_error(best, folds) if rule == "1se" else 0
    strongest: dict[Estimator, Trial] = {}
    for trial in sorted(trials, key=lambda trial: trial.alpha or 0):
        if cost(trial.score) <= limit:
            strongest[trial.path] = trial
    order = list(KINDS)
    return min(
        strongest.values(), key=lambda t: (t.degree, t.nonzero, order.index(t.model), cost(t.score))
    )


def by_degree(trials: Sequence[Trial], metric: Metric, folds: int) -> tuple[DegreeFit, ...]:
    """Each degree's best. One that is worse than the best degree, beyond noise, is marked."""
    degrees = sorted({trial.degree for trial in trials})
    if len(degrees) < 2:
        return ()

    def cost(trial: Trial) -> float:
        return metric.cost(trial.score)

    bests = [min((t for t in trials if t.degree == d), key=cost) for d in degrees]
    best = min(bests, key=cost)

    def verdict(trial: Trial) -> str:
        if cost(trial) <= cost(best) + standard_error(best, folds):
            return "best" if trial is best else "about as good"
        return "underfit" if trial.degree < best.degree else "overfit"

    return tuple(DegreeFit(t.degree, t.train_r2, t.r2, verdict(t)) for t in bests)
