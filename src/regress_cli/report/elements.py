"""A report as a list of blocks, which the terminal and the page each lay out in their own way."""

from regress_cli.record import Record
from regress_cli.results.charts import Chart
from regress_cli.results.findings import Finding
from regress_cli.wording import number

SEE_ALL = "`regress show` and --json list them all."


class Heading(Record, frozen=True):
    text: str


class Paragraph(Record, frozen=True):
    text: str
    # A quiet paragraph explains; a literal one is an equation or a command.
    style: str = "plain"


class Grid(Record, frozen=True):
    headers: list[str]
    rows: list[list[str]]
    # These columns hold words. The others hold numbers, which line up and are never cut.
    words: tuple[int, ...] = (0,)

    def without_empty_columns(self) -> "Grid":
        kept = [i for i in range(len(self.headers)) if not i or any(row[i] for row in self.rows)]
        return self.columns(kept)

    def columns(self, kept: list[int]) -> "Grid":
        words = tuple(position for position, index in enumerate(kept) if index in self.words)
        return Grid(
            [self.headers[i] for i in kept], [[row[i] for i in kept] for row in self.rows], words
        )


Block = Heading | Paragraph | Grid | Finding | Chart


def p_value(value: float | None) -> str:
    return "" if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"


def fixed(value: float | None, places: int) -> str:
    if value is None or abs(value) >= 1e6:
        return number(value)
    return f"{round(value, places) + 0.0:,.{places}f}"


def percent(level: float) -> str:
    return f"{100 * level:g}%"


def rest_of(total: int, shown: int, what: str, how: str) -> list[Block]:
    return (
        [Paragraph(f"These are the {shown} {what}, of {total:,}. {how}", "quiet")]
        if total > shown
        else []
    )
