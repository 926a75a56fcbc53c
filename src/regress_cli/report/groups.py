"""--by: a line for each group, and its coefficients beside the others'."""

from collections.abc import Iterator, Sequence
from statistics import median

from regress_cli.estimators.tally import judged_by
from regress_cli.report import coefficient_tables as terms
from regress_cli.report import shape_tables
from regress_cli.report.elements import SEE_ALL, Block, Grid, Heading, Paragraph, fixed, rest_of
from regress_cli.report.tenths import ROWS
from regress_cli.results.charts import Chart, Series
from regress_cli.results.records import Metrics, Report
from regress_cli.spec.kinds import Estimator
from regress_cli.spec.metrics import METRICS
from regress_cli.wording import count, number

# Beside `most` rows for other tables.
_GROUPS_A_ROW = 3
_SIDE_BY_SIDE, _CHARTED = 5, 40


def scores(report: Report, most: int) -> Iterator[Block]:
    if not report.groups or report.compares:
        return
    ranked = _worst_first(report.groups)
    judged = _judged(report)
    yield Heading(f"Groups, worst first, on {ROWS[judged]} rows")
    kinds = {_model(each) for each in ranked if each.model}
    rows = [_line(each, judged, _measures(report), len(kinds) > 1) for each in ranked]
    shown = rows[: _GROUPS_A_ROW * most]
    own, explained = (METRICS[name].title for name in _measures(report))
    rivals = ["Baseline", "Naive RMSE"]
    headers = [", ".join(report.by or ()), "Rows", own, *rivals, explained, "Model", ""]
    yield Grid(headers, shown, (0, 6, 7)).without_empty_columns()
    yield from rest_of(len(rows), len(shown), "worst", SEE_ALL)
    fitted = [each for each in ranked if each.metrics]
    if worse := sum(_against_its_mean(each) >= 1 for each in fitted):
        yield Paragraph(
            f"{worse:,} of {count(len(fitted), 'group')} did no better than always predicting "
            "their own mean."
        )
    yield Paragraph("The pooled scores above take each row against its own group's mean.", "quiet")


def coefficients(report: Report, most: int) -> Iterator[Block]:
    """In full where tables are whole, as in `show`."""
    fitted = [each for each in report.groups or () if each.coefficients or each.shapes]
    if report.command == "show":
        for group in fitted:
            yield Heading(f"{group.name}: {_model(group)}")
            yield from shape_tables.blocks(group.replace(reading=None), most)
            yield from terms.coefficients(group, most)
        return
    if any(each.shapes for each in fitted):
        yield from shape_tables.by_group(fitted, most)
        return
    estimates: dict[str, dict[str | None, float]] = {}
    for group in fitted:
        for each in (each for each in group.coefficients or () if each.estimate is not None):
            estimates.setdefault(each.term, {})[group.name] = each.estimate or 0.0
    if not estimates:
        return
    yield Heading("Coefficients by group")
    if len(fitted) <= _SIDE_BY_SIDE:
        headers = [each.name or "" for each in fitted]
        rows = [[term, *(number(own.get(n)) for n in headers)] for term, own in estimates.items()]
    else:
        headers, figures = ["Groups", "Lowest", "Median", "Highest"], (min, median, max)
        rows = [
            [term, f"{len(own):,}", *(number(of(own.values())) for of in figures)]
            for term, own in estimates.items()
        ]
    yield Grid(["Term", *headers], rows[:most])
    yield from rest_of(len(rows), most, "first", "")
    yield Paragraph("`regress show` and --json have each group's own table.", "quiet")


def chart(report: Report) -> Chart:
    worst = [each for each in _worst_first(report.groups or ()) if each.metrics][:_CHARTED][::-1]
    heights = [float(row) for row in range(len(worst))]
    return Chart(
        "groups",
        "The worst groups" if len(worst) == _CHARTED else "The groups",
        "Right of the line, a group's model does worse than always predicting its mean.",
        f"{METRICS[report.metric].title}, over that of the group's own baseline",
        series=(
            Series("guide", [1, 1], [-0.5, len(worst) - 0.5]),
            Series("marks", [min(_against_its_mean(each), 10) for each in worst], heights),
        ),
        row_names=tuple(each.name or "" for each in worst),
    )


def _measures(report: Report) -> tuple[str, str]:
    return report.metric, "d2" if report.metric == "deviance" else "r2"


def _line(group: Report, judged: str, measures: tuple[str, str], names_model: bool) -> list[str]:
    if not group.metrics:
        return [group.name or "", f"{group.data.rows_read:,}", *[""] * 5, "too little data"]
    own, naive = _scores(group), group.metrics.get("naive", {})
    return [
        group.name or "",
        f"{own['rows']:,}",
        number(own.get(measures[0])),
        number(group.metrics["baseline"].get(measures[0])),
        number(naive.get("rmse")),
        fixed(own.get(measures[1]), 3),
        _model(group) if names_model else "",
        "" if _judged(group) == judged else f"on {ROWS[_judged(group)]} rows",
    ]


def _model(group: Report) -> str:
    assert group.model
    return Estimator(group.model.kind, degree=group.model.degree, family=group.model.family).title


def _judged(report: Report) -> str:
    return judged_by(report.metrics or {})


def _scores(group: Report) -> Metrics:
    return (group.metrics or {})[_judged(group)]


def _against_its_mean(group: Report) -> float:
    metric = group.metric
    ours, theirs = _scores(group).get(metric), (group.metrics or {})["baseline"].get(metric)
    return float("inf") if ours is None or (ours and not theirs) else ours / (theirs or 1)


def _worst_first(groups: Sequence[Report]) -> list[Report]:
    """Then those that have no model."""
    fitted = sorted((each for each in groups if each.metrics), key=_against_its_mean, reverse=True)
    return [*fitted, *(each for each in groups if not each.metrics)]
