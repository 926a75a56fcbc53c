"""What an engine reports for a candidate, and the scores that follow from it."""

from dataclasses import dataclass

import numpy as np

from regress_cli.linalg import Floats, finite, ratio
from regress_cli.results.records import Trial
from regress_cli.spec.kinds import Estimator


@dataclass(frozen=True)
class Sums:
    """One item a fold. `absolute` may be NaN unless the metric is MAE."""

    weight: Floats
    squared: Floats
    absolute: Floats

    def scores(self, metric: str) -> Floats:
        return (
            self.absolute / self.weight if metric == "mae" else np.sqrt(self.squared / self.weight)
        )


@dataclass(frozen=True)
class FoldErrors:
    held_out: Sums
    training: Sums
    converged: bool = True


@dataclass(frozen=True)
class Yardstick:
    """Turns fold errors into scores, the same way for every candidate and either engine."""

    metric: str
    # Leave-one-out pools its errors, since one row's RMSE is just its absolute error.
    pooled: bool
    held_out_spread: float
    training_spread: float

    def score(self, sums: Sums) -> tuple[float, float | None]:
        """The score, and its standard deviation over the folds as GridSearchCV gives it."""
        scores = sums.scores(self.metric)
        if not self.pooled:
            return float(scores.mean()), finite(scores.std())
        losses = scores if self.metric == "mae" else scores**2
        mean = float(np.average(losses, weights=sums.weight))
        score = mean if self.metric == "mae" else mean**0.5
        spread = losses.std() if self.metric == "mae" else ratio(losses.std(), 2 * score)
        return score, finite(spread) if len(losses) > 1 else None

    def trial(self, candidate: Estimator, errors: FoldErrors, nonzero: int) -> Trial:
        with np.errstate(invalid="ignore", over="ignore"):  # a wild candidate may score infinity
            score, spread = self.score(errors.held_out)
        return Trial(
            candidate.model,
            candidate.alpha,
            candidate.l1_ratio,
            candidate.degree,
            score=min(score, 1e300) if score == score else 1e300,
            score_sd=spread,
            train_score=float(errors.training.scores(self.metric).mean()),
            r2=finite(1 - ratio(errors.held_out.squared.sum(), self.held_out_spread)),
            train_r2=finite(1 - ratio(errors.training.squared.sum(), self.training_spread)),
            nonzero=nonzero,
        )


def candidate_of(trial: Trial) -> Estimator:
    return Estimator(trial.model, trial.alpha, trial.l1_ratio, trial.degree)
