"""A family's fits to the folds, and what follows an unpenalised one: its covariance and tests."""

from collections.abc import Mapping, Sequence

import numpy as np

from regress_cli.design.batch import Batch, Response
from regress_cli.design.design import Design
from regress_cli.design.summaries import Matrix
from regress_cli.estimators.coefficients import Estimate
from regress_cli.estimators.covariance import LeastSquares, with_absorbed
from regress_cli.estimators.folds import Fold
from regress_cli.estimators.sandwich import Meat, follows_fixest, sandwich
from regress_cli.estimators.scoring import scoring
from regress_cli.estimators.task import Task
from regress_cli.estimators.whitener import Whitener
from regress_cli.linalg import Floats, Mask, sparse_glm
from regress_cli.linalg.families import FAMILIES, LINKS, Null
from regress_cli.linalg.glm import (
    TOLERANCE,
    Fitted,
    Iterates,
    Objective,
    Sums,
    iterations,
    measure,
    solve_rows,
)
from regress_cli.linalg.reweighting import reweight
from regress_cli.linalg.solution import Solution, scales
from regress_cli.linalg.summary import summarise
from regress_cli.model.predictor import Predictor
from regress_cli.results.records import Inference
from regress_cli.spec.kinds import Estimator
from regress_cli.table.scan import Scan, by_name, copies, joined, ready, together
from regress_cli.table.split import Rows

# A fold's fit is only scored, which takes fewer digits.
_FOLD_TOLERANCE, _START_TOLERANCE = 1e-7, 1e-3
# A fit starts from one to a sample, if that is at most a fifth of the rows.
_SAMPLE_ROWS, _ROWS_A_COLUMN, _SAMPLE_CELLS = 20_000, 100, 5_000_000
# With so many degrees of freedom, t is normal.
_NORMAL = 10**9
# Of the average working weight: a row with less is fitted by an infinite coefficient.
_WEIGHTLESS = 1e-6


def fit_family(
    task: Task, folds: Sequence[Fold], path: Sequence[Estimator]
) -> list[list[Solution]]:
    """The fold with the most rows is fitted first, and the others start from there."""
    if folds[0].design.sparse:
        return _solve_sparse(task, folds, path)
    first = max(folds, key=lambda fold: fold.training.rows)
    (fits,) = _solve(task, [first], path, _from_a_sample(task, first, path))
    others = iter(_solve(task, [fold for fold in folds if fold is not first], path, fits))
    return [list(fits if fold is first else next(others)) for fold in folds]


def _solve(
    task: Task, folds: Sequence[Fold], path: Sequence[Estimator], guesses: Sequence[Fitted]
) -> list[list[Fitted]]:
    starts = [each if each.converged and each.runaway is None else None for each in guesses]
    loops = [
        iterations(
            _objective(task, fold, path),
            starts,
            TOLERANCE if fold.block is None else _FOLD_TOLERANCE,
        )
        for fold in folds
    ]

    def make_pass(moving: Mapping[int, Iterates]) -> dict[int, Sums]:
        scans = {index: _measuring(task, folds[index], at) for index, at in moving.items()}
        return task.table.reduce("Reweighting", by_name(scans))

    return reweight(loops, make_pass)


def _solve_sparse(
    task: Task, folds: Sequence[Fold], path: Sequence[Estimator]
) -> list[list[Solution]]:
    loops = [
        sparse_glm.iterations(
            _objective(task, fold, path),
            _empty_columns(fold.design),
            TOLERANCE if fold.block is None else _FOLD_TOLERANCE,
        )
        for fold in folds
    ]

    def make_pass(moving: Mapping[int, sparse_glm.Iterate]) -> dict[int, sparse_glm.Sums]:
        scans = {index: _measuring_sparse(task, folds[index], at) for index, at in moving.items()}
        return task.table.reduce("Reweighting", by_name(scans))

    return [list(fits) for fits in reweight(loops, make_pass)]


def _empty_columns(design: Design) -> Mask:
    """Those of absorbed labels whose counts are all 0."""
    is_empty = np.zeros(design.width, bool)
    for labels in design.absorbed:
        is_empty[design.main_effects[labels]][list(labels.separated)] = True
    return is_empty


def _measuring_sparse(task: Task, fold: Fold, at: sparse_glm.Iterate) -> Scan[sparse_glm.Sums]:
    design, family = fold.design, FAMILIES[task.response.family]

    def per_batch(batch: Batch) -> sparse_glm.Sums:
        columns = design.layout(), design.matrix(batch, spare=1), design.entries(batch)
        return sparse_glm.measure(family, at, columns, batch.actual, batch.weights, batch.offset)

    return design.scan(task.response, task.split.training(fold.block), per_batch)


def _objective(task: Task, fold: Fold, path: Sequence[Estimator]) -> Objective:
    summary, design, first = fold.training, fold.design, path[0]
    l1, l2 = np.array([estimator.penalties(summary.weight) for estimator in path]).T
    if first.kind.penalised:
        columns, divisors = summary.live_columns(design.intercept), fold.divisors(first)
    else:
        columns, divisors = fold.estimable, scales(summary, True)
    family, rate = FAMILIES[task.response.family], fold.baseline.mean
    return Objective(family, summary, design.intercept, columns, divisors, l1, l2, rate)


