"""Lines under the data: footnotes, and totals that prove to be totals."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from regress_cli.errors import DataError
from regress_cli.linalg import Floats
from regress_cli.read import spelling
from regress_cli.read.arrow import strings
from regress_cli.read.names import PADDING
from regress_cli.read.part import Skipped
from regress_cli.read.text.blocks import Block, line_ends
from regress_cli.read.text.layout import Layout
from regress_cli.read.text.lines import Row, read_rows

_NOTE = re.compile(r"(sources?|notes?)\b.*:|data from |last updated|[©*†]+ ?\w|# |```|\x1a", re.I)
TOTAL_WORDS = "totals?|sum|summe|gesamt|totale|totaal"
_AVERAGE = r"average|avg|mean"
_LABEL = rf"(grand |overall )?({TOTAL_WORDS}|{_AVERAGE})\W*"
# No row is taken for a footer by its words without one of these.
FOOTER_WORDS = re.compile(rf"\b({TOTAL_WORDS}|{_AVERAGE})\b|{_NOTE.pattern}", re.I)
_COLUMNS_CHECKED = 8
_ROWS_COMPARED = 50

# Given the last block as it would be, some columns' sums and means, for each decimal mark.
Adder = Callable[[Block, Sequence[int]], Floats]


def without_footer(
    block: Block, layout: Layout, name: str, add_up: Adder
) -> tuple[Block, list[Skipped]]:
    """The file's last block, cut where its data ends."""
    ends = [0, *line_ends(block.data).tolist()]
    rows = _last_rows(block, ends, layout.sep)
    notes = 0
    while notes < len(rows) and _is_note(rows, len(rows) - 1 - notes, layout):
        notes += 1
    totals = 0
    while (index := len(rows) - notes - totals - 1) > 0 and _may_be_total(rows, index, layout):
        totals += 1
        if not _is_labelled(rows[index]):
            break
    cut = len(rows) - notes
    for start in range(cut - totals, cut):
        above = block.replace(data=block.data[: ends[rows[start].line - block.line]])
        if all(_adds_up(row, rows[:start], above, layout, add_up) for row in rows[start:cut]):
            totals = cut - start
            break
    else:
        if totals and _says_only_total(rows[cut - 1], rows[: cut - 1]):
            raise DataError(
                f"{name}, line {rows[cut - 1].line}: this row is called a total, but the rows "
                "above do not add up to it.",
                f"Skip it with --skip-footer {block.line + len(ends) - 1 - rows[cut - 1].line}, "
                "or keep it as data with --skip-footer 0.",
            )
        totals = 0
    skipped = [Skipped(row.line, "totals row") for row in rows[cut - totals : cut]]
    skipped += [Skipped(row.line, "footnote") for row in rows[cut:]]
    if skipped:
        block = block.replace(data=block.data[: ends[skipped[0].place - block.line]])
    return block, skipped


def _last_rows(block: Block, ends: list[int], sep: str) -> list[Row]:
    """The last filled lines, back to one that is not a whole record by itself."""
    rows: list[Row] = []
    cells = 0
    for index in range(len(ends) - 1, 0, -1):
        text = block.data[ends[index - 1] : ends[index]]
        if (
            text.count(b'"') % 2
            or len(rows) > 2 * _ROWS_COMPARED
            or (cells > 20_000 and len(rows) > 9)
        ):
            break
        if text.strip(sep.encode() + b' "\t\r\n'):
            rows.append(next(read_rows(text, sep, block.line + index - 1)))
            cells += len(rows[-1].cells)
    return [row for row in reversed(rows) if row.extent]


