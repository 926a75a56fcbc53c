"""Where the table is in a text file: its separator, its header and its first row of data."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise

from regress_cli.errors import DataError
from regress_cli.read.names import header_names, loose
from regress_cli.read.part import Skipped
from regress_cli.read.spelling import is_gap, is_number
from regress_cli.read.text import header
from regress_cli.read.text.blocks import line_ends
from regress_cli.read.text.lines import Row, read_rows
from regress_cli.read.text.separator import find_separator, single_spaced
from regress_cli.record import Record
from regress_cli.spec.options import FileSpec

_LINES_SNIFFED = 100
_ROWS_SAMPLED, _CELLS_SAMPLED = 1000, 50_000
_SEP_LINE = re.compile(rb'"?sep=([^\w\r\n])"?[,;\t]*[\r\n]')


class Layout(Record, frozen=True):
    source: str
    na: tuple[str, ...]
    sep: str
    names: tuple[str, ...]
    unnamed: frozenset[str]
    # The header as written, to know it again further down.
    header: tuple[str, ...]
    # Fields in a usual record, counting empty ones after the last column.
    fields: int
    # The columns of numbers or dates, which tell data from what surrounds it.
    typed: tuple[int, ...]
    first_line: int
    skipped: tuple[Skipped, ...]
    sample: tuple[Row, ...]
    # As csv.writer leaves a file on Windows. Its blank lines are no rows.
    is_double_spaced: bool


def find_layout(data: bytes, name: str, options: FileSpec, wanted: Sequence[str]) -> Layout:
    """`wanted` are names that the header should hold; they settle which row it is."""
    ends = [0, *line_ends(data)[: (options.skip_rows or 0) + 2 * _ROWS_SAMPLED].tolist()]
    lines = [data[start:end] for start, end in pairwise(ends)]
    sep, rows, skipped = _first_records(lines, name, options)
    typed = header.typed_columns(rows)
    index, has_header = header.find_start(rows, typed, options, wanted)
    top, body = rows[index], rows[index + has_header :]
    for row in rows[:index]:
        if header.looks_like_data(row, top, typed):
            raise DataError(
                f"{name}, line {row.line}: this looks like data, but the header is on "
                f"line {top.line}.",
                f"Move the header up, or skip the lines above with --skip-rows {top.line - 1}.",
            )
        skipped.append(Skipped(row.line, "title"))
    first_line = top.last_line + 1 if has_header else top.line
    if has_header and body and header.is_rule(body[0]):
        first_line = body.pop(0).last_line + 1
    if has_header and body and header.is_units_row(body, top, typed):
        skipped.append(Skipped(body[0].line, "units row"))
        first_line = body.pop(0).last_line + 1
    fields = Counter(len(row.cells) for row in body or [top]).most_common(1)[0][0]
    cells = [""] * header.usual_width(body, fields)
    if has_header:
        cells = header.name_cells(top, body, fields, quoted=b'"' in lines[top.line - 1])
    names, unnamed = header_names(cells, f"{name}, line {top.line}")
    while len(names) > 1 and first_line <= len(lines) and not lines[first_line - 1].strip(b" \r\n"):
        first_line += 1
    steps = (later.line - row.last_line for row, later in pairwise(rows[index:]))
    return Layout(
        source=name,
        na=options.na,
        sep=sep,
        names=names,
        unnamed=unnamed if has_header else frozenset(),
        header=tuple(map(loose, top.cells[: top.extent])) if has_header else (),
        fields=max(fields, len(names)),
        typed=tuple(typed),
        first_line=first_line,
        skipped=tuple(skipped),
        sample=tuple(body),
        is_double_spaced=all(step == 2 for step in steps),
    )


def _first_records(
    lines: list[bytes], name: str, options: FileSpec
) -> tuple[str, list[Row], list[Skipped]]:
    """The separator, and the first rows after --skip-rows, a sep= line and opening comments."""
    start, sep, comments = min(options.skip_rows or 0, len(lines)), options.sep, []
    if told := _SEP_LINE.match(b"".join(lines[start : start + 1])):
        start, sep = start + 1, sep or told[1].decode(errors="replace")
    # The last of the comments stays, since it may be the header.
    while sum(line.startswith((b"# ", b"##")) for line in lines[start : start + 2]) == 2:
        start += 1
        comments.append(Skipped(start, "comment"))
    sniffed = [line.decode().rstrip("\r\n") for line in lines[start : start + _LINES_SNIFFED]]
    sep, head = sep or find_separator(sniffed, name), b"".join(lines[start:])
    rows = _first_rows(
        single_spaced(head.removeprefix(b"# ")) if sep == " " else head, sep, start + 1
    )
    if not rows:
        raise DataError(f"{name} is empty" + (f" after line {start}." if start else "."))
    if sep == "," and not options.sep and _is_one_column_of_decimals(rows):
        return ";", _first_rows(head, ";", start + 1), comments
    return sep, rows, comments


def _first_rows(data: bytes, sep: str, line: int) -> list[Row]:
    rows, cells = [], 0
    for row in islice((row for row in read_rows(data, sep, line) if row.extent), _ROWS_SAMPLED):
        rows.append(row)
        cells += len(row.cells)
        if cells > _CELLS_SAMPLED and len(rows) >= 12:
            break
    return rows


def _is_one_column_of_decimals(rows: list[Row]) -> bool:
    """Under a single name, 1,5 is one number and not a row name and a value."""
    return len(rows[0].cells) == 1 < max(len(row.cells) for row in rows) and all(
        is_number(",".join(row.cells)) or is_gap(",".join(row.cells)) for row in rows[1:]
    )
