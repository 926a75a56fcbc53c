"""`show`: a saved model's report again."""

from regress_cli.model.schema import Saved
from regress_cli.report.model_charts import fitting_charts
from regress_cli.results.records import Report


def run(saved: Saved) -> Report:
    return saved.report.replace(command="show", charts=tuple(fitting_charts(saved.report)))
