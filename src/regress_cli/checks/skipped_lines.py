"""Lines that the reader took not to be data."""

from regress_cli.checks.subjects import Screened
from regress_cli.results.findings import MOST_LINES, Finding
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
