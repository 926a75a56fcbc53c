"""What a workflow hands back, with the plots that its spec will show."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from regress_cli.checks.case import fit_rows, has_residual
from regress_cli.estimators.trainer import Trainer
from regress_cli.linalg import Mask
from regress_cli.model.saved import Model
from regress_cli.report.model_charts import coefficient_path, model_charts
from regress_cli.report.row_charts import fit_charts, residual_charts
from regress_cli.results.records import Report
from regress_cli.spec.spec import Spec
from regress_cli.table.table import Table


@dataclass(frozen=True)
class Outcome:
    report: Report
    model: Model | None = None
    # For `diagnose`, made on demand: a column for each statistic, with an item for each row.
    row_stats: Callable[[], dict[str, Any]] | None = None


def wants_all_charts(spec: Spec) -> bool:
    return bool(spec.output.report or spec.output.plots)


def with_charts(
    spec: Spec,
    report: Report,
    table: Table,
    model: Model,
    rows: Mask,
    trainer: Trainer | None = None,
) -> Report:
    charts = model_charts(report, model.predictor.blueprint)
    if wants_all_charts(spec):
        if report.search and trainer and not (report.model and report.model.refit):
            charts += coefficient_path(report.search, trainer)
        rows = has_residual(table, model, rows)
        fits = fit_rows(table, model, rows)
        residuals = [replace(chart, in_terminal=False) for chart in residual_charts(fits, model)]
        first, *others = fit_charts(table, model, rows, fits, None)
        charts = [first, *charts, *residuals, *others]
    return replace(report, charts=tuple(charts))