def _is_note(rows: list[Row], index: int, layout: Layout) -> bool:
    row = rows[index]
    column = next(index for index, cell in enumerate(row.cells) if cell.strip(PADDING))
    text, width = row.cells[column].strip(), len(layout.names)
    if spelling.is_value(text) or spelling.is_gap(text):
        return False
    short = len(row.cells) < width
    values = any(map(spelling.is_value, row.at(layout.typed)))
    if _NOTE.match(text):
        return short or not values or (column in layout.typed and ":" in text)
    if width == 1 or (values and not (short and text.endswith(":"))):
        return False
    # A label with nothing beside it may be a real row, unless a blank line sets it apart.
    start = index
    while start and rows[start - 1].line == rows[start].line - 1 and rows[start - 1].filled == 1:
        start -= 1
    apart = start > 0 and rows[start].line > rows[start - 1].line + 1
    apart = apart and not (start > 1 and rows[start - 1].line > rows[start - 2].line + 1)
    if short:
        return apart or " " in text or text.endswith(":")
    return row.filled == 1 and (apart or (column in layout.typed and text.count(" ") > 1))


def _is_labelled(row: Row, more: str = "( .*)?") -> bool:
    return any(
        re.fullmatch(_LABEL + more, cell.strip(), re.I) for cell in row.cells if len(cell) < 40
    )


def _says_only_total(row: Row, above: list[Row]) -> bool:
    """Called "Total" and nothing more, in a table where no other row is."""
    said = {cell for cell in row.cells if re.fullmatch(r"\s*(grand )?totals?:?\s*", cell, re.I)}
    return bool(said) and not any(said & set(other.cells) for other in above)


def _numeric_columns(row: Row, layout: Layout) -> list[int]:
    columns = [column for column in layout.typed if any(map(spelling.is_number, row.at([column])))]
    return columns[-_COLUMNS_CHECKED:]


def both_readings(cells: Sequence[str]) -> Floats:
    """The cells' values with a decimal dot, and with a decimal comma; NaN where there is none."""
    array = strings(cells)
    forms = spelling.classify(array)
    values = np.array([spelling.to_numbers(array, forms, mark) for mark in ".,"])
    return np.where(np.isfinite(values), values, np.nan)


def _may_be_total(rows: list[Row], index: int, layout: Layout) -> bool:
    """A quick look, since the proof reads the file again."""
    row, above = rows[index], rows[max(0, index - _ROWS_COMPARED) : index]
    columns = _numeric_columns(row, layout)
    if not columns or len(row.cells) < len(layout.names):
        return False
    if _is_labelled(row):
        return sum(map(_is_labelled, above)) <= 3
    if len(above) < (4 if len(columns) < len(layout.names) else 6):
        return False
    cells = ["".join(each.at([column])) for each in (*above, row) for column in columns]
    sizes = np.nan_to_num(abs(both_readings(cells))).reshape(2, -1, len(columns))
    margin = 1 if len(above) < _ROWS_COMPARED else 2
    towering = (sizes[:, -1] > margin * sizes[:, :-1].max(axis=1)).any(axis=0)
    return bool(2 * towering.sum() >= len(columns))


def _adds_up(row: Row, above: list[Row], block: Block, layout: Layout, add_up: Adder) -> bool:
    columns = _numeric_columns(row, layout)
    claimed = both_readings([row.cells[column] for column in columns])
    sums, means = add_up(block, columns)
    if _is_labelled(row):
        averages = any(re.match(_AVERAGE, cell.strip(), re.I) for cell in row.cells)
        # What is shown may be rounded, row by row or at the end.
        truth = means if averages else sums
        close = np.isclose(claimed, truth, rtol=2e-3, atol=0) | (claimed == truth.round())
        agreeing = int((close & (claimed != 0)).any(axis=0).sum())
        # "Total Energies" and "Mean Girls" need more proof than "Total" does.
        return (
            agreeing > 0
            if _is_labelled(row, more="")
            else 2 * agreeing > max(len(columns), 2 * (len(above) < 4))
        )
    matching = int(
        (np.isclose(claimed, sums, rtol=1e-5, atol=0) & (claimed != 0)).any(axis=0).sum()
    )
    unlabelled = row.filled == len(row.at(layout.typed)) < above[-1].filled
    return matching >= 2 - unlabelled and 2 * matching >= len(columns)
