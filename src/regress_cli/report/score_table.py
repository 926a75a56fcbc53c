"""How good the model is, beside the baseline."""

from collections.abc import Iterator

from regress_cli.report.elements import Block, Grid, Heading, Paragraph, fixed, percent
from regress_cli.results.records import Metrics, Report
from regress_cli.spec.metrics import METRICS
from regress_cli.spec.options import CovarianceSpec
from regress_cli.wording import count, number

_NAMES = {
    "train": "Training",
    "cv": "Cross-validated",
    "cv_unseen": "CV, no copies",
    "test": "Test",
    "test_unseen": "Test, no copies",
    "data": "New rows",
}
_BASELINES = {"baseline": "Mean baseline", "naive": "Naive forecast"}
_HEADERS = ["Rows", *(metric.title for metric in METRICS.values())]


def blocks(report: Report) -> Iterator[Block]:
    if not (metrics := report.metrics):
        return
    if report.compares:
        sets = [name for name in ("test", "data") if name in metrics]
        lines = [
            (f"{model.name} ({name})" if len(sets) > 1 else model.name, model.metrics[name])
            for name in sets
            for model in report.models or ()
        ]
        yield Heading(
            f"Scores on {' and '.join(_NAMES[n].lower().removesuffix(' rows') for n in sets)} rows"
            if report.model or report.by
            else "Scores"
        )
    else:
        lines = [(label, metrics[name]) for name, label in _NAMES.items() if name in metrics]
        yield Heading("Scores")
    is_chosen = report.model is not None and report.model.confidence != CovarianceSpec.confidence
    covered = report.command == "evaluate" or is_chosen
    baselines = [(label, metrics[name]) for name, label in _BASELINES.items() if name in metrics]
    rows = [[label, *_cells(each, covered)] for label, each in (*lines, *baselines)]
    yield Grid(["", *_HEADERS, "Coverage"], rows).without_empty_columns()
    if not report.compares:
        yield from _verdict(report, metrics)
    if report.search and report.search.metric == "rmse":
        yield Paragraph(
            "Here the folds' errors are pooled; the search averages their RMSEs.", "quiet"
        )
    if covered and report.model and any(each.get("coverage") is not None for _, each in lines):
        level = percent(report.model.confidence)
        yield Paragraph(
            f"Coverage is the share of rows inside their {level} prediction interval.", "quiet"
        )
    if report.model and report.model.refit and report.command in ("fit", "tune", "show"):
        yield Paragraph("After scoring, the model below was fitted again on all the rows.", "quiet")
    if report.model and report.model.weights:
        yield Paragraph(f"The model is weighted by {report.model.weights}.", "quiet")


def _cells(metrics: Metrics, covered: bool) -> list[str]:
    scores = (
        fixed(metrics.get(name), 4) if metric.explained else number(metrics.get(name))
        for name, metric in METRICS.items()
    )
    coverage = metrics.get("coverage") if covered else None
    return [f"{metrics['rows']:,}", *scores, "" if coverage is None else f"{coverage:.1%}"]


def _verdict(report: Report, metrics: dict[str, Metrics]) -> Iterator[Block]:
    name = next((name for name in ("data", "test", "cv") if name in metrics), None)
    if name is None or f"{name}_unseen" in metrics:
        return
    ours, theirs = metrics[name].get("rmse"), metrics["baseline"].get("rmse")
    rival = "always predicting " + ("the group's mean" if report.by else "the mean")
    if forecast := report.forecast:
        ours, theirs = forecast.rmse, metrics["naive"].get("rmse")
        rival = f'the naive forecast, "the same as {count(forecast.season, "step")} earlier"'
    if not theirs:
        return
    change = (ours or 0) / theirs - 1
    rows = {"data": "new", "test": "test", "cv": "held-out"}[name]
    size = f"{abs(change):.0%} {'below' if change < 0 else 'above'}" if change < 9 else "far above"
    yield Paragraph(f"On {rows} rows the RMSE is {size} that of {rival}.")
