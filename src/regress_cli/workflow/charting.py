"""The plots that a command's output will show."""

from regress_cli.checks.residuals import fit_rows, with_residuals
from regress_cli.model.schema import Model
from regress_cli.report import groups
from regress_cli.report.model_charts import coefficient_path, model_charts
from regress_cli.report.row_charts import fit_charts, residual_charts
from regress_cli.results.records import Report
from regress_cli.search.searching import Searched
from regress_cli.spec.options import OutputSpec
from regress_cli.table.split import Rows
from regress_cli.table.table import Table


def with_group_chart(report: Report) -> Report:
    return report.replace(charts=(groups.chart(report),))


def with_charts(
    output: OutputSpec,
    report: Report,
    model: Model,
    table: Table,
    rows: Rows,
    searched: Searched | None = None,
) -> Report:
    """Those of rows cost passes, so they are made only for a page or for files."""
    charts = model_charts(report, model)
    if output.draws_images:
        if searched and not (report.model and report.model.refit):
            charts += coefficient_path(searched)
        fits = fit_rows(table, model, with_residuals(table, model, rows))
        residuals = [chart.replace(in_terminal=False) for chart in residual_charts(fits)]
        predicted, *features = fit_charts(fits, None)
        charts = [predicted, *charts, *residuals, *features]
    return report.replace(charts=tuple(charts))
