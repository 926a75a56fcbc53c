"""A fault in a row may be the start of a second table, which one option cuts off."""

from collections import deque

from regress_cli.errors import DataError
from regress_cli.read.containers import Origin
from regress_cli.read.spelling import is_value
from regress_cli.read.text.blocks import read_blocks
from regress_cli.read.text.layout import Layout
from regress_cli.read.text.lines import read_rows

# A second table's title and header are within this many lines of the blank one above them.
_REACH = 4


def second_table(
    origin: Origin, layout: Layout, encoding: str | None, line: int
) -> DataError | None:
    """If `line` is just under a blank line, what starts there has no values, and more follows."""
    near: deque[tuple[int, bytes]] = deque(maxlen=_REACH + 1)
    last = 0
    for block in read_blocks(origin, encoding, None):
        last = block.line + block.lines - 1
        if block.line <= line <= last + _REACH:
            near.extend(enumerate(block.data.splitlines()[: line - block.line + 1], block.line))
    filler = layout.sep.encode() + b' "\t'
    blank = max((number for number, text in near if not text.strip(filler)), default=0)
    if blank <= layout.first_line or blank >= line or line == last or layout.is_double_spaced:
        return None
    cells = next(read_rows(dict(near)[blank + 1], layout.sep, 0)).cells
    words = [cell for cell in cells if cell.strip() and not is_value(cell)]
    if 2 * len(words) <= sum(bool(cell.strip()) for cell in cells):
        return None
    is_title = sum(bool(cell.strip()) for cell in cells) == 1 < layout.fields
    return DataError(
        f"{origin.name}, line {blank + 1}: a second table seems to start here.",
        f"Read the first with --skip-footer {last - blank}, or the second with "
        f"--skip-rows {blank + is_title}.",
    )
