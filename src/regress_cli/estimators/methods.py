"""The ways of fitting. This is the one place that chooses among them."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import starmap

import numpy as np

from regress_cli.design.batch import Batch
from regress_cli.estimators import glm, ols
from regress_cli.estimators.coefficients import Estimate, term_tests
from regress_cli.estimators.descent import descent_estimate, fit_by_descent
from regress_cli.estimators.folds import Fold
from regress_cli.estimators.glm import fit_family
from regress_cli.estimators.memory import check_memory
from regress_cli.estimators.task import Task
from regress_cli.linalg.least_squares import solve
from regress_cli.linalg.penalised import solve_path
from regress_cli.linalg.robust import LOSSES, Iterate, Loss, Sums, measure, solve_robust
from regress_cli.linalg.solution import Solution, side_by_side
from regress_cli.linalg.sparse_penalised import solve_sparse_path
from regress_cli.linalg.sparse_summary import SparseSummary
from regress_cli.progress import track
from regress_cli.record import Record
from regress_cli.results.records import Inference
from regress_cli.spec.kinds import Estimator
from regress_cli.table.scan import Scan, by_name, copies, joined, ready
from regress_cli.table.threads import Threads

# Estimators that differ only in alpha.
AlphaPath = Sequence[Estimator]

# Below this many columns a solve is mostly Python, which threads only slow down.
_COLUMNS_WORTH_THREADS = 100
# Copies of a quantile fit's matrix that are alive at once, in our code and statsmodels'.
_QUANTILE_COPIES = 12


class Method(Record, frozen=True):
    # For each fold, a solution for each estimator.
    fit: Callable[[Task, Sequence[Fold], AlphaPath], list[list[Solution]]]
    # What can be said of the fit to all the training rows.
    conclude: Callable[[Task, Fold, Estimator, Solution], Scan[Estimate]]
    # Whether a fold costs more than algebra on its summary.
    reads_rows: bool = False
    # Whether its conclusion has intervals, which must otherwise come from held-out errors.
    gives_intervals: bool = False


def fit_path(
    method: Method, task: Task, folds: Sequence[Fold], path: AlphaPath
) -> list[dict[int | None, Solution]]:
    """For each estimator, its solution in each fold, by the block that the fold holds out."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Objective did not converge")  # it becomes a finding
        fitted = method.fit(task, folds, path)
    by_estimator: list[dict[int | None, Solution]] = [{} for _ in path]
    for fold, solutions in zip(folds, fitted, strict=True):
        fits = side_by_side(solutions)
        slopes = fold.design.with_lacking_averaged(fits.slopes)
        levels = fits.level + fits.centre @ (slopes - fits.slopes)
        if not path[0].kind.penalised:
            slopes = fold.design.against_reference(slopes)
        for index, (own, solution) in enumerate(zip(by_estimator, solutions, strict=True)):
            own[fold.block] = solution.replace(level=float(levels[index]), slopes=slopes[:, index])
    return by_estimator


def _from_summaries(
    solver: Callable[[Fold, AlphaPath], list[Solution]],
    task: Task,
    folds: Sequence[Fold],
    path: AlphaPath,
) -> list[list[Solution]]:
    calls = [(fold, path) for fold in folds]
    if len(folds) < 2 or folds[0].design.width <= _COLUMNS_WORTH_THREADS:
        return list(track(starmap(solver, calls), "Fitting", len(calls)))
    if not folds[0].design.sparse:
        import scipy.linalg  # noqa: F401 - its BLAS must be loaded to be held to one thread

    return list(track(Threads(task.threads).map(solver, calls), "Fitting", len(calls)))


def _least_squares(fold: Fold, path: AlphaPath) -> list[Solution]:
    converged = not fold.within or fold.within.effects.converged
    return [solve(fold.training, fold.basis).replace(converged=converged)]


