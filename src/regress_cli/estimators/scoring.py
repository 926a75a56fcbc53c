"""The one scorer. A predictor may hold a whole matrix of coefficients, a column for each fit."""

from collections.abc import Iterable, Sequence

import numpy as np

from regress_cli.design.batch import Batch, Values
from regress_cli.design.design import Design
from regress_cli.errors import DataError
from regress_cli.estimators.covariance import FULL_LEVERAGE, Whitener
from regress_cli.estimators.folds import Fold, Study
from regress_cli.estimators.tally import LOSSES, Tally
from regress_cli.estimators.task import Task
from regress_cli.linalg import Floats
from regress_cli.linalg.solution import Solution
from regress_cli.model.intervals import Intervals, bounds
from regress_cli.model.predictor import Predictor
from regress_cli.spec import limits
from regress_cli.spec.kinds import Estimator
from regress_cli.spec.metrics import Loss
from regress_cli.table.chunk import Chunk
from regress_cli.table.places import Places
from regress_cli.table.scan import Scan, by_name, each, ready, scan
from regress_cli.table.split import Rows, Split

# Intervals gain nothing from more held-out errors than this.
_ERRORS_KEPT = 100_000
_SCRAMBLER = 0x9E3779B97F4B


def scoring(
    predictor: Predictor,
    rows: Rows,
    losses: Iterable[Loss] = LOSSES,
    intervals: Intervals | None = None,
    level: float = 0.95,
) -> Scan[Tally]:
    """With `intervals`, it also counts the rows that they cover."""

    def per_batch(batch: Batch) -> Tally:
        linear = predictor.linear(batch)
        tally = Tally.of(batch.actual, predictor.in_units(linear), batch.weights, losses)
        if not intervals or not intervals.reaches(level):
            return tally
        margins = intervals.margins(predictor, batch, batch.weights, level)
        low, high = bounds(predictor, linear, margins, of_mean=False)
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
    """The predictor, with Duan's factor for a log target: the training mean of exp(residual)."""
    predictor = Predictor(fold.design, task.response, solution, estimators[0].family)
    applies = np.array([each.kind.predicts_mean for each in estimators])
    if not task.response.is_transformed or not applies.any():
        return ready(predictor)
    weight = fold.training.weight

    def per_batch(batch: Batch) -> Floats:
        return predictor.link.inverse(batch.y - predictor.linear(batch).T) @ batch.weights / weight

    rows = task.split.training(fold.block)
    factors = fold.design.scan(task.response, rows, per_batch, width=_width(predictor))
    return factors.then(
        lambda found: predictor.replace(smearing=np.where(applies, found, 1).reshape(found.shape))
    )


def validation(task: Task, fold: Fold, predictor: Predictor) -> tuple[Predictor, Rows]:
    """What predicts a fold's held-out rows, and those rows."""
    if fold.block is not None:  # else it is leave-one-out by leverage
        return predictor, task.split.having(fold.block)
    whiten = Whitener(fold.design, predictor.solution, fold.basis, fold.training.weight)
    left_out = _LeftOut(
        fold.design, task.response, predictor.solution, whiten=whiten, places=task.table.places
    )
    return left_out, task.split.training()


def held_out_errors(task: Task, predictor: Predictor, rows: Rows) -> Scan[Floats]:
    """Absolute, on the fitted scale, at unit weight. Of many rows, a sample."""
    stride = -(-task.split.sets["train"].count // _ERRORS_KEPT)

    def per_chunk(chunk: Chunk) -> list[Floats]:
        scrambled = (chunk.places * _SCRAMBLER >> 16) & 0xFFFFFFFF  # to follow no rhythm of rows
        batch = predictor.design.batch(chunk.take(scrambled % stride == 0), predictor.response)
        runs = (some for _, some in batch.runs(_width(predictor)))
        return [abs(some.y - predictor.linear(some)) * np.sqrt(some.weights) for some in runs]

    return scan(rows, per_chunk).then(lambda pieces: np.concatenate([[], *pieces]))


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
