"""The one scorer. A predictor may hold a whole matrix of coefficients, a column for each fit."""

from collections.abc import Sequence

import numpy as np

from regress_cli.design.batch import Batch, Values
from regress_cli.design.design import Design
from regress_cli.errors import DataError
from regress_cli.estimators.folds import Fold, Study
from regress_cli.estimators.tally import EVERYTHING, NO_ROWS, Losses, Tally
from regress_cli.estimators.task import Task
from regress_cli.estimators.whitener import FULL_LEVERAGE, Whitener
from regress_cli.linalg import Floats
from regress_cli.linalg.smearing import Ratios
from regress_cli.linalg.solution import Solution
from regress_cli.model.intervals import Intervals
from regress_cli.model.predictor import Baseline, Predictor
from regress_cli.spec import limits
from regress_cli.spec.kinds import Estimator
from regress_cli.table.places import Places
from regress_cli.table.scan import Scan, by_name, combined, each, ready
from regress_cli.table.split import Rows, Split


def scoring(
    predictor: Predictor,
    rows: Rows,
    names: frozenset[str] = EVERYTHING,
    intervals: Intervals | None = None,
    level: float = 0.95,
) -> Scan[Tally]:
    """With `intervals`, it also counts the rows that they cover."""
    if not rows.count:
        return ready(NO_ROWS)
    family = predictor.scored_as or predictor.response.scored_as
    losses = Losses(names, family, predictor.quantile, rows.count)

    def per_batch(batch: Batch) -> Tally:
        linear = predictor.linear(batch)
        predicted = predictor.in_units(linear)
        places = batch.places if predicted.ndim == 1 else None
        tally = Tally.of(losses, batch.actual, predicted, batch.weights, batch.offset, places)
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
        name: scoring(predictor, rows, EVERYTHING, intervals, level)
        for name, rows in split.sets.items()
    }
    if "train" in scans:  # whose tenths are shown only if there are no others
        names = EVERYTHING - {"bins"} if len(scans) > 1 else EVERYTHING
        scans["train"] = scoring(predictor, split.sets["train"], names)
    return by_name(scans)


def scoring_baseline(predictor: Predictor, split: Split, baseline: Baseline) -> Scan[Tally]:
    """On the last of those sets."""
    *_, rows = split.sets.values()
    mean = Predictor.constant(predictor.response, baseline.mean)
    mean = mean.replace(scored_as=predictor.scored_as)
    return _with_pinball(scoring(mean, rows), mean, rows, predictor.quantile, baseline)


def validating_baseline(study: Study) -> Scan[list[Tally]]:
    """In each fold. It is a fit too: one with no terms."""
    task, scans = study.task, []
    for block in [None] if task.by_leverage else task.split.folds:
        fold, baseline = Fold(block, Design(), study.targets[block], None), study.baselines[block]
        mean, rows = validation(task, fold, Predictor.constant(task.response, baseline.mean))
        scans.append(_with_pinball(scoring(mean, rows), mean, rows, task.quantile, baseline))
    return each(scans)


def _with_pinball(
    others: Scan[Tally], mean: Predictor, rows: Rows, quantile: float | None, baseline: Baseline
) -> Scan[Tally]:
    """That loss has a best constant of its own."""
    if quantile is None or baseline.quantile is None:
        return others
    constant = Predictor.constant(mean.response, baseline.quantile).replace(quantile=quantile)

    def both(tally: Tally, own: Tally) -> Tally:
        return tally.replace(losses={**tally.losses, "pinball": own.losses["pinball"]})

    return combined(both, others, scoring(constant, rows, frozenset(["pinball"])))


def smeared(
    task: Task, fold: Fold, estimators: Sequence[Estimator], solution: Solution
) -> Scan[Predictor]:
    predictor = Predictor(fold.design, task.response, solution, quantile=task.quantile)
    return smearing(predictor, task.split.training(fold.block), estimators)


def smearing(predictor: Predictor, rows: Rows, estimators: Sequence[Estimator]) -> Scan[Predictor]:
    """The predictor, with Duan's factor for a log target, from the rows that it was fitted on."""
    response, applies = predictor.response, np.array([e.kind.predicts_mean for e in estimators])
    if not response.is_transformed or not applies.any():
        return ready(predictor)

    def per_batch(batch: Batch) -> Ratios:
        linear = predictor.linear(batch).reshape(len(batch), -1)
        return Ratios.of(batch.y[:, None] - linear, batch.weights, batch.places)

    def conclude(ratios: Ratios) -> Predictor:
        factors, left_out = ratios.factors()
        factors = np.where(applies, factors, 1).reshape(np.shape(predictor.solution.level))
        return predictor.replace(smearing=factors, not_smeared=tuple(left_out.tolist()))

    return predictor.design.scan(response, rows, per_batch, width=_width(predictor)).then(conclude)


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
    return predictor.design.unlabelled_width + 2 * np.size(predictor.solution.level)
