"""`show`: a saved model's report again."""

from regress_cli.model.schema import Saved
from regress_cli.report.model_charts import model_charts
from regress_cli.results.records import Report


def run(saved: Saved) -> Report:
    charts = tuple(model_charts(saved.report, saved.model))
    return saved.report.replace(command="show", charts=charts)
