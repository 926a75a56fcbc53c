"""One candidate, fitted on all the training rows, by whichever solver it takes."""

from dataclasses import dataclass, replace

import numpy as np

from regress_cli.design.blueprint import Blueprint
from regress_cli.errors import DataError
from regress_cli.estimators.covariance import Errors, Whitener, covariance_root
from regress_cli.estimators.descent import fit_by_descent
from regress_cli.estimators.in_memory import fit_robust
from regress_cli.estimators.refinement import refine
from regress_cli.estimators.scoring import HeldOut, held_out_by_folds, held_out_by_leverage, smeared
from regress_cli.estimators.summaries import fits_exactly
from regress_cli.estimators.trainer import Trainer
from regress_cli.linalg import Floats
from regress_cli.linalg.least_squares import Basis
from regress_cli.linalg.solution import Solution
from regress_cli.linalg.summary import Summary
from regress_cli.model.intervals import Analytic, Conformal
from regress_cli.model.predictor import Predictor
from regress_cli.results.records import Step
from regress_cli.spec.kinds import Estimator
from regress_cli.spec.options import SolverSpec

# Where every fold is a costly fit, one fold of this many rows is enough to size intervals.
_ENOUGH_TO_CALIBRATE = 400


@dataclass(frozen=True)
class Method:
    options: SolverSpec
    errors: Errors
    seed: int
    # Whether every fold's score is wanted, and not just enough held-out errors for intervals.
    cross_validate: bool


@dataclass(frozen=True)
class Fitted:
    candidate: Estimator
    predictor: Predictor
    # As `predictor` has it, but with any digits that refinement added.
    solution: Solution
    summary: Summary
    # False where the summary holds only means and spreads.
    has_cross_products: bool = True
    basis: Basis | None = None
    residual_squares: float | None = None
    # A root of the covariance of (level, slopes), and its tests' degrees of freedom.
    root: Floats | None = None
    df: int = 0
    analytic: Analytic | None = None
    conformal: Conformal | None = None
    held_out: HeldOut | None = None
    steps: tuple[Step, ...] | None = None
    distance_from_exact: float | None = None

    @property
    def blueprint(self) -> Blueprint:
        return self.predictor.blueprint


def has_enough_rows(trainer: Trainer, candidate: Estimator) -> bool:
    blueprint = trainer.blueprints.get(candidate)
    parameters = len(blueprint.contrasts) + blueprint.intercept
    return candidate.kind.penalised or parameters <= trainer.task.split.train_rows


def fit_candidate(trainer: Trainer, candidate: Estimator, method: Method) -> Fitted:
    if not has_enough_rows(trainer, candidate):
        terms = len(trainer.blueprints.get(candidate).contrasts)
        raise DataError(
            f"{candidate.kind.title} cannot fit {terms:,} "
            f"terms to {trainer.task.split.train_rows:,} training rows.",
            "Use --model ridge or --model lasso, or fewer features.",
        )
    if method.options.solver != "exact":
        fitted = _by_descent(trainer, candidate, method)
    elif not candidate.kind.squared_error:
        fitted = _robust(trainer, candidate)
    elif candidate.kind.penalised:
        summary = trainer.summaries(candidate).training[None]
        fitted = _plain(trainer, candidate, trainer.solution(candidate), summary)
    else:
        fitted = _least_squares(trainer, candidate, method.errors)
    fitted = replace(
        fitted, predictor=_in_units(trainer, candidate, {None: fitted.predictor})[None]
    )
    return _with_held_out_errors(trainer, fitted, method)


def _with_held_out_errors(trainer: Trainer, fitted: Fitted, method: Method) -> Fitted:
    """They give the cross-validated scores, and the intervals of every model but exact OLS."""
    task, candidate = trainer.task, fitted.candidate
    is_exact_ols = fitted.residual_squares is not None
    blocks = list(task.split.folds.validated)
    if not method.cross_validate and (is_exact_ols or not blocks):
        return fitted
    costly = method.options.solver == "sgd" or not candidate.kind.squared_error
    one_will_do = task.split.train_rows > _ENOUGH_TO_CALIBRATE * len(blocks)
    some = blocks[-1:] if costly and one_will_do and not method.cross_validate else blocks
    if method.options.solver == "exact" and some == blocks:
        held_out = cross_validate(trainer, candidate)
    else:
        held_out = _held_out(
            trainer, candidate, {b: _solve(trainer, candidate, b, method) for b in some}
        )
    conformal = None if is_exact_ols else Conformal.of(held_out.errors)
    return replace(fitted, conformal=conformal, held_out=held_out if some == blocks else None)


