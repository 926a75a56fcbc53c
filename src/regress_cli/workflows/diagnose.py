"""`diagnose`: whether to trust a model, why, and what to type next."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from regress_cli.diagnostics.autocorrelation import check_autocorrelation
from regress_cli.diagnostics.auxiliary import auxiliary
from regress_cli.diagnostics.case import Case, RowFits, fit_rows, has_residual
from regress_cli.diagnostics.collinearity import collinearity, measure_overlap
from regress_cli.diagnostics.correlations import correlations
from regress_cli.diagnostics.curvature import check_curvature
from regress_cli.diagnostics.duplicates import duplicate_rows
from regress_cli.diagnostics.generalisation import overfitting
from regress_cli.diagnostics.influence import (
    RowInfluence,
    influential_rows,
    row_influence,
)
from regress_cli.diagnostics.log_trial import compare_log
from regress_cli.diagnostics.model_charts import model_charts
from regress_cli.diagnostics.normality import check_normality, moments
from regress_cli.diagnostics.numeric_labels import check_numeric_labels
from regress_cli.diagnostics.row_charts import fit_charts, residual_charts
from regress_cli.diagnostics.row_stats import row_stats
from regress_cli.diagnostics.spread import check_spread
from regress_cli.fitting.covariance import Whitener
from regress_cli.fitting.summaries import fits_exactly, summarise_rows
from regress_cli.linear import Ints, finite
from regress_cli.linear.least_squares import find_basis
from regress_cli.linear.summary import Summary
from regress_cli.model.saved import Model
from regress_cli.records.findings import Finding, in_order
from regress_cli.records.request import Request
from regress_cli.records.results import Check, Report
from regress_cli.tables import split
from regress_cli.tables.reading import Machine
from regress_cli.tables.table import Table
from regress_cli.workflows.applying import (
    NEW,
    SETS,
    TEST,
    TRAIN,
    UNUSED,
    apply_model,
    read_for,
    roles_of,
)
from regress_cli.workflows.columns import check_numbers, data_info, skipped_lines
from regress_cli.workflows.evaluate import about_new_rows, score, scorer_of, set_sizes
from regress_cli.workflows.fit import train
from regress_cli.workflows.outcome import Outcome, wants_all_charts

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


def diagnose(request: Request, models: Mapping[str, Model], data: Any, machine: Machine) -> Outcome:
    subject = _saved(request, models, data, machine) if models else _new(request, data, machine)
    table, model, sets, report = subject.table, subject.model, subject.sets, subject.report
    own = TRAIN if (sets == TRAIN).any() else NEW
    rows = has_residual(table, model, sets == own)
    blueprint, response, penalised = (
        model.predictor.blueprint,
        model.response,
        model.candidate.kind.penalised,
    )
    findings: list[Finding | None] = [
        *report.findings,
        duplicate_rows(table, model, sets != UNUSED),
    ]
    notes, whiten = list(report.notes), None

    if fits_exactly(int(rows.sum()), blueprint.size):
        summary = subject.summary or summarise_rows(table, blueprint, response, rows)
        overlap = measure_overlap(blueprint, summary, not request.diagnose.uncentered_vif)
        findings.append(collinearity(overlap, request.diagnose.vif_threshold, penalised))
        report = replace(
            report,
            vif=overlap.vifs if overlap else None,
            condition_number=finite(overlap.inflation.condition_number) if overlap else None,
            correlations=correlations(blueprint, summary, response),
        )
        if own == TRAIN and model.candidate.model == "ols":
            basis = find_basis(summary, blueprint.contrasts, blueprint.intercept)
            whiten = Whitener(model.predictor, response, basis, summary.weight)

    fits = fit_rows(table, model, rows, whiten)
    time = model.provenance.time if model.provenance.time in table.profiles else None
    order = (
        np.argsort(table.keys(time)[rows], kind="stable") if time else np.arange(len(fits.places))
    )
    case = Case(table, model, rows, fits, order, cache(partial(compare_log, table, model, rows)))
    checks: list[Check] = []
    if fits.is_exact or len(order) < _FEWEST_ROWS:
        notes.append(
            "There are too few rows to test."
            if len(order) < _FEWEST_ROWS
            else "The fit is exact, so there are no errors to test."
        )
    else:
        aux = auxiliary(case, weighted=True)
        for outcome in (check(case, aux) for check in CHECKS):
            checks += outcome.checks
            findings.append(outcome.finding)

    influence = None
    if whiten:
        influence = row_influence(fits, whiten.basis.parameters)
        listed, finding = influential_rows(case, influence, whiten)
        report = replace(report, influence=listed)
        findings += [finding, _overfitting_by_leverage(report, fits, influence)]
    else:
        why = "a model's own training rows" if model.candidate.model == "ols" else "OLS"
        notes.append(f"Leverage and Cook's distance hold only for {why}, and are left out.")

    by_set = {own: fits}
    for index in {TEST, NEW} - {own}:
        if (sets == index).any():
            by_set[index] = fit_rows(table, model, has_residual(table, model, sets == index))
    report = replace(
        report,
        checks=tuple(checks),
        residuals={SETS[index]: moments(each.residuals) for index, each in sorted(by_set.items())},
        notes=tuple(notes),
        findings=in_order(findings),
    )
    charts = []
    if wants_all_charts(request) or not (request.output.json or request.output.quiet):
        charts = residual_charts(fits, model)
    if wants_all_charts(request):
        charts += [*model_charts(report), *fit_charts(table, model, rows, fits, influence)]
    stats = partial(
        row_stats, table, model, {SETS[i]: each for i, each in by_set.items()}, influence
    )
    return Outcome(replace(report, charts=tuple(charts)), row_stats=stats)


def _new(request: Request, data: Any, machine: Machine) -> _Subject:
    trained = train(request, data, machine)
    roles, fitted = trained.trainer.task.split.roles, trained.fitted
    sets = np.select([roles >= 0, roles == split.TEST], [TRAIN, TEST], UNUSED).astype(np.int8)
    summary = fitted.summary if fitted.has_cross_products else None
    return _Subject(trained.prepared.table, trained.model, sets, trained.model.report, summary)


def _saved(request: Request, models: Mapping[str, Model], data: Any, machine: Machine) -> _Subject:
    ((name, model),) = models.items()
    table = read_for(request, [model], data, machine)
    applied = apply_model(table, model, name)
    model = applied.model
    metrics = score(table, scorer_of(model, request), applied.sets, model.provenance.target_mean)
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
    if request.split.time:
        time = table.source.names.one(request.split.time, "--time")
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
    return overfitting(train, held, penalised=False)
