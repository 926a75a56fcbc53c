"""`diagnose`'s own sections."""

from collections.abc import Iterator
from itertools import combinations

from regress_cli.report import coefficient_tables as terms
from regress_cli.report.elements import Block, Grid, Heading, Paragraph, fixed, p_value
from regress_cli.results.records import Report
from regress_cli.wording import brief, count, number

_CHECKS = {
    "reset": "Curvature (RESET)",
    "breusch_pagan": "Spread (Breusch-Pagan)",
    "white": "Spread at the ends (White)",
    "jarque_bera": "Shape (Jarque-Bera)",
    "durbin_watson": "Order (Durbin-Watson)",
    "breusch_godfrey": "Order (Breusch-Godfrey)",
}
_SETS = {"train": "Training", "test": "Test", "data": "New rows"}
_WHOLE_MATRIX = 7


def verdict(report: Report) -> str:
    warnings = sum(finding.severity == "warning" for finding in report.findings)
    if not warnings:
        return "No check found a fault large enough to matter."
    return f"{count(warnings, 'warning')} to read before relying on this model."


def blocks(report: Report, most: int) -> Iterator[Block]:
    yield Heading("Checks")
    if report.checks:
        rows = [
            [
                _CHECKS.get(c.name, c.name),
                number(c.statistic),
                p_value(c.p_value),
                c.effect,
                c.verdict,
            ]
            for c in report.checks
        ]
        yield Grid(["Check", "Statistic", "p", "Size", "Verdict"], rows, (0, 3, 4))
    yield Paragraph(verdict(report))
    is_gaussian = not report.model or report.model.family == "gaussian"
    yield Heading("Residuals" if is_gaussian else "Deviance residuals")
    rows = [
        [
            _SETS[name],
            "0" if abs(each.mean) < 1e-9 * (each.sd or 0) else brief(each.mean),
            number(each.sd),
            fixed(each.skew, 2),
            fixed(each.kurtosis, 2),
        ]
        for name, each in (report.residuals or {}).items()
    ]
    yield Grid(["", "Mean", "SD", "Skew", "Kurtosis"], rows)
    yield from (chart for chart in report.charts if chart.name in ("residuals", "qq", "histogram"))
    if report.influence:
        yield Heading("Most influential rows")
        flagged = {
            line for f in report.findings if f.code == "influential_rows" for line in f.lines
        }
        rows = [
            [
                f"{row.file}:{row.line}" if row.file else str(row.line),
                row.id or "",
                number(row.cooks_distance, 3) or "undefined",
                number(row.leverage, 3),
                fixed(row.studentized_residual, 2),
                row.moves_most or "",
            ]
            for rank, row in enumerate(report.influence)
            if rank < most // 4 or row.line in flagged
        ]
        headers = ["Line", "Id", "Cook's D", "Leverage", "Studentised", "Moves most"]
        yield Grid(headers, rows, (0, 1, 5)).without_empty_columns()
    yield from terms.vif(report, most)
    yield from _correlations(report.correlations or {}, most // 2)


def _correlations(table: dict[str, dict[str, float | None]], most: int) -> Iterator[Block]:
    if len(table) < 2:
        return
    if len(table) <= _WHOLE_MATRIX:
        yield Heading("Correlations")
        numbered = sum(len(name) + 2 for name in table) > 60
        rows = [
            [f"{index}. {name}" if numbered else name, *(fixed(r, 2) for r in row.values())]
            for index, (name, row) in enumerate(table.items(), start=1)
        ]
        yield Grid(["", *(map(str, range(1, len(table) + 1)) if numbered else table)], rows)
        return
    yield Heading("Strongest correlations")
    pairs = sorted(combinations(table, 2), key=lambda pair: -abs(table[pair[0]][pair[1]] or 0))
    yield Grid(
        ["Column", "With", "r"], [[a, b, fixed(table[a][b], 2)] for a, b in pairs[:most]], (0, 1)
    )
    yield Paragraph("--json has the whole matrix.", "quiet")
