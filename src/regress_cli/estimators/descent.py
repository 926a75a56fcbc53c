"""Fits by gradient descent: full batch on a summary, or streamed over the rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from operator import add

import numpy as np

from regress_cli.design.blueprint import Blueprint
from regress_cli.design.response import Response
from regress_cli.estimators.summaries import fits_exactly, summarise_rows
from regress_cli.estimators.trainer import Trainer
from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.linalg.penalised import penalties, scaled_problem
from regress_cli.linalg.proximal_gradient import Objective, descend
from regress_cli.linalg.solution import Solution, scales, scattered, through_means
from regress_cli.linalg.summary import Summary
from regress_cli.progress import track
from regress_cli.results.records import Step
from regress_cli.spec.kinds import Estimator
from regress_cli.spec.options import SolverSpec
from regress_cli.table.chunk import Chunk
from regress_cli.table.table import Table

_MOST_STEPS = {"gd": 100_000, "sgd": 50_000}
_LEAST_EPOCHS = 50
# Of the last step's size at a rate of 1, in standard deviations of the target.
_TOLERANCE = {"gd": 1e-8, "sgd": 1e-5}


@dataclass(frozen=True)
class Descent:
    solution: Solution
    steps: tuple[Step, ...]
    summary: Summary


def fit_by_descent(
    trainer: Trainer, candidate: Estimator, block: int | None, options: SolverSpec, seed: int
) -> Descent:
    task, blueprint = trainer.task, trainer.blueprints.get(candidate, block)
    rows = task.split.folds.training(task.split.roles, block)
    terms = blueprint.terms_for(candidate.kind.penalised)
    if options.solver == "gd" or fits_exactly(task.split.train_rows, blueprint.size):
        summary = trainer.summaries(candidate).training[block]
        terms = terms if candidate.kind.penalised else trainer.basis(candidate, block).kept
    else:
        summary = summarise_rows(task.table, blueprint, task.response, rows, spread_only=True)
    scale = scales(summary, True)
    l1, l2 = penalties(candidate, summary.weight)
    if options.solver == "gd":
        x, y, _ = scaled_problem(summary, task.settings)
        x = x[:, terms]
        objective = Objective(len(terms), l1, l2, partial(_measure, x, y), lambda: [x])
        steps_an_epoch = 1
    else:
        centre = summary.mean * task.settings.intercept
        scaled = _Scaled(blueprint, task.response, terms, centre, scale[terms], summary)
        size, random = options.batch_size, np.random.default_rng(seed)
        measure = partial(_measure_rows, task.table, scaled, rows)
        batches = partial(_batches, task.table, scaled, rows, size, random)
        objective = Objective(len(terms), l1, l2, measure, batches)
        steps_an_epoch = math.ceil(summary.rows / size)
    epochs = options.epochs or max(_LEAST_EPOCHS, _MOST_STEPS[options.solver] // steps_an_epoch)
    slopes, converged, steps = descend(
        objective,
        options.learning_rate or _safe_rate(next(iter(objective.batches()))),
        options.learning_rate is None,
        track(range(1, epochs + 1), "Descending", epochs),
        _TOLERANCE[options.solver],
    )
    slopes = scattered(slopes, terms, blueprint.size) / scale
    solution = through_means(summary, slopes, task.settings.intercept, converged)
    return Descent(replace(solution, slopes=blueprint.with_unseen_averaged(slopes)), steps, summary)


def _safe_rate(batch: Floats) -> float:
    """One over the batch's greatest curvature, by power iteration."""
    direction: Floats = np.random.default_rng(0).standard_normal(batch.shape[1:])
    curvature = 0.0
    for _ in range(30):
        direction = (batch @ direction) @ batch / (curvature or 1.0)
        curvature = float(np.linalg.norm(direction))
    return 1 / max(curvature, 1.0)


def _measure(x: Floats, y: Floats, slopes: Floats) -> tuple[float, Floats]:
    errors = x @ slopes - y
    return float(errors @ errors) / 2, errors @ x


@dataclass(frozen=True)
class _Scaled:
    """Rows as the scaler would leave them, each times the root of its share of the weight."""

    blueprint: Blueprint
    response: Response
    terms: Ints
    centre: Floats
    scale: Floats
    summary: Summary

    def rows(self, chunk: Chunk) -> tuple[Floats, Floats]:
        x = self.blueprint.matrix(chunk)
        x = x if len(self.terms) == x.shape[1] else x[:, self.terms]
        x -= self.centre[self.terms]
        root = np.sqrt(self.response.weights_or_ones(chunk) / self.summary.weight)
        x /= self.scale
        x *= root[:, None]
        return x, (self.response.as_fitted(chunk) - self.centre[-1]) * root

    def measure(self, slopes: Floats, chunk: Chunk, rows: Mask) -> Floats:
        chunk, total = chunk.take(rows), np.zeros(len(slopes) + 1)
        for batch in self.blueprint.batches(len(chunk)):
            total += np.r_[_measure(*self.rows(chunk.take(batch)), slopes)]
        return total


def _measure_rows(
    table: Table, scaled: _Scaled, rows: Mask, slopes: Floats
) -> tuple[float, Floats]:
    total = table.reduce("Descending", partial(scaled.measure, slopes), add, rows)
    return float(total[0]), total[1:]


def _batches(
    table: Table, scaled: _Scaled, rows: Mask, size: int, random: np.random.Generator
) -> Iterator[Floats]:
    """Chunks in random order. A batch is every k-th row, so that a sorted file mixes well."""
    for chunk, own in table.shuffled_chunks(random, rows):
        chunk = chunk.take(own)
        for run in scaled.blueprint.batches(len(chunk)):
            x = scaled.rows(chunk.take(run))[0]
            stride = math.ceil(len(x) / size)
            x = np.multiply(x, np.sqrt(scaled.summary.rows * stride / len(x)), order="C")
            yield from (x[start::stride] for start in random.permutation(stride))
