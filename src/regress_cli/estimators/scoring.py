"""The scoring passes: a fitted rule's errors on training, test and held-out rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import add
from typing import TypeVar

import numpy as np

from regress_cli.design.response import Response
from regress_cli.errors import DataError
from regress_cli.estimators.covariance import FULL_LEVERAGE, Whitener
from regress_cli.estimators.sets import SETS, TRAIN
from regress_cli.estimators.task import Task
from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.linalg.tally import Tally, tally
from regress_cli.model.intervals import Analytic, Conformal
from regress_cli.model.predictor import Predictor
from regress_cli.spec import limits
from regress_cli.table.chunk import Chunk
from regress_cli.table.places import Places
from regress_cli.table.split import Folds
from regress_cli.table.table import Table

K = TypeVar("K")

# Intervals gain nothing from more held-out errors than this.
_ERRORS_KEPT = 100_000
_SCRAMBLER = 0x9E3779B97F4B


@dataclass(frozen=True)
class Scorer:
    predictor: Predictor
    response: Response
    intervals: Analytic | Conformal | None = None
    confidence: float = 0.95

    def tally(self, chunk: Chunk, held_out: bool) -> Tally:
        linear, weights = self.predictor.linear(chunk), self.response.weights_of(chunk)
        inside = None
        if held_out and self.intervals and self.intervals.reaches(self.confidence):
            margins = self.intervals.margins(self.predictor, chunk, weights, self.confidence, False)
            ends = (linear - margins, linear + margins)
            with np.errstate(over="ignore"):
                low, high = map(np.exp, ends) if self.predictor.log_target else ends
            inside = (low <= self.response.actual(chunk)) & (self.response.actual(chunk) <= high)
        return tally(self.response.actual(chunk), self.predictor.in_units(linear), weights, inside)


def score_sets(
    table: Table, scorer: Scorer, sets: Ints, mean: float | None = None
) -> dict[str, Tally]:
    """By name, for each set that has rows. The baseline `mean` is scored on the last of them."""
    present = [index for index in range(len(SETS)) if (sets == index).any()]
    return table.reduce("Scoring", partial(_score_sets, scorer, present, mean), _add_each, sets)


def _score_sets(
    scorer: Scorer, present: list[int], mean: float | None, chunk: Chunk, sets: Ints
) -> dict[str, Tally]:
    rows = {index: chunk.take(sets == index) for index in present}
    tallies = {SETS[index]: scorer.tally(rows[index], held_out=index != TRAIN) for index in rows}
    if mean is not None:
        last, response = rows[present[-1]], scorer.response
        tallies["baseline"] = tally(response.actual(last), mean, response.weights_of(last))
    return tallies


def _add_each(left: dict[K, Tally], right: dict[K, Tally]) -> dict[K, Tally]:
    return {name: left[name] + right[name] for name in left}


def smeared(task: Task, predictors: Mapping[int | None, Predictor]) -> dict[int | None, Predictor]:
    """Each fold's predictor with Duan's factor: its training rows' mean of exp(residual)."""
    look = partial(_smearing_sums, dict(predictors), task.response, task.split.folds)
    sums = task.table.reduce("Smearing", look, add, task.split.roles)
    return {
        block: replace(predictor, smearing=float(total / weight))
        for (block, predictor), (total, weight) in zip(predictors.items(), sums, strict=True)
    }


def _smearing_sums(
    predictors: dict[int | None, Predictor],
    response: Response,
    folds: Folds,
    chunk: Chunk,
    roles: Ints,
) -> Floats:
    sums = []
    for block, predictor in predictors.items():
        rows = chunk.take(folds.training(roles, block))
        weights = response.weights_or_ones(rows)
        sums.append(
            [weights @ np.exp(response.as_fitted(rows) - predictor.linear(rows)), weights.sum()]
        )
    return np.array(sums)


@dataclass(frozen=True)
class HeldOut:
    """Training rows, each predicted by a fit that did not see it."""

    tally: Tally
    # Absolute, on the fitted scale, at unit weight. Of many rows, a sample.
    errors: Floats

    @classmethod
    def of(cls, parts: Sequence["HeldOut"]) -> "HeldOut":
        return cls(
            sum((p.tally for p in parts), Tally()), np.concatenate([p.errors for p in parts])
        )


def held_out_by_folds(task: Task, predictors: Mapping[int | None, Predictor]) -> HeldOut:
    look = partial(_by_folds, dict(predictors), task.response, _stride(task))
    return HeldOut.of(task.table.gather("Cross-validating", look, task.split.roles))


def _by_folds(
    predictors: dict[int | None, Predictor],
    response: Response,
    stride: int,
    chunk: Chunk,
    roles: Ints,
) -> HeldOut:
    parts = []
    for block, predictor in predictors.items():
        rows = chunk.take(roles == block)
        parts.append(_held_out(predictor, response, rows, predictor.linear(rows), stride))
    return HeldOut.of(parts)


def held_out_by_leverage(task: Task, whiten: Whitener) -> HeldOut:
    """OLS without row i misses it by residual / (1 - leverage)."""
    look = partial(_by_leverage, whiten, task.table.places, _stride(task))
    return HeldOut.of(task.table.gather("Leaving one out", look, task.split.roles >= 0))


def _by_leverage(
    whiten: Whitener, places: Places, stride: int, chunk: Chunk, training: Mask
) -> HeldOut:
    chunk, response = chunk.take(training), whiten.response
    misses = np.empty(len(chunk))
    for batch in whiten.predictor.blueprint.batches(len(chunk)):
        leverage, residuals = whiten.leverage(chunk.take(batch))
        if leverage.max() > FULL_LEVERAGE:
            raise DataError(
                f"{places.where(chunk.places[batch][leverage.argmax()])} has leverage 1, so "
                f"--cv loo would have to refit, which is refused above "
                f"{limits.LEAVE_ONE_OUT_REFITS} rows.",
                "Use --cv 10.",
            )
        misses[batch] = residuals / (1 - leverage)
    linear = response.as_fitted(chunk) - misses / np.sqrt(response.weights_or_ones(chunk))
    return _held_out(whiten.predictor, response, chunk, linear, stride)


def _stride(task: Task) -> int:
    return -(-task.split.train_rows // _ERRORS_KEPT)


def _held_out(
    predictor: Predictor, response: Response, rows: Chunk, linear: Floats, stride: int
) -> HeldOut:
    errors = abs(response.as_fitted(rows) - linear) * np.sqrt(response.weights_or_ones(rows))
    scores = tally(response.actual(rows), predictor.in_units(linear), response.weights_of(rows))
    scrambled = (
        rows.places * _SCRAMBLER >> 16
    ) & 0xFFFFFFFF  # so as to follow no rhythm in the rows
    return HeldOut(scores, errors[scrambled % stride == 0])
