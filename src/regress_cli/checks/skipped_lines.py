"""Lines that the reader took not to be data, and tables that it did not read."""

from regress_cli.checks.subjects import Screened
from regress_cli.results.findings import MOST_LINES, Finding, severity
from regress_cli.table.places import lines_of
from regress_cli.wording import listing


def check(screened: Screened) -> Finding | None:
    table = screened.table
    if not table.skipped:
        return None
    what = (f"{table.places.briefly(place)} ({why})" for place, why in table.skipped)
    lines = lines_of(place for place, _ in table.skipped[:MOST_LINES])
    advice = "If that is wrong, use --skip-rows or --skip-footer."
    return Finding("rows_skipped", "note", f"Not data: {listing(what)}.", advice, lines=lines)


def unread_tables(screened: Screened) -> Finding | None:
    source = screened.table.source
    if not (unread := source.unread):
        return None
    advice = "Choose a sheet with --sheet."
    if source.passed_over:
        advice = "To read them all, name the parts with a quoted glob."
    message = f"Not read: {listing(each.name for each in unread)}."
    return Finding("rows_skipped", severity(any(each.is_alike for each in unread)), message, advice)
