"""Blocks in a terminal. Users' text is never read as markup, and never carries a control code."""

import re
from collections.abc import Iterable
from typing import IO

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from regress_cli.checks.registry import TITLES
from regress_cli.report.elements import Block, Grid, Heading, Paragraph
from regress_cli.results.charts import Chart
from regress_cli.results.findings import Finding
from regress_cli.wording import printable

_WIDEST = 110
_NARROWEST_WORDS = 16
_STYLES = {"quiet": "dim", "warning": "bold yellow"}
# An option and its value stay on one line, ready to paste. Its spaces wait as this character.
_OPTION, _GLUE = re.compile(r"--[a-z-]+ (?:'[^']{1,64}'|\S+)"), "\uf8f0"


def render(title: str, blocks: Iterable[Block], stream: IO[str]) -> str:
    """Text with the width, colours and characters that `stream` can show."""
    console = Console(file=stream, markup=False, highlight=False, emoji=False)
    console.width = max(40, min(console.width, _WIDEST))
    with console.capture() as capture:
        console.print(_text(title, "bold"))
        previous: Block | None = None
        for block in blocks:
            runs_on = isinstance(block, Paragraph) and isinstance(previous, Paragraph | None)
            apart = "literal" in (getattr(block, "style", ""), getattr(previous, "style", ""))
            listed = isinstance(block, Finding) and isinstance(previous, Finding)
            if not isinstance(previous, Heading) and not listed and (not runs_on or apart):
                console.print()
            _print(console, block)
            previous = block
    text = "".join(line.rstrip() + "\n" for line in capture.get().replace(_GLUE, " ").splitlines())
    return text.replace("R²", "R2").replace("±", "~") if console.options.ascii_only else text


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def _print(console: Console, block: Block) -> None:
    match block:
        case Heading():
            console.print(_text(block.text, "bold cyan"))
        case Paragraph(style="literal"):
            console.print(Padding(_text(block.text, "bold"), (0, 0, 0, 2), expand=False))
        case Paragraph():
            console.print(_text(block.text, _STYLES.get(block.style, "")))
        case Grid():
            for index, grid in enumerate(_fitting(block, console.width)):
                if index:
                    console.print()
                console.print(_table(grid, console.width), crop=False)
        case Finding():
            console.print(_finding(block))
        case Chart(in_terminal=True):
            from regress_cli.report.text_plots import draw

            console.print(_text(block.title, "bold"))
            console.print(
                Text(draw(block, min(console.width, 78), console.options.ascii_only)),
                crop=False,
                no_wrap=True,
            )
            console.print(_text(block.caption, "dim"))


def _finding(finding: Finding) -> Table:
    warning = finding.severity == "warning"
    text = _text(
        f"{TITLES.get(finding.code, finding.code)}: ", "bold yellow" if warning else "bold"
    )
    text = Text.assemble(text, _text(finding.message))
    if advice := _OPTION.sub(lambda found: found[0].replace(" ", _GLUE), finding.advice):
        text = Text.assemble(
            text, "\n" if warning else " ", _text(advice, "" if warning else "dim")
        )
    table = Table.grid(padding=(0, 1, 0, 0))
    table.add_column(width=1)
    table.add_column(overflow="fold")
    table.add_row(Text("!" if warning else "-", "bold yellow" if warning else ""), text)
    return table


def _natural_widths(grid: Grid) -> list[int]:
    columns = zip(grid.headers, *grid.rows, strict=True)
    return [max(1, *(cell_len(printable(cell)) for cell in column)) for column in columns]


def _fitting(grid: Grid, width: int) -> list[Grid]:
    """A table of numbers that would squeeze its names is shown in two parts."""
    widths = _natural_widths(grid)
    numbers = sum(size + 1 for size in widths[1:])
    if (
        grid.words != (0,)
        or len(widths) < 6
        or numbers + min(widths[0], 2 * _NARROWEST_WORDS) <= width
    ):
        return [grid]
    middle = len(widths) // 2 + 1
    return [grid.columns(list(range(middle))), grid.columns([0, *range(middle, len(widths))])]


def _table(grid: Grid, width: int) -> Table:
    """Only words give way, the longest first, by wrapping."""
    widths = _natural_widths(grid)
    gaps = len(widths) - 1
    gap = 2 if sum(widths) + 2 * gaps <= width or grid.words != (0,) else 1
    while sum(widths) + gap * gaps > width:
        longest = max(grid.words, key=lambda index: widths[index])
        if widths[longest] <= _NARROWEST_WORDS // 2:
            break
        widths[longest] = min(widths[longest] - 1, width)
    total = sum(widths) + gap * gaps
    table = Table(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        padding=(0, gap - 1, 0, 0),
        width=total,
    )
    for index, (header, size) in enumerate(zip(grid.headers, widths, strict=True)):
        table.add_column(
            _text(header),
            justify="left" if index in grid.words else "right",
            width=size,
            overflow="fold",
        )
    for row in grid.rows:
        table.add_row(*map(_text, row))
    return table
