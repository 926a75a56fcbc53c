"""One estimator, fitted on all the training rows, with the intervals that it will predict with."""

from collections.abc import Mapping, Sequence
from itertools import starmap

from regress_cli.design.design import Design
from regress_cli.estimators.calibration import calibrating
from regress_cli.estimators.coefficients import Estimate
from regress_cli.estimators.folds import Fold, Problem
from regress_cli.estimators.methods import Method, chosen_method, fit_path
from regress_cli.estimators.scoring import scoring, smeared, validation
from regress_cli.estimators.separation import Separation, find_separation
from regress_cli.estimators.tally import Tally, pooled
from regress_cli.estimators.task import Task
from regress_cli.linalg.families import FAMILIES
from regress_cli.linalg.least_squares import Basis
from regress_cli.linalg.solution import Solution
from regress_cli.model.intervals import Intervals
from regress_cli.model.predictor import Predictor
from regress_cli.record import Record
from regress_cli.spec.kinds import Estimator
from regress_cli.table.scan import by_name, each, together
from regress_cli.table.split import Rows

# Where every fold is a costly fit, one fold of this many rows is enough to size intervals.
_ENOUGH_TO_CALIBRATE = 1000


class Fitted(Record, frozen=True):
    estimator: Estimator
    problem: Problem
    estimate: Estimate
    predictor: Predictor
    intervals: Intervals | None
    # Of the folds that were fitted: their predictors with their held-out rows and, if that is
    # all of them, their errors.
    folds: tuple[tuple[Predictor, Rows], ...]
    fold_errors: tuple[Tally, ...]
    separation: Separation | None
    # For a GAM: the design that it was given, and any unpenalised fit of that.
    given: Design | None = None
    linear: "Fitted | None" = None

    @property
    def cross_validated(self) -> Tally | None:
        return pooled(self.fold_errors) if self.fold_errors else None

    @property
    def whole(self) -> Fold:
        return self.problem.whole

    @property
    def basis(self) -> Basis | None:
        """Which columns could be estimated. A penalty estimates all."""
        unknown = self.estimator.kind.penalised or self.whole.is_too_wide
        return None if unknown else self.whole.basis


def fit_estimator(
    problem: Problem,
    estimator: Estimator,
    *,
    cross_validate: bool,
    known: Mapping[int | None, Solution] | None = None,
    for_intervals: Sequence[tuple[Predictor, Rows]] = (),
) -> Fitted:
    """`known` has any solutions that a search has already found, by held-out block.

    `for_intervals` has any fits, with their held-out rows, that stand in for the folds there.
    """
    task, whole = problem.task, problem.whole
    method = chosen_method(task, estimator)
    folds = problem.folds if cross_validate else _folds_for_intervals(problem, method)
    needed, solutions = {fold.block: fold for fold in (whole, *folds)}, dict(known or {})
    if unsolved := [fold for block, fold in needed.items() if block not in solutions]:
        solutions |= fit_path(method, task, unsolved, [estimator])[0]
    if separation := find_separation(task, whole.design, solutions[None], estimator.kind.penalised):
        whole = needed[None] = whole.replace(design=separation.marked(whole.design))
        problem = problem.replace(whole=whole)

    smearing = {b: smeared(task, fold, [estimator], solutions[b]) for b, fold in needed.items()}
    concluding = method.conclude(task, whole, estimator, solutions[None])
    # Intervals are sized on the fitted scale, so they need not wait for the smearing.
    plain = {b: Predictor(fold.design, task.response, solutions[b]) for b, fold in needed.items()}
    from_folds = [] if _is_analytic(task, method) else folds
    held_out = for_intervals or [validation(task, fold, plain[fold.block]) for fold in from_folds]
    estimate, predictors, calibration = task.table.reduce(
        "Concluding",
        together(concluding, by_name(smearing), calibrating(task, whole, plain[None], held_out)),
    )
    estimate = estimate.untested() if task.untested else estimate
    intervals = None
    if not task.response.is_gaussian:
        is_whole = task.table.profiles[task.response.target].evidence.extent.whole
        if estimate.intervals or held_out:
            intervals = calibration.of_a_family(whole, estimate.intervals, is_whole)
    elif estimate.intervals or held_out:
        never_negative = problem.study.targets[None].low[0] >= 0
        intervals = calibration.intervals(
            whole, estimate.intervals, 0.0 if never_negative else None
        )

    validations = [validation(task, fold, predictors[fold.block]) for fold in folds]
    # Folds that share a GAM's terms would flatter its score.
    is_complete = len(folds) == len(problem.folds) and not estimator.kind.learns_terms
    tallies = task.table.reduce(
        "Cross-validating", each(starmap(scoring, validations if is_complete else []))
    )
    return Fitted(
        estimator=estimator,
        problem=problem,
        estimate=estimate,
        predictor=predictors[None].replace(solution=estimate.solution.rounded()),
        intervals=intervals,
        folds=tuple(validations),
        fold_errors=tuple(tallies),
        separation=separation,
    )


def _is_analytic(task: Task, method: Method) -> bool:
    return method.gives_intervals and not task.untested


def _folds_for_intervals(problem: Problem, method: Method) -> tuple[Fold, ...]:
    if _is_analytic(problem.task, method) or FAMILIES[problem.task.response.family].is_binary:
        return ()
    one_will_do = problem.whole.training.rows > _ENOUGH_TO_CALIBRATE * len(problem.folds)
    return problem.folds[-1:] if method.reads_rows and one_will_do else problem.folds
