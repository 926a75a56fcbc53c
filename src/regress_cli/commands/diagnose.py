"""`diagnose`: whether to trust a model, why, and what to type next."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from regress_cli.checks.autocorrelation import check_autocorrelation
from regress_cli.checks.auxiliary import auxiliary
from regress_cli.checks.case import Case, RowFits, fit_rows, has_residual
from regress_cli.checks.collinearity import collinearity, measure_overlap
from regress_cli.checks.correlations import correlations
from regress_cli.checks.curvature import check_curvature
from regress_cli.checks.duplicates import duplicate_rows
from regress_cli.checks.generalisation import overfitting
from regress_cli.checks.influence import (
    RowInfluence,
    influential_rows,
    row_influence,
)
from regress_cli.checks.normality import check_normality, moments
from regress_cli.checks.numeric_labels import check_numeric_labels
from regress_cli.checks.spread import check_spread
from regress_cli.checks.trials import Trials
from regress_cli.commands.evaluate import about_new_rows, score, scorer_of
from regress_cli.commands.fit import train
from regress_cli.estimators.covariance import Whitener
from regress_cli.estimators.sets import NEW, SETS, TRAIN, UNUSED, set_sizes, sets_of
from regress_cli.estimators.summaries import fits_exactly, summarise_rows
from regress_cli.linalg import Ints, Mask, finite
from regress_cli.linalg.least_squares import find_basis
from regress_cli.linalg.summary import Summary
from regress_cli.model.saved import Model
from regress_cli.report.model_charts import model_charts
from regress_cli.report.row_charts import fit_charts, residual_charts
from regress_cli.report.row_stats import row_stats
from regress_cli.results.charts import Chart
from regress_cli.results.findings import Finding, in_order
from regress_cli.results.records import Report
from regress_cli.spec.spec import Spec
from regress_cli.table.loading import Executor
from regress_cli.table.table import Table
from regress_cli.workflow.applying import (
    apply_model,
    read_for,
    roles_of,
)
from regress_cli.workflow.columns import check_numbers, data_info, skipped_lines
from regress_cli.workflow.outcome import Outcome, wants_all_charts

CHECKS = (
    check_curvature,
    check_spread,
    check_normality,
    check_autocorrelation,
    check_numeric_labels,
)

_FEWEST_ROWS = 5
# What was found when a saved model was fitted, and is as true of it now.
_OF_THE_MODEL = (
    "target_leak",
    "aliased_term",
    "too_few_rows",
    "similar_labels",
    "all_terms_zero",
    "not_converged",
)


@dataclass(frozen=True)
class _Subject:
    table: Table
    model: Model
    sets: Ints
    report: Report
    # Of the training rows, if a fit has just made it.
    summary: Summary | None = None


def diagnose(spec: Spec, models: Mapping[str, Model], data: Any, executor: Executor) -> Outcome:
    subject = _saved(spec, models, data, executor) if models else _new(spec, data, executor)
    table, model, sets = subject.table, subject.model, subject.sets
    blueprint, response = model.predictor.blueprint, model.response
    own = TRAIN if (sets == TRAIN).any() else NEW
    rows = has_residual(table, model, sets == own)
    report = _with(subject.report, duplicate_rows(table, model, sets != UNUSED))

    whiten = None
    if fits_exactly(int(rows.sum()), blueprint.size):
        summary = subject.summary or summarise_rows(table, blueprint, response, rows)
        report = _with_overlap(report, spec, model, summary)
        if own == TRAIN and model.candidate.model == "ols":
            basis = find_basis(summary, blueprint.contrasts, blueprint.intercept)
            whiten = Whitener(model.predictor, response, basis, summary.weight)

    fits = fit_rows(table, model, rows, whiten)
    case = Case(table, model, rows, fits, _order(table, model, rows), Trials(table, model, rows))
    report, influence = _with_influence(_with_checks(report, case), case, whiten)

    by_set = {SETS[own]: fits}
    for index in range(own + 1, len(SETS)):
        if (sets == index).any():
            by_set[SETS[index]] = fit_rows(table, model, has_residual(table, model, sets == index))
    residuals = {name: moments(each.residuals) for name, each in by_set.items()}
    report = replace(report, residuals=residuals, charts=_charts(spec, report, case, influence))
    return Outcome(report, row_stats=partial(row_stats, table, model, by_set, influence))


def _with(report: Report, *findings: Finding | None, note: str = "") -> Report:
    notes = (*report.notes, note) if note else report.notes
    return replace(report, findings=in_order([*report.findings, *findings]), notes=notes)


def _order(table: Table, model: Model, rows: Mask) -> Ints:
    time = model.provenance.time
    if time and time in table.profiles:
        return np.argsort(table.keys(time)[rows], kind="stable")
    return np.arange(np.count_nonzero(rows))


def _with_overlap(report: Report, spec: Spec, model: Model, summary: Summary) -> Report:
    blueprint, options = model.predictor.blueprint, spec.diagnosis
    report = replace(report, correlations=correlations(blueprint, summary, model.response))
    if not (overlap := measure_overlap(blueprint, summary, not options.uncentered_vif)):
        return report
    report = replace(
        report, vif=overlap.vifs, condition_number=finite(overlap.inflation.condition_number)
    )
    return _with(
        report, collinearity(overlap, options.vif_threshold, model.candidate.kind.penalised)
    )


def _with_checks(report: Report, case: Case) -> Report:
    if len(case.order) < _FEWEST_ROWS:
        return _with(replace(report, checks=()), note="There are too few rows to test.")
    if case.fits.is_exact:
        return _with(
            replace(report, checks=()), note="The fit is exact, so it has no errors to test."
        )
    aux = auxiliary(case, weighted=True)
    verdicts = [check(case, aux) for check in CHECKS]
    report = replace(report, checks=tuple(check for each in verdicts for check in each.checks))
    return _with(report, *(each.finding for each in verdicts))


def _with_influence(
    report: Report, case: Case, whiten: Whitener | None
) -> tuple[Report, RowInfluence | None]:
    if whiten is None:
        why = "a model's own training rows" if case.model.candidate.model == "ols" else "OLS"
        note = f"Leverage and Cook's distance hold only for {why}, and are left out."
        return _with(report, note=note), None
    influence = row_influence(case.fits, whiten.basis.parameters)
    listed, finding = influential_rows(case, influence, whiten)
    overfit = _overfitting_by_leverage(report, case.fits, influence)
    return _with(replace(report, influence=listed), finding, overfit), influence


def _charts(
    spec: Spec, report: Report, case: Case, influence: RowInfluence | None
) -> tuple[Chart, ...]:
    model, in_terminal = case.model, not (spec.output.json or spec.output.quiet)
    if not wants_all_charts(spec):
        return tuple(residual_charts(case.fits, model)) if in_terminal else ()
    predicted, *of_rows = fit_charts(case.table, model, case.rows, case.fits, influence)
    of_model = model_charts(report, model.predictor.blueprint)
    return (predicted, *of_model, *residual_charts(case.fits, model), *of_rows)


def _new(spec: Spec, data: Any, executor: Executor) -> _Subject:
    trained = train(spec, data, executor)
    sets, fitted = sets_of(trained.trainer.task.split), trained.fitted
    summary = fitted.summary if fitted.has_cross_products else None
    return _Subject(trained.prepared.table, trained.model, sets, trained.model.report, summary)


def _saved(spec: Spec, models: Mapping[str, Model], data: Any, executor: Executor) -> _Subject:
    ((name, model),) = models.items()
    table = read_for(spec, [model], data, executor)
    applied = apply_model(table, model, name)
    model = applied.model
    metrics = score(table, scorer_of(model, spec), applied.sets, model.provenance.target_mean)
    findings = [
        *skipped_lines(table),
        *applied.findings,
        *about_new_rows(table, applied, metrics),
        *(finding for finding in model.report.findings if finding.code in _OF_THE_MODEL),
    ]
    report = replace(
        model.report,
        command="diagnose",
        data=data_info(table, roles_of(table, [model]), *set_sizes(applied.sets)),
        metrics=metrics,
        vif=None,
        search=None,
        descent=None,
        notes=applied.notes,
        findings=in_order(findings),
    )
    if spec.split.time:
        time = table.source.names.one(spec.split.time, "--time")
        table = table.using([time])
        check_numbers(table, model.response, model.predictor.blueprint, time)
        model = replace(model, provenance=replace(model.provenance, time=time))
    return _Subject(table, model, applied.sets, report)


def _overfitting_by_leverage(
    report: Report, fits: RowFits, influence: RowInfluence
) -> Finding | None:
    """With no rows held out, each row's error without itself stands in."""
    metrics = report.metrics or {}
    free = influence.leverage < 1
    if set(metrics) - {"train", "baseline"} or not free.any() or fits.is_exact:
        return None
    growth = np.mean((fits.residuals[free] / (1 - influence.leverage[free]) / fits.rms) ** 2)
    train = metrics["train"]
    held = replace(train, mse=float(train.mse * growth), rmse=float(train.rmse * growth**0.5))
    return overfitting(train, held, penalised=False, how="left out one at a time")