def _penalised(fold: Fold, path: AlphaPath) -> list[Solution]:
    summary, design = fold.training, fold.design
    l1, l2 = np.array([estimator.penalties(summary.weight) for estimator in path]).T
    if isinstance(summary, SparseSummary):
        return solve_sparse_path(summary, design.intercept, fold.divisors(path[0]), l1, l2)
    return solve_path(summary, design.intercept, fold.divisors(path[0]), l1, l2)


def _reweighted(task: Task, folds: Sequence[Fold], path: AlphaPath) -> list[list[Solution]]:
    loss = LOSSES[path[0].kind.loss]

    def make_pass(moving: Mapping[int, Iterate]) -> dict[int, Sums]:
        scans = {index: _measuring(task, folds[index], loss, at) for index, at in moving.items()}
        return task.table.reduce("Reweighting", by_name(scans))

    solutions = solve_robust([(fold.training, fold.basis) for fold in folds], make_pass)
    return [[solution] for solution in solutions]


def _measuring(task: Task, fold: Fold, loss: Loss, at: Iterate) -> Scan[Sums]:
    design = fold.design

    def per_batch(batch: Batch) -> Sums:
        return measure(loss, at, design.with_target(batch), batch.weights)

    return design.scan(task.response, task.split.training(fold.block), per_batch)


def _quantile(task: Task, folds: Sequence[Fold], path: AlphaPath) -> list[list[Solution]]:
    from regress_cli.linalg.quantile import solve_quantile

    cells = _QUANTILE_COPIES * task.split.training().count * (folds[0].design.width + 1)
    check_memory(cells, "--model quantile", "Fit on a sample of the rows.")

    def fit(fold: Fold) -> Solution:
        design, rows = fold.design, task.split.training(fold.block)
        gathering = design.scan(
            task.response, rows, lambda b: copies(design.matrix(b), b.y, b.weights)
        )
        x, y, weights = joined(task.table.reduce("Gathering rows", gathering))
        return solve_quantile(x, y, weights, fold.training, fold.basis, path[0].quantile)

    return [[fit(fold)] for fold in folds]


def _by_descent(task: Task, folds: Sequence[Fold], path: AlphaPath) -> list[list[Solution]]:
    return [[fit_by_descent(task, fold, estimator) for estimator in path] for fold in folds]


def _beside_exact(task: Task, fold: Fold, estimator: Estimator, fit: Solution) -> Scan[Estimate]:
    exact = None
    if not fold.is_too_wide:
        exact = fit_path(exact_method(estimator), task, [fold], [estimator])[0][None]
    return ready(descent_estimate(fold, fit, exact))


def _untested(task: Task, fold: Fold, estimator: Estimator, solution: Solution) -> Scan[Estimate]:
    return ready(Estimate(solution))


def _wald_tested(
    task: Task, fold: Fold, estimator: Estimator, solution: Solution
) -> Scan[Estimate]:
    """By the covariance that the solver gave."""
    df = fold.training.rows - fold.basis.parameters
    tests = term_tests(fold, estimator, solution, df)
    return ready(Estimate(solution, df, Inference(estimator.model, df, terms=tests)))


METHODS = {
    "least squares": Method(
        partial(_from_summaries, _least_squares), ols.conclude, gives_intervals=True
    ),
    "penalised": Method(partial(_from_summaries, _penalised), _untested),
    "reweighting": Method(_reweighted, _wald_tested, reads_rows=True),
    "quantile": Method(_quantile, _wald_tested, reads_rows=True),
    "family": Method(fit_family, glm.conclude, reads_rows=True, gives_intervals=True),
    "penalised family": Method(fit_family, _untested, reads_rows=True),
    # These two are chosen by --solver, for any kind with squared error.
    "gd": Method(_by_descent, _beside_exact),
    "sgd": Method(_by_descent, _beside_exact, reads_rows=True),
}


def exact_method(estimator: Estimator) -> Method:
    return METHODS[estimator.kind.method]


def chosen_method(task: Task, estimator: Estimator) -> Method:
    return METHODS[task.solver.solver] if task.solver.descends else exact_method(estimator)
