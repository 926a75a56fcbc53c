"""`diagnose`: whether to trust a model, why, and what to type next."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from regress_cli.checks.registry import LASTING, carried_over, codes_for, with_verdict
from regress_cli.design.number_columns import check_numbers
from regress_cli.estimators.tally import metrics_of
from regress_cli.linalg.inference import t_quantile
from regress_cli.model.schema import Grouped, Model, Saved
from regress_cli.report.row_stats import of_groups
from regress_cli.report.tenths import tenths_of
from regress_cli.results.records import Coefficient, Report
from regress_cli.spec.advice import Adviser
from regress_cli.spec.options import OutputSpec
from regress_cli.spec.spec import Spec
from regress_cli.table.executors import open_executor
from regress_cli.table.loading import Executor
from regress_cli.table.table import Table
from regress_cli.workflow import applying, diagnosing, training
from regress_cli.workflow.applying_groups import GroupedRows
from regress_cli.workflow.charting import with_group_chart
from regress_cli.workflow.delivery import Outcome, check_before_work, deliver
from regress_cli.workflow.diagnosing import Case, diagnose
from regress_cli.workflow.groups import Examined, Gathered, Group
from regress_cli.workflow.new_data import read_for, where_notes, with_derived
from regress_cli.workflow.reading import read_tables
from regress_cli.workflow.training_groups import train_groups


def run(spec: Spec, saved: Mapping[str, Saved], data: Any) -> Outcome:
    earlier = LASTING | codes_for(applying.SUBJECTS) if saved else codes_for(training.SUBJECTS)
    check_before_work(spec, saved, data, earlier | codes_for(diagnosing.SUBJECTS))
    with open_executor(spec.scale, data, spec.split.test_data) as executor:
        outcome = _saved(spec, saved, data, executor) if saved else _new(spec, data, executor)
    return deliver(spec, outcome)


def _new(spec: Spec, data: Any, executor: Executor) -> Outcome:
    adviser = Adviser.of(spec)
    with adviser.on_errors():
        tables = read_tables(spec, data, executor)
        if not spec.rows.by:
            return _alone(spec, _new_case(training.train(spec, tables)), adviser)
        _, report, gathered = train_groups(spec, tables, lambda fit: _group(spec, _new_case(fit)))
    return _together(report, gathered)


def _saved(spec: Spec, models: Mapping[str, Saved], data: Any, executor: Executor) -> Outcome:
    ((name, saved),) = models.items()
    model, stored, adviser = saved.model, saved.report, saved.model.models[0].adviser
    table = with_derived(read_for(spec, [model], data, executor), model.derived, executor)
    if not isinstance(model, Grouped):
        return _alone(spec, _saved_case(spec, name, model, stored, table), adviser)

    def work(group: Group) -> Examined:
        member, reports = model.members[group.number], stored.groups
        assert member and reports
        return _group(spec, _saved_case(spec, name, member, reports[group.number], group.table))

    gathered = GroupedRows.of(model, table, spec).gathered(work)
    roles = {each.name: each.role for each in stored.data.columns}
    report = gathered.summary(Report(spec.command, gathered.data(table, roles)), list(model.by))
    return _together(with_verdict(report, gathered.verdict, adviser), gathered)


def _alone(spec: Spec, case: Case, adviser: Adviser) -> Outcome:
    examined, row_stats = diagnose(spec, case)
    return Outcome(with_verdict(examined.report, examined.verdict, adviser), row_stats=row_stats)


def _group(spec: Spec, case: Case) -> Examined:
    """It gets no plots. Its rows' statistics are made at once, since its table is not kept."""
    examined, row_stats = diagnose(replace(spec, output=OutputSpec(quiet=True)), case)
    return examined.replace(row_stats=row_stats())


def _together(report: Report, gathered: Gathered) -> Outcome:
    by_group = {each.report.name or "": each.row_stats for each in gathered.fitted}
    return Outcome(with_group_chart(report), row_stats=partial(of_groups, by_group))


def _new_case(fit: training.Trained) -> Case:
    return Case(fit.table, fit.model, fit.split, fit.report, fit.verdict, fit.tallies, fit.whole)


def _saved_case(spec: Spec, name: str, trained: Model, stored: Report, table: Table) -> Case:
    level = applying.confidence_of(spec, trained)
    applied = applying.apply_model(table, name, trained, level)
    model, split = applied.model, applied.split
    assert model
    assessed = applied.assess(spec.split.season)
    report = Report(
        command=spec.command,
        data=applied.data,
        model=stored.model and stored.model.replace(confidence=level),
        coefficients=_at_level(stored.coefficients, trained, stored, level),
        effects_at_means=_at_level(stored.effects_at_means, trained, stored, level),
        shapes=stored.shapes,
        inference=stored.inference,
        reading=stored.reading,
        metrics=metrics_of(assessed.tallies),
        forecast=assessed.forecast,
        tenths=tenths_of(assessed.tallies),
        seen_share=applied.seen_share or None,
        notes=(*where_notes(spec, table), *applied.notes, *assessed.notes),
    )
    verdict = assessed.verdict + carried_over(model)
    if spec.split.time:
        time = table.source.names.one(spec.split.time, "--time")
        check_numbers(table, model.response, model.design, time)
        model = model.replace(provenance=model.provenance.replace(time=time))
    return Case(table, model, split, report, verdict, assessed.tallies)


def _at_level(
    rows: tuple[Coefficient, ...] | None, model: Model, stored: Report, level: float
) -> tuple[Coefficient, ...] | None:
    """With their intervals at this level, in place of the one that the model was saved with."""
    intervals, inference = model.intervals, stored.inference
    if rows is None or inference is None or level == model.confidence:
        return rows
    df = intervals.analytic.df_of_mean if intervals and intervals.analytic else inference.df_resid

    def moved(row: Coefficient) -> Coefficient:
        if row.estimate is None or row.std_error is None:
            return row
        margin = t_quantile(level, df) * row.std_error
        return row.replace(ci_low=row.estimate - margin, ci_high=row.estimate + margin)

    return tuple(map(moved, rows))
