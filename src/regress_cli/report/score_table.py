"""How good the model is, beside the baseline."""

from collections.abc import Iterator, Sequence

from regress_cli.report.elements import Block, Grid, Heading, Paragraph, fixed, percent
from regress_cli.report.tenths import ROWS
from regress_cli.results.records import Metrics, Report
from regress_cli.spec.kinds import Estimator
from regress_cli.spec.metrics import METRICS, in_words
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
# By the metric that the models minimise.
_SHOWN = {
    "rmse": ("mae", "mse", "rmse", "r2"),
    "pinball": ("pinball", "mae", "rmse", "r2"),
    "deviance": ("deviance", "d2", "auc", "mae", "rmse"),
}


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
    if "linear" in metrics and report.model:
        family = "gaussian" if report.model.chose_scale else report.model.family
        baselines.insert(0, (f"Plain {Estimator(family=family).title}", metrics["linear"]))
    shown = _SHOWN[report.metric]
    rows = [[label, *_cells(each, shown, covered)] for label, each in (*lines, *baselines)]
    headers = ["", "Rows", *(METRICS[name].title for name in shown), "Coverage"]
    yield Grid(headers, rows).without_empty_columns()
    if not report.compares:
        yield from _verdict(report, metrics)
    if report.metric == "deviance":
        yield Paragraph(
            "D² is the share of the rows' own null deviance that is explained.", "quiet"
        )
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


def _cells(metrics: Metrics, shown: Sequence[str], covered: bool) -> list[str]:
    scores = (
        fixed(metrics.get(name), 4) if METRICS[name].is_gain else number(metrics.get(name))
        for name in shown
    )
    coverage = metrics.get("coverage") if covered else None
    return [f"{metrics['rows']:,}", *scores, "" if coverage is None else f"{coverage:.1%}"]


def _verdict(report: Report, metrics: dict[str, Metrics]) -> Iterator[Block]:
    name = next((name for name in ("data", "test", "cv") if name in metrics), None)
    if name is None or f"{name}_unseen" in metrics:
        return
    metric = report.metric
    ours, theirs = metrics[name].get(metric), metrics["baseline"].get(metric)
    constant = "quantile" if metric == "pinball" else "mean"
    rival = f"always predicting the {constant}" + (" of the group" if report.by else "")
    if (forecast := report.forecast) and metric != "pinball":
        metric = "rmse"
        ours, theirs = forecast.rmse, metrics["naive"].get("rmse")
        rival = f'the naive forecast, "the same as {count(forecast.season, "step")} earlier"'
    if not theirs:
        return
    change = (ours or 0) / theirs - 1
    share = f"{abs(change):.0%}" if abs(change) >= 0.01 else f"{abs(change):.1%}"
    size = f"{share} {'below' if change < 0 else 'above'}" if change < 9 else "far above"
    text = f"On {ROWS[name]} rows the {in_words(metric)} is {size} that of {rival}."
    own, plain = (metrics.get(each, {}).get(report.metric) for each in (name, "linear"))
    if own and plain and own > 1.05 * plain:
        text += " The plain model did better there than the curves and pairs."
    yield Paragraph(text)
