"""Any other block, row by row: here are the repeated headers, and the errors with their lines."""

import csv

import numpy as np

from regress_cli.errors import DataError
from regress_cli.read import arrow
from regress_cli.read.names import loose
from regress_cli.read.part import Cells, Fetch, Skipped
from regress_cli.read.spelling import is_value
from regress_cli.read.text.blocks import Block, line_ends, unclosed_quote
from regress_cli.read.text.layout import Layout
from regress_cli.read.text.lines import Row, read_rows
from regress_cli.wording import count


class RaggedRow(DataError):
    line = 0


def parse_irregular(layout: Layout, block: Block, fetch: Fetch) -> Cells:
    rows: list[Row] = []
    skipped, blanks, width = [], [], len(layout.names)
    ends = [0, *line_ends(block.data).tolist()]
    for row in read_rows(block.data, layout.sep, block.line):
        if row.last_line > row.line:
            first, last = row.line - block.line, row.last_line - block.line + 1
            _check_quotes(layout, block.data[ends[first] : ends[last]], row)
        extent = row.extent
        if not extent and (width > 1 or row.cells != [""]):
            if fetch.keeps_blanks:
                blanks.append(len(rows))
                rows.append(row._replace(cells=[""] * width))
            continue
        if is_header(layout, row):
            skipped.append(Skipped(row.line, "repeated header"))
        elif len(row.cells) < width and row.cells[0].startswith("#"):
            skipped.append(Skipped(row.line, "comment"))
        elif extent > width or len(row.cells) < width:
            raise _ragged(layout, row)
        else:
            rows.append(row)
    return transposed(layout, rows, fetch).replace(skipped=tuple(skipped), blanks=tuple(blanks))


def is_header(layout: Layout, row: Row) -> bool:
    header = layout.written
    # Where files were joined, a byte-order mark hides the first cell's quotes.
    if not header or not row.extent or loose(row.cells[0]).strip('"') != header[0]:
        return False
    return tuple(map(loose, row.cells[1 : row.extent])) == header[1:]


def transposed(layout: Layout, rows: list[Row], fetch: Fetch) -> Cells:
    cells = list(zip(*(row.cells for row in rows), strict=False)) or [()] * len(layout.names)
    wanted = {*fetch.columns, *fetch.passing}
    columns = {
        n: arrow.strings(c) for n, c in zip(layout.names, cells, strict=False) if n in wanted
    }
    lines = np.array([row.line for row in rows], np.int64)
    return Cells(lines, columns, passing={name: columns[name] for name in fetch.passing})


def _check_quotes(layout: Layout, record: bytes, row: Row) -> None:
    """A record of several lines is an unclosed quote, unless its quotes pair up strictly."""
    sep = layout.sep
    lines = [Row(0, 0, line.split(sep)) for line in record.decode().splitlines()]
    whole = [_is_a_record(layout, line) for line in lines]
    if all(whole) or sum(whole[1:-1]) > 1:
        raise DataError(
            f"{layout.source}, line {row.line}: a quote opens here, and takes in the records down "
            f"to line {row.last_line} as one cell.",
            "If the quotes are ditto or inch marks, read them as text with --quote none.",
        )
    try:
        text = record.decode().rstrip("\r\n")
        next(csv.reader([text], delimiter=sep, skipinitialspace=sep != " ", strict=True))
    except csv.Error:
        raise unclosed_quote(layout.source, row.line) from None
    if any(cell.startswith(sep) and cell.endswith(("\n", "\r")) for cell in row.cells):
        raise unclosed_quote(layout.source, row.line)  # two ditto marks


def _is_a_record(layout: Layout, line: Row) -> bool:
    values = line.at(layout.typed)
    return len(line.cells) == layout.fields > 1 and bool(values) and all(map(is_value, values))


def _ragged(layout: Layout, row: Row) -> RaggedRow:
    width = len(layout.names)
    values = row.extent if row.extent > width else len(row.cells)
    hint = (
        "Remove the extra value, or put quotes around a cell that holds the separator."
        if values > width
        else "Add separators for the empty cells, or drop last lines with --skip-footer."
    )
    fault = RaggedRow(
        f"{layout.source}, line {row.line}: this row has {count(values, 'value')}, but the table "
        f"has {count(width, 'column')}.",
        hint,
    )
    fault.line = row.line
    return fault
