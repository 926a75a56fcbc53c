"""The checks of a model's residuals, collinearity and influence, on one table."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from regress_cli.checks.auxiliary import Residuals, auxiliary
from regress_cli.checks.collinearity import Collinearity, measure_collinearity
from regress_cli.checks.influence import Influences, measure_influence
from regress_cli.checks.normality import moments
from regress_cli.checks.registry import examine
from regress_cli.checks.remedies import Remedies
from regress_cli.checks.residuals import RowFits, fit_rows, with_residuals
from regress_cli.checks.subjects import FittedRows, Scores, Verdict
from regress_cli.design.summaries import Matrix, fits_exactly
from regress_cli.estimators.folds import Fold
from regress_cli.estimators.tally import Miss, Tally
from regress_cli.estimators.whitener import Whitener
from regress_cli.model.schema import Model
from regress_cli.record import Record
from regress_cli.report.correlations import correlations
from regress_cli.report.model_charts import model_charts
from regress_cli.report.row_charts import fit_charts, residual_charts
from regress_cli.report.row_stats import row_stats
from regress_cli.results.charts import Chart
from regress_cli.results.records import Report
from regress_cli.spec.options import OutputSpec
from regress_cli.spec.spec import Spec
from regress_cli.table.split import Rows, Split
from regress_cli.table.table import Table
from regress_cli.workflow import applying
from regress_cli.workflow.groups import Examined

SUBJECTS = (FittedRows, Collinearity, Residuals, Influences, Scores)
_FEWEST_ROWS = 5
# Made on demand: a column for each statistic, with an item for each row.
RowStats = Callable[[], dict[str, Any]]


class Case(Record, frozen=True):
    table: Table
    model: Model
    split: Split
    report: Report
    verdict: Verdict
    tallies: Mapping[str, Tally]
    # Of the training rows, if a fit has just made it.
    whole: Fold | None = None


def diagnose(spec: Spec, case: Case) -> tuple[Examined, RowStats]:
    table, model, report, split = case.table, case.model, case.report, case.split
    design, kind, notes = model.design, model.estimator.kind, list(report.notes)
    sets = {name: with_residuals(table, model, rows) for name, rows in split.sets.items()}
    has_all_training = split.training().count == model.provenance.train_rows
    own = "train" if has_all_training or "data" not in sets else "data"
    sets = {own: sets[own]} | sets

    whiten = collinearity = None
    whole = case.whole
    if not whole and fits_exactly(sets[own].count, design) and not kind.learns_terms:
        whole = Fold.of(table, Matrix(design, model.response, sets[own]))
    if whole and not whole.is_too_wide:
        response = model.response.in_own_units if model.response.is_chosen else model.response
        report = report.replace(correlations=correlations(whole.design, whole.training, response))
        collinearity = measure_collinearity(whole, kind.penalised, model.se, spec.diagnosis)
        if has_all_training and kind.is_classical and whole.basis.has_leverages:
            whiten = _whitener(table, model, sets[own], whole)
    if collinearity:
        condition_number = collinearity.condition_number
        report = report.replace(vif=collinearity.vifs, condition_number=condition_number)

    by_set = {
        name: fit_rows(table, model, rows, whiten if name == own else None)
        for name, rows in sets.items()
    }
    fits, residuals, influence = by_set[own], None, None
    if fits.rows.count < _FEWEST_ROWS:
        notes.append("There are too few rows to test.")
    elif fits.is_exact:
        notes.append("The fit is exact, so it has no errors to test.")
    else:
        residuals = _residuals(fits, sets.get("test") if own == "train" else None)
    if whiten:
        influence = measure_influence(fits, whiten)
        report = report.replace(influence=tuple(influence.listed.values()))
    else:
        why = "OLS" if model.response.is_gaussian else "a fit with no penalty"
        why = "the whole of a model's own training rows" if kind.is_classical else why
        why = "one absorbed column" if len(design.absorbed) > 1 else why
        notes.append(f"Leverage and Cook's distance hold only for {why}, and are left out.")

    # A new fit has been over its rows already.
    fitted = None if case.whole else FittedRows(table, model.predictor, fits.rows, bool(model.se))
    left_out = _left_out_scores(case.tallies, influence)
    verdict = examine(table, fitted, collinearity, residuals, influence, left_out)
    report = report.replace(
        checks=verdict.statistics,
        residuals={name: moments(each.shown_residuals) for name, each in by_set.items()},
        notes=tuple(notes),
        charts=_charts(spec.output, report, fits, influence),
    )
    examined = Examined(report, case.verdict + verdict, case.tallies, model)
    return examined, partial(row_stats, by_set, influence)


def _whitener(table: Table, model: Model, rows: Rows, whole: Fold) -> Whitener:
    design, solution = model.design, model.predictor.solution
    if not model.response.is_gaussian:
        whole = Fold.of(table, Matrix(design, model.predictor.working, rows))
        solution = solution.about(whole.training.mean[:-1] * design.intercept)
    return Whitener(design, solution, whole.basis, whole.training.weight)


def _residuals(fits: RowFits, test: Rows | None) -> Residuals:
    splitter, order = applying.splitter_of(fits.table, fits.model), np.arange(fits.rows.count)
    if splitter.times is not None:
        order = np.argsort(splitter.times[fits.rows.mask], kind="stable")
    regressions = auxiliary(fits, order, weighted=True)
    rows = Rows.where(fits.rows.mask | test.mask) if test else fits.rows
    remedies = Remedies(fits.table, fits.model, rows, splitter, test)
    return Residuals(fits, order, splitter.times, regressions, remedies)


def _left_out_scores(tallies: Mapping[str, Tally], influence: Influences | None) -> Scores | None:
    """With no rows held out, each row's error without itself stands in."""
    if not influence or set(tallies) != {"train", "baseline"}:
        return None
    fits, free, train = influence.fits, influence.leverage < 1, tallies["train"]
    if not free.any() or fits.is_exact or not fits.model.response.is_gaussian:
        return None
    # In proportion to the residuals, since those are on the fitted scale.
    growths = (fits.residuals[free] / (1 - influence.leverage[free]) / fits.rms) ** 2
    total = train.losses["squared"] * growths.mean()
    largest = total * growths.max() / growths.sum()
    worst = Miss(largest, train.weight / train.rows, rest=max(0.0, total - largest))
    left_out = train.replace(losses=dict.fromkeys(["squared", "deviance"], total), worst=worst)
    both = {"train": train, "cv": left_out}
    return Scores(fits.model, both, fits.table.places, one_at_a_time=True)


def _charts(
    output: OutputSpec, report: Report, fits: RowFits, influence: Influences | None
) -> tuple[Chart, ...]:
    if not output.draws_images:
        return () if output.json or output.quiet else tuple(residual_charts(fits))
    predicted, *of_rows = fit_charts(fits, influence)
    return (predicted, *model_charts(report, fits.model), *residual_charts(fits), *of_rows)
