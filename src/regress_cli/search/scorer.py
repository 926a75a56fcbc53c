"""What an engine reports for a candidate, and the scores that follow from it."""

from collections.abc import Sequence

import numpy as np

from regress_cli.estimators.tally import Tally, pooled
from regress_cli.linalg import finite, ratio
from regress_cli.record import Record
from regress_cli.results.records import Trial
from regress_cli.spec.kinds import Estimator
from regress_cli.spec.metrics import METRICS, Metric

_WORST = 1e300


class FoldErrors(Record, frozen=True):
    """A tally for each fold."""

    held_out: Sequence[Tally]
    training: Sequence[Tally]
    converged: bool


class Scorer(Record, frozen=True):
    """Turns fold errors into scores, the same way for every candidate and either engine."""

    metric: Metric
    # Leave-one-out pools its errors, since one row's RMSE is just its absolute error.
    pools: bool

    @property
    def losses(self) -> frozenset[str]:
        return frozenset([self.metric.loss, METRICS["r2"].loss])

    def score(self, folds: Sequence[Tally]) -> tuple[float, float | None]:
        """The score, and its standard deviation over the folds as GridSearchCV gives it."""
        metric = self.metric
        scores = np.array([fold.score(metric) for fold in folds])
        if not self.pools:
            return float(scores.mean()), finite(scores.std())
        score, losses = pooled(folds).score(metric), scores ** (1 / metric.power)
        slope = ratio(metric.power, score ** (1 / metric.power - 1))  # the delta method
        return score, finite(slope * losses.std()) if len(folds) > 1 else None

    def trial(self, candidate: Estimator, errors: FoldErrors, nonzero: int) -> Trial:
        with np.errstate(invalid="ignore", over="ignore"):  # a wild candidate may score infinity
            score, spread = self.score(errors.held_out)
        r2, training = METRICS["r2"], errors.training
        unexplained = ratio(
            sum(t.losses[r2.loss] for t in training), sum(t.spread for t in training)
        )
        return Trial(
            candidate.model,
            candidate.alpha,
            candidate.l1_ratio,
            candidate.degree,
            score=score if self.metric.cost(score) < _WORST else self.metric.cost(_WORST),
            score_sd=spread,
            train_score=sum(fold.score(self.metric) for fold in training) / len(training),
            r2=finite(pooled(errors.held_out).score(r2)),
            train_r2=finite(1 - unexplained),
            nonzero=nonzero,
        )
