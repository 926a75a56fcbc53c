"""Fits by gradient descent: full batch on a summary, or streamed over the rows."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
from msgspec.structs import asdict

from regress_cli.design.batch import Batch
from regress_cli.estimators.coefficients import Estimate
from regress_cli.estimators.folds import Fold
from regress_cli.estimators.task import Task
from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.penalised import scaled_problem
from regress_cli.linalg.proximal_gradient import Objective, descend
from regress_cli.linalg.scaled_rows import ScaledRows, ScaledSummary, SparseRows
from regress_cli.linalg.solution import Solution, scattered, through_means
from regress_cli.progress import track
from regress_cli.record import Record
from regress_cli.results.records import Step
from regress_cli.spec.kinds import Estimator

_MOST_STEPS = {"gd": 100_000, "sgd": 50_000}
_LEAST_EPOCHS, _BATCH_SIZE = 50, 256
# Of the last step's size at a rate of 1, in standard deviations of the target.
_TOLERANCE = {"gd": 1e-8, "sgd": 1e-5}


class _Descended(Solution, frozen=True):
    steps: tuple[Step, ...] = ()


def fit_by_descent(task: Task, fold: Fold, estimator: Estimator) -> Solution:
    design, summary, options = fold.design, fold.training, task.solver
    columns = np.arange(design.width) if estimator.kind.penalised else fold.estimable
    divisors = fold.divisors(estimator)
    objective = partial(Objective, len(columns), *estimator.penalties(summary.weight))
    if options.solver == "gd":
        whole = _whole(fold, columns, divisors)
        goal, steps_an_epoch = objective(whole.measure, lambda: [whole.curved]), 1
    else:
        # A step moves every slope, so it should have about a row for each.
        size = options.batch_size or max(_BATCH_SIZE, design.width - design.dense_width)
        random = np.random.default_rng(task.seed)
        stream = _Stream(task, fold, columns, divisors[columns], size, random)
        goal = objective(stream.measure, stream.batches)
        steps_an_epoch = math.ceil(summary.rows / size)
    epochs = options.epochs or max(_LEAST_EPOCHS, _MOST_STEPS[options.solver] // steps_an_epoch)
    slopes, converged, steps = descend(
        goal,
        options.learning_rate or _safe_rate(goal),
        options.learning_rate is None,
        track(range(1, epochs + 1), "Descending", epochs),
        _TOLERANCE[options.solver],
    )
    slopes = scattered(slopes, columns, design.width) / divisors
    solution = through_means(summary, slopes, design.intercept, converged)
    return _Descended(**asdict(solution), steps=tuple(Step(*step) for step in steps))


def descent_estimate(fold: Fold, solution: Solution, exact: Solution | None) -> Estimate:
    """With the RMS gap to the exact fit's predictions, in standard deviations of the target."""
    assert isinstance(solution, _Descended)
    estimate, summary = Estimate(solution, descent=solution.steps), fold.training
    if exact is None:
        return estimate
    gap = np.append(solution.slopes - exact.slopes, 0)
    squares = summary.squares(gap) / summary.weight
    squares += 0 if fold.design.intercept else (summary.mean @ gap) ** 2
    return estimate.replace(distance_from_exact=float(np.sqrt(squares) / summary.sd[-1]))


def _safe_rate(goal: Objective) -> float:
    """One over the first batch's greatest curvature, by power iteration."""
    batch, curvature = next(iter(goal.batches())), 0.0
    direction: Floats = np.random.default_rng(0).standard_normal(goal.size)
    for _ in range(30):
        direction = batch(direction) / (curvature or 1.0)
        curvature = float(np.linalg.norm(direction))
    return 1 / max(curvature, 1.0)


def _whole(fold: Fold, columns: Ints, divisors: Floats) -> ScaledRows | ScaledSummary:
    if fold.design.sparse:
        return ScaledSummary(fold.training, fold.design.intercept, columns, divisors[columns])
    x, y = scaled_problem(fold.training, fold.design.intercept, divisors)
    return ScaledRows(x[:, columns], y)


class _Stream(Record, frozen=True):
    task: Task
    fold: Fold
    columns: Ints
    divisors: Floats
    batch_size: int
    random: np.random.Generator

    def measure(self, slopes: Floats) -> tuple[float, Floats]:
        task, fold = self.task, self.fold
        sums = fold.design.scan(
            task.response,
            task.split.training(fold.block),
            lambda batch: np.append(*self._scaled(batch).measure(slopes)),
        )
        total = task.table.reduce("Descending", sums)
        return float(total[0]), total[1:]

    def batches(self) -> Iterator[Callable[[Floats], Floats]]:
        """Chunks in random order. A batch is every k-th row, so that a sorted file mixes well."""
        task, fold, design = self.task, self.fold, self.fold.design
        for chunk in task.table.shuffled_chunks(self.random, task.split.training(fold.block)):
            for _, run in design.batch(chunk, task.response).runs(design.dense_width + 1):
                stride = math.ceil(len(run) / self.batch_size)
                rows = self._scaled(run, fold.training.rows * stride / len(run), order="C")
                yield from (rows.every(stride, at).curved for at in self.random.permutation(stride))

    def _scaled(self, batch: Batch, times: float = 1.0, order: Any = "K") -> ScaledRows:
        """Rows as the scaler would leave them, each times the root of its share of the weight."""
        design, summary = self.fold.design, self.fold.training
        dense = len(self.columns) - (design.width - design.dense_width)
        centre, root = self._centre, np.sqrt(batch.weights * (times / summary.weight))
        x = design.matrix(batch)
        x = x if dense == design.dense_width else x[:, self.columns[:dense]]
        x -= centre[self.columns[:dense]]
        x /= self.divisors[:dense]
        x, y = np.multiply(x, root[:, None], order=order), (batch.y - centre[-1]) * root
        if not design.sparse:
            return ScaledRows(x, y)
        sparse = design.layout().matrix(design.entries(batch), root, self.divisors[dense:])
        return SparseRows(x, y, sparse, root, self._sparse_centre)

    @cached_property
    def _centre(self) -> Floats:
        return self.fold.training.mean * self.fold.design.intercept

    @cached_property
    def _sparse_centre(self) -> Floats:
        own = self._centre[self.fold.design.dense_width : -1]
        return own / self.divisors[-len(own) :]