def _measuring(task: Task, fold: Fold, at: Iterates) -> Scan[Sums]:
    design, family = fold.design, FAMILIES[task.response.family]

    def per_batch(batch: Batch) -> Sums:
        return measure(family, at, design.matrix(batch), batch.actual, batch.weights, batch.offset)

    return design.scan(task.response, task.split.training(fold.block), per_batch)


def _from_a_sample(task: Task, fold: Fold, path: Sequence[Estimator]) -> list[Fitted]:
    design, rows = fold.design, task.split.training(fold.block)
    size = max(_SAMPLE_ROWS, _ROWS_A_COLUMN * design.width)
    if 5 * size > rows.count or size * design.width > _SAMPLE_CELLS:
        return []

    def per_batch(batch: Batch) -> list[list[Floats]]:
        offset = np.zeros(len(batch)) if batch.offset is None else batch.offset
        return copies(design.with_target(batch), batch.actual, batch.weights, offset)

    gathering = design.scan(task.response, rows.sample(size), per_batch)
    matrix, y, weights, offset = joined(task.table.reduce("Sampling", gathering))
    goal = _objective(task, fold, path).replace(
        summary=summarise(matrix.copy(), weights),
        rate=Null.of(task.response.family, y, weights, offset).rate,
    )
    return solve_rows(goal, (matrix[:, :-1], y, weights, offset), _START_TOLERANCE)


def at_the_constant(task: Task, fold: Fold) -> tuple[Floats, float]:
    """The gradient of the mean loss, by the slopes, and its mean curvature."""
    design, summary, family = fold.design, fold.training, FAMILIES[task.response.family]
    coefficients = np.zeros((1, design.width + 1))
    coefficients[0, 0] = family.linear(fold.baseline.mean) * design.intercept
    at = Iterates(summary.mean[:-1] * design.intercept, coefficients, [])
    if design.sparse:
        constant = Solution(at.centre, coefficients[0, 0], coefficients[0, 1:])
        measuring = _measuring_sparse(task, fold, sparse_glm.Iterate(constant, fold.baseline.mean))
        hessian = task.table.reduce("Reweighting", measuring).hessian.summary()
        return hessian.with_target(
            design.intercept
        ) / summary.weight, hessian.weight / summary.weight
    sums = task.table.reduce("Reweighting", _measuring(task, fold, at))
    return sums.scores[0, 1:] / summary.weight, sums.curvatures[0] / summary.weight


def conclude(task: Task, fold: Fold, estimator: Estimator, solution: Solution) -> Scan[Estimate]:
    """At its optimum a fit is weighted OLS on the working response, and has that covariance."""
    design, rows, se = fold.design, task.split.training(), task.covariance.name
    family, predictor = FAMILIES[task.response.family], Predictor(design, task.response, solution)
    working, losses = predictor.working, frozenset(["deviance"])
    matrix = Matrix(design, working, rows)
    summary, tally = task.table.reduce(
        "Weighing", together(matrix.summarising(), scoring(predictor, rows, losses))
    )
    assert tally.null
    weighted = Fold.of(task.table, matrix, summary)
    basis = weighted.basis_of(fold.basis.kept, design.intercept)
    about = solution.about(summary.mean[:-1] * design.intercept)
    deviance = float(tally.losses["deviance"])
    df_resid = df_of_all_rows = max(0, summary.rows - fold.basis.parameters)
    whiten = Whitener(design, about, basis, summary.weight)
    is_separated = isinstance(solution, Fitted) and solution.runaway is not None
    if is_separated and not family.dispersion and df_resid:
        idle = _idle_degrees(working, rows, whiten, summary.weight / summary.rows)
        df_resid -= round(task.table.reduce("Separating", idle))
    pearson = basis.residual_squares / df_resid if df_resid else None
    dispersion = family.dispersion or pearson
    constant = tally.null.rate if design.intercept else LINKS[family.link].inverse(np.zeros(1))[0]
    inference = Inference(
        se,
        df_resid,
        deviance=deviance,
        null_deviance=tally.null.deviance_from(constant),
        dispersion=dispersion,
    )
    inference = with_absorbed(inference, task, fold)
    if family.dispersion and not task.response.weights:
        inference = inference.replace(
            aic=deviance + 2 * basis.parameters,
            bic=deviance + basis.parameters * float(np.log(summary.rows)),
        )
    if dispersion is None or not df_resid:
        return ready(Estimate(solution, 0, inference))

    def estimate(meat: Meat | None) -> Estimate:
        df = meat.df if meat else df_resid
        if (family.dispersion and se not in ("cluster", "hac")) or (meat and follows_fixest(task)):
            df = _NORMAL
        fit = LeastSquares(task, weighted, basis, solution, dispersion**0.5)
        found = fit.tested(estimator, inference, meat, df)
        assert found.inference
        # An infinite coefficient has a larger error still, so Wald's test would find no effect.
        untested = found.inference.replace(f=None, f_p_value=None, terms=())
        return found.replace(inference=untested) if is_separated else found

    if se == "classical" or task.untested:
        return ready(estimate(None))
    return sandwich(task.replace(response=working), whiten, df_of_all_rows).then(estimate)


def _idle_degrees(working: Response, rows: Rows, whiten: Whitener, usual: float) -> Scan[float]:
    """Of freedom, in the rows that are fitted exactly. They say nothing of the dispersion."""

    def per_batch(batch: Batch) -> float:
        return float((1 - whiten.leverage(batch)) @ (batch.weights < _WEIGHTLESS * usual))

    return whiten.design.scan(working, rows, per_batch)
