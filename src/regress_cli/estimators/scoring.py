"""The one scorer. A predictor may hold a whole matrix of coefficients, a column for each fit."""

from collections.abc import Iterable, Sequence

import numpy as np

from regress_cli.design.batch import Batch, Values
from regress_cli.design.design import Design
from regress_cli.errors import DataError
from regress_cli.estimators.covariance import FULL_LEVERAGE, Whitener
from regress_cli.estimators.folds import Fold, Study
from regress_cli.estimators.tally import LOSSES, NO_ROWS, Tally
from regress_cli.estimators.task import Task
from regress_cli.linalg import Floats
from regress_cli.linalg.smearing import Ratios
from regress_cli.linalg.solution import Solution
from regress_cli.model.intervals import Intervals
from regress_cli.model.predictor import Predictor
from regress_cli.spec import limits
from regress_cli.spec.kinds import Estimator
from regress_cli.spec.metrics import Loss
from regress_cli.table.places import Places
from regress_cli.table.scan import Scan, by_name, each, ready
from regress_cli.table.split import Rows, Split


def scoring(
    predictor: Predictor,
    rows: Rows,
    losses: Iterable[Loss] = LOSSES,
    intervals: Intervals | None = None,
    level: float = 0.95,
) -> Scan[Tally]:
    """With `intervals`, it also counts the rows that they cover."""
    if not rows.count:
        return ready(NO_ROWS)

    def per_batch(batch: Batch) -> Tally:
        linear = predictor.linear(batch)
        predicted = predictor.in_units(linear)
        tally = Tally.of(batch.actual, predicted, batch.weights, losses)
        if predicted.ndim == 1:
            tally = tally.with_worst(batch.actual - predicted, batch.weights, batch.places)
        if not intervals or not intervals.reaches(level):
            return tally
        low, high = intervals.bounds(predictor, batch, linear, batch.weights, level)
        return tally.replace(covered=int(((low <= batch.actual) & (batch.actual <= high)).sum()))

    return predictor.design.scan(predictor.response, rows, per_batch, width=_width(predictor))


def scoring_sets(
    predictor: Predictor, split: Split, intervals: Intervals | None, level: float
) -> Scan[dict[str, Tally]]:
    """Training, test and new rows, each if there are any."""
    scans = {
        name: scoring(predictor, rows, LOSSES, None if name == "train" else intervals, level)
        for name, rows in split.sets.items()
    }
    return by_name(scans)


def scoring_mean(predictor: Predictor, split: Split, mean: float) -> Scan[Tally]:
    """The baseline, on the last of those sets."""
    *_, rows = split.sets.values()
    return scoring(Predictor.constant(predictor.response, mean), rows)


def validating_mean(study: Study) -> Scan[list[Tally]]:
    """The baseline in each fold. It is a fit too: one with no terms."""
    task, scans = study.task, []
    for block in [None] if task.by_leverage else task.split.folds:
        fold = Fold(block, Design(), study.targets[block], None)
        mean = Predictor.constant(task.response, fold.training.mean[0])
        scans.append(scoring(*validation(task, fold, mean)))
    return each(scans)


def smeared(
    task: Task, fold: Fold, estimators: Sequence[Estimator], solution: Solution
) -> Scan[Predictor]:
    """The predictor, with Duan's factor for a log target."""
    predictor = Predictor(fold.design, task.response, solution)
    applies = np.array([each.kind.predicts_mean for each in estimators])
    if not task.response.is_transformed or not applies.any():
        return ready(predictor)

    def per_batch(batch: Batch) -> Ratios:
        linear = predictor.linear(batch).reshape(len(batch), -1)
        return Ratios.of(batch.y[:, None] - linear, batch.weights, batch.places)

    def conclude(ratios: Ratios) -> Predictor:
        factors, left_out = ratios.factors()
        smearing = np.where(applies, factors, 1).reshape(np.shape(solution.level))
        return predictor.replace(smearing=smearing, not_smeared=tuple(left_out.tolist()))

    rows = task.split.training(fold.block)
    return fold.design.scan(task.response, rows, per_batch, width=_width(predictor)).then(conclude)


def validation(task: Task, fold: Fold, predictor: Predictor) -> tuple[Predictor, Rows]:
    """What predicts a fold's held-out rows, and those rows."""
    if fold.block is not None:  # else it is leave-one-out by leverage
        return predictor, task.split.having(fold.block)
    whiten = Whitener(fold.design, predictor.solution, fold.basis, fold.training.weight)
    left_out = _LeftOut(
        fold.design, task.response, predictor.solution, whiten=whiten, places=task.table.places
    )
    return left_out, task.split.training()


class _LeftOut(Predictor, frozen=True, kw_only=True):
    """OLS without row i misses it by residual / (1 - leverage)."""

    whiten: Whitener
    places: Places

    def linear(self, values: Values) -> Floats:
        assert isinstance(values, Batch)
        leverage = self.whiten.leverage(values)
        if leverage.max() > FULL_LEVERAGE:
            raise DataError(
                f"{self.places.where(values.places[leverage.argmax()])} has leverage 1, so "
                f"--cv loo would have to refit, which is refused above "
                f"{limits.LEAVE_ONE_OUT_REFITS} rows.",
                "Use --cv 10.",
            )
        return (values.y - (values.y - super().linear(values).T) / (1 - leverage)).T


def _width(predictor: Predictor) -> int:
    """The numbers that a row takes: its columns but for labels, and a prediction from each fit."""
    return predictor.design.dense_width + 2 * np.size(predictor.solution.level)
