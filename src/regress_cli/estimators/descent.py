"""Fits by gradient descent: full batch on a summary, or streamed over the rows."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
from msgspec.structs import asdict

from regress_cli.design.batch import Batch
from regress_cli.estimators.coefficients import Estimate
from regress_cli.estimators.folds import Fold
from regress_cli.estimators.task import Task
from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.penalised import scaled_problem
from regress_cli.linalg.proximal_gradient import Objective, descend
from regress_cli.linalg.solution import Solution, scattered, through_means
from regress_cli.progress import track
from regress_cli.record import Record
from regress_cli.results.records import Step
from regress_cli.spec.kinds import Estimator

_MOST_STEPS = {"gd": 100_000, "sgd": 50_000}
_LEAST_EPOCHS = 50
# Of the last step's size at a rate of 1, in standard deviations of the target.
_TOLERANCE = {"gd": 1e-8, "sgd": 1e-5}


class _Descended(Solution, frozen=True):
    steps: tuple[Step, ...] = ()


def fit_by_descent(task: Task, fold: Fold, estimator: Estimator) -> Solution:
    design, summary, options = fold.design, fold.training, task.solver
    columns = design.fitted_columns(estimator.kind.penalised)
    if not estimator.kind.penalised and not summary.spread_only:
        columns = fold.basis.kept
    divisors = fold.divisors(estimator)
    objective = partial(Objective, len(columns), *estimator.penalties(summary.weight))
    if options.solver == "gd":
        x, y = scaled_problem(summary, design.intercept, divisors)
        x = x[:, columns]
        goal, steps_an_epoch = objective(partial(_measure, x, y), lambda: [x]), 1
    else:
        stream = _Stream(task, fold, columns, divisors[columns], np.random.default_rng(task.seed))
        goal = objective(stream.measure, stream.batches)
        steps_an_epoch = math.ceil(summary.rows / options.batch_size)
    epochs = options.epochs or max(_LEAST_EPOCHS, _MOST_STEPS[options.solver] // steps_an_epoch)
    slopes, converged, steps = descend(
        goal,
        options.learning_rate or _safe_rate(next(iter(goal.batches()))),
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
    gap = summary.root(fold.design.intercept)[:, :-1] @ (solution.slopes - exact.slopes)
    distance = np.linalg.norm(gap) / np.linalg.norm(summary.factor[:, -1])
    return estimate.replace(distance_from_exact=float(distance))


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


class _Stream(Record, frozen=True):
    task: Task
    fold: Fold
    columns: Ints
    divisors: Floats
    random: np.random.Generator

    def measure(self, slopes: Floats) -> tuple[float, Floats]:
        task, fold = self.task, self.fold
        sums = fold.design.scan(
            task.response,
            task.split.training(fold.block),
            lambda batch: np.append(*_measure(*self._scaled(batch), slopes)),
        )
        total = task.table.reduce("Descending", sums)
        return float(total[0]), total[1:]

    def batches(self) -> Iterator[Floats]:
        """Chunks in random order. A batch is every k-th row, so that a sorted file mixes well."""
        task, fold, design = self.task, self.fold, self.fold.design
        for chunk in task.table.shuffled_chunks(self.random, task.split.training(fold.block)):
            for _, run in design.batch(chunk, task.response).runs(design.width + 1):
                x, stride = self._scaled(run)[0], math.ceil(len(run) / task.solver.batch_size)
                x = np.multiply(x, np.sqrt(fold.training.rows * stride / len(x)), order="C")
                yield from (x[start::stride] for start in self.random.permutation(stride))

    def _scaled(self, batch: Batch) -> tuple[Floats, Floats]:
        """Rows as the scaler would leave them, each times the root of its share of the weight."""
        design, summary = self.fold.design, self.fold.training
        centre, root = summary.mean * design.intercept, np.sqrt(batch.weights / summary.weight)
        x = design.matrix(batch)
        x = x if len(self.columns) == design.width else x[:, self.columns]
        x -= centre[self.columns]
        x /= self.divisors
        x *= root[:, None]
        return x, (batch.y - centre[-1]) * root
