"""The report from the top: what was read, how good the model is, its terms, and the findings."""

from collections.abc import Iterator
from pathlib import PurePath

from regress_cli.checks.registry import TITLES
from regress_cli.report import coefficient_tables as terms
from regress_cli.report import diagnosis, groups, leaderboard, shape_tables, tenths
from regress_cli.report import score_table as scores
from regress_cli.report.elements import Block, Grid, Heading, Paragraph, fixed
from regress_cli.results.records import ColumnInfo, DataInfo, ModelInfo, Report
from regress_cli.wording import brief, count, day, exact, listing

_ROWS_SHOWN = 20
_COLUMNS_NAMED = 12


def title(report: Report) -> str:
    if report.compares:
        return f"{count(len(report.models or ()), 'model')} on {report.data.source}"
    if fitted := [each.model for each in report.groups or () if each.model]:
        kinds = listing(dict.fromkeys(each.estimator.kind.title for each in fitted))
        models = f"{len(fitted):,} {kinds} model" + ("s" if len(fitted) > 1 else "")
        return f"{models} of {fitted[0].outcome}, by {listing(report.by or ())}"
    if not report.model:
        return report.data.source
    name = model_name(report.model)
    return f"{name[0].upper()}{name[1:]} model of {report.model.outcome}"


def model_name(model: ModelInfo) -> str:
    name = model.estimator.title
    return name if model.quantile is None else f"{brief(model.quantile)} {name}"


def warning_titles(report: Report) -> list[str]:
    codes = dict.fromkeys(each.code for each in report.findings if each.severity == "warning")
    return [TITLES.get(code, code).lower() for code in codes]


def document(report: Report, most: int = _ROWS_SHOWN) -> Iterator[Block]:
    """For a terminal, where the end is what stays in view. Long tables show `most` rows."""
    yield from _what_was_read(report.data)
    if warned := warning_titles(report):
        yield Paragraph(f"Warnings, explained at the end: {listing(warned)}.", "warning")
    yield from leaderboard.blocks(report)
    yield from scores.blocks(report)
    yield from tenths.blocks(report)
    yield from groups.scores(report, most)
    if report.command not in ("diagnose", "evaluate"):
        yield from shape_tables.blocks(report, most)
        if shape_tables.is_linear(report) or most > _ROWS_SHOWN:
            own = report if report.shapes is None else report.replace(reading=None)
            yield from terms.coefficients(own, most)
        yield from groups.coefficients(report, most)
    yield from _details(report, most)
    yield from _findings(report)


def page_document(report: Report, most: int) -> tuple[list[Block], list[Block]]:
    """What goes above a page's plots, for any reader, and what goes below, for a statistician."""
    data = report.data.replace(source=PurePath(report.data.source).name)
    above = [*_what_was_read(data), *scores.blocks(report), *groups.scores(report, most)]
    above += shape_tables.blocks(report.replace(reading=None), most)
    above += [Heading("The strongest effect"), Paragraph(report.reading)] if report.reading else []
    below = [*terms.coefficients(report.replace(reading=None), most), *leaderboard.blocks(report)]
    below += [*groups.coefficients(report, most), *tenths.blocks(report)]
    return [*above, *_findings(report)], [*below, *_details(report, most)]


def _details(report: Report, most: int) -> Iterator[Block]:
    if report.command == "describe":
        yield from _columns(report.data)
    elif report.command == "diagnose" and report.groups:
        yield Paragraph(diagnosis.verdict(report))
    elif report.command == "diagnose":
        yield from diagnosis.blocks(report, most)
    elif report.command != "evaluate":
        yield from terms.descent(report)
        yield from terms.vif(report, most) if report.shapes is None else ()


def _findings(report: Report) -> Iterator[Block]:
    if report.findings or report.notes:
        yield Heading("Findings")
        yield from report.findings
        yield from (Paragraph(note, "quiet") for note in report.notes)


def _what_was_read(data: DataInfo) -> Iterator[Block]:
    plain = data.format in ("comma-separated text", "comma-separated text, UTF-8", "DataFrame")
    how = "" if plain and data.rows_used is not None else f" ({data.format})"
    text = f"Read {count(data.rows_read, 'row')} from {data.source}{how}"
    if data.where:
        kept = data.rows_read - (data.rows_excluded or 0)
        text += f", of which {kept:,} have {data.where}"
    if data.rows_used is None:
        yield Paragraph(f"{text}.")
        return
    text += f": {data.rows_dropped or 0:,} dropped, {data.rows_used:,} used."
    if data.train_rows is not None:
        new = data.rows_used - data.train_rows - (data.test_rows or 0)
        sizes = {"train": data.train_rows, "test": data.test_rows, "new": new}
        text += " Split: " + ", ".join(f"{rows:,} {name}" for name, rows in sizes.items() if rows)
        text += f" ({data.split})." if data.split else ", as when the model was fitted."
    yield Paragraph(text)
    if data.rows_unknown:
        yield Paragraph(
            f"For {count(data.rows_unknown, 'row')} of those left out, an empty cell leaves the "
            "condition unknown. To keep such rows, add: or missing(COLUMN)",
            "warning",
        )
    features = [
        f"{column.name} ({column.unit})" if column.unit else column.name
        for column in data.columns
        if column.role == "feature"
    ]
    if features:
        yield Paragraph(f"Features: {listing(features, _COLUMNS_NAMED)}.")


def _columns(data: DataInfo) -> Iterator[Block]:
    yield Heading("Columns")
    rows = [
        [
            each.name,
            each.kind,
            each.role,
            f"{each.missing:,}",
            _values(each),
            each.unit or "",
            fixed(each.correlation, 2),
        ]
        for each in data.columns
    ]
    yield Grid(
        ["Column", "Kind", "Role", "Gaps", "Values", "Unit", "r"], rows, (0, 1, 2, 4, 5)
    ).without_empty_columns()
    if any(column.correlation is not None for column in data.columns):
        yield Paragraph("r is the correlation with the target.", "quiet")
    if decided := [
        [each.name, "; ".join(each.decisions)] for each in data.columns if each.decisions
    ]:
        yield Heading("Decisions")
        yield Grid(["Column", "Read as"], decided, (0, 1))


def _values(column: ColumnInfo) -> str:
    if column.kind == "text":
        if column.labels is None:
            return "very many labels"
        more = ["..."] if len(column.labels) > 3 else []
        return f"{column.distinct}: " + ", ".join([*(x[:14] for x in column.labels[:3]), *more])
    if column.low is None or column.high is None:
        return ""
    if column.kind == "date":
        return f"{day(column.low)} to {day(column.high)}"
    ends = (
        exact(end) if end % 1 == 0 and abs(end) < 1e12 else brief(end)
        for end in (column.low, column.high)
    )
    return " to ".join(ends)