def _solve(trainer: Trainer, candidate: Estimator, block: int, method: Method) -> Solution:
    if method.options.solver == "exact":
        return trainer.solution(candidate, block)
    return fit_by_descent(trainer, candidate, block, method.options, method.seed).solution


def cross_validate(trainer: Trainer, candidate: Estimator) -> HeldOut:
    """Exact fits, on every fold."""
    task, blocks = trainer.task, trainer.task.split.folds.validated
    if task.by_leverage:
        predictor = Predictor.of(
            trainer.blueprints.get(candidate), trainer.solution(candidate), False
        )
        weight = trainer.summaries(candidate).training[None].weight
        whiten = Whitener(predictor, task.response, trainer.basis(candidate), weight)
        return held_out_by_leverage(task, whiten)
    trainer.solve([candidate], blocks)
    return _held_out(trainer, candidate, {b: trainer.solution(candidate, b) for b in blocks})


def _held_out(trainer: Trainer, candidate: Estimator, solutions: dict[int, Solution]) -> HeldOut:
    predictors: dict[int | None, Predictor] = {
        block: Predictor.of(
            trainer.blueprints.get(candidate, block), each, trainer.task.response.log
        )
        for block, each in solutions.items()
    }
    return held_out_by_folds(trainer.task, _in_units(trainer, candidate, predictors))


def _in_units(
    trainer: Trainer, candidate: Estimator, predictors: dict[int | None, Predictor]
) -> dict[int | None, Predictor]:
    needs_smearing = trainer.task.response.log and candidate.kind.predicts_mean
    return smeared(trainer.task, predictors) if needs_smearing else predictors


def _plain(trainer: Trainer, candidate: Estimator, solution: Solution, summary: Summary) -> Fitted:
    predictor = Predictor.of(trainer.blueprints.get(candidate), solution, trainer.task.response.log)
    return Fitted(candidate, predictor, solution, summary)


def _least_squares(trainer: Trainer, candidate: Estimator, errors: Errors) -> Fitted:
    task, blueprint = trainer.task, trainer.blueprints.get(candidate)
    summary, basis = trainer.summaries(candidate).training[None], trainer.basis(candidate)
    solution, squares = refine(task, blueprint, summary, basis, trainer.solution(candidate))
    fitted = _plain(trainer, candidate, solution, summary)
    fitted = replace(fitted, basis=basis, residual_squares=squares)
    if not (df_resid := summary.rows - basis.parameters):
        return fitted
    sigma = (squares / df_resid) ** 0.5
    root, df = covariance_root(task, fitted.predictor, summary, basis, sigma, errors)
    return replace(fitted, root=root, df=df, analytic=Analytic.of(root, sigma, df_resid, df))


def _robust(trainer: Trainer, candidate: Estimator) -> Fitted:
    summary, basis = trainer.summaries(candidate).training[None], trainer.basis(candidate)
    solution, root = fit_robust(trainer.task, trainer.blueprints.get(candidate), candidate, None)
    df = summary.rows - basis.parameters
    fitted = _plain(trainer, candidate, solution, summary)
    return replace(fitted, basis=basis, root=root if df and root.any() else None, df=df)


def _by_descent(trainer: Trainer, candidate: Estimator, method: Method) -> Fitted:
    descent = fit_by_descent(trainer, candidate, None, method.options, method.seed)
    summary, solution = descent.summary, descent.solution
    fitted = replace(_plain(trainer, candidate, solution, summary), steps=descent.steps)
    if not fits_exactly(summary.rows, fitted.blueprint.size):
        return replace(fitted, has_cross_products=False)
    root = summary.root(trainer.task.settings.intercept)
    gap = root[:, :-1] @ (solution.slopes - trainer.solution(candidate).slopes)
    distance = float(np.linalg.norm(gap) / np.linalg.norm(summary.factor[:, -1]))
    basis = None if candidate.kind.penalised else trainer.basis(candidate)
    return replace(fitted, basis=basis, distance_from_exact=distance)
