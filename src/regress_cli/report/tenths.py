"""Actual against expected, by tenth of the prediction."""

from collections.abc import Iterator, Mapping

from regress_cli.estimators.tally import Tally, judged_by
from regress_cli.linalg import finite
from regress_cli.report.elements import Block, Grid, Heading, Paragraph, fixed
from regress_cli.results.charts import Chart, Series
from regress_cli.results.records import Report, Tenth
from regress_cli.wording import number

ROWS = {"data": "new", "test": "test", "cv": "held-out", "train": "training"}


def tenths_of(tallies: Mapping[str, Tally]) -> tuple[Tenth, ...] | None:
    if not (bins := tallies[judged_by(tallies)].bins):
        return None
    return tuple(
        Tenth(int(rows), finite(expected / weight), actual / weight)
        for rows, weight, actual, expected in bins[0].tenths().tolist()
    )


def blocks(report: Report) -> Iterator[Block]:
    if not report.tenths or len(report.tenths) < 2 or not report.metrics or report.compares:
        return
    yield Heading(f"Actual against expected, on {ROWS[judged_by(report.metrics)]} rows")
    rows = [
        [
            str(rank),
            f"{each.rows:,}",
            number(each.expected),
            number(each.actual),
            fixed(each.actual / each.expected, 2) if each.expected else "",
        ]
        for rank, each in enumerate(report.tenths, start=1)
    ]
    yield Grid(["Tenth", "Rows", "Expected", "Actual", "Ratio"], rows)
    ties = " Rows that tie stay together." if len(report.tenths) < 10 else ""
    each = f" for each unit of {name}" if (name := report.model and report.model.exposure) else ""
    yield Paragraph(f"Means, from the lowest prediction{each} to the highest.{ties}", "quiet")


def charts(report: Report) -> list[Chart]:
    points = [(each.expected, each.actual) for each in report.tenths or () if each.expected]
    if len(points) < 2:
        return []
    expected, actual = map(list, zip(*points, strict=True))
    ends = [min(*expected, *actual), max(*expected, *actual)]
    return [
        Chart(
            "tenths",
            "Actual against expected, by tenth",
            "Each mark is the mean of a tenth of the rows. A sound model's are near the diagonal.",
            "expected",
            "actual",
            (Series("guide", ends, ends), Series("marks", expected, actual)),
        )
    ]
