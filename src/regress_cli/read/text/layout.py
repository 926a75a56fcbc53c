"""Where the table is in a text file: its separator, its header and its first row of data."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise

from regress_cli.errors import DataError
from regress_cli.read.names import Header, loose, read_header
from regress_cli.read.part import Skipped
from regress_cli.read.spelling import is_gap, is_number
from regress_cli.read.text import header
from regress_cli.read.text.blocks import line_ends
from regress_cli.read.text.lines import Row, read_rows
from regress_cli.read.text.separator import find_separator, quotes_as_text, single_spaced
from regress_cli.record import Record
from regress_cli.spec.options import FileSpec

_LINES_SNIFFED = 100
_ROWS_SAMPLED, _CELLS_SAMPLED = 1000, 50_000
_OPENING_COMMENT = re.compile(rb"#[ #\r\n]|\s*$")
_SEP_LINE = re.compile(rb'"?sep=([^\w\r\n])"?[,;\t]*[\r\n]')


class Layout(Record, frozen=True):
    source: str
    na: tuple[str, ...]
    sep: str
    header: Header
    # The header's cells, to know it again further down. Empty if there is none.
    written: tuple[str, ...]
    # Fields in a usual record, counting empty ones after the last column.
    fields: int
    # The columns of numbers or dates, which tell data from what surrounds it.
    typed: tuple[int, ...]
    first_line: int
    skipped: tuple[Skipped, ...]
    sample: tuple[Row, ...]
    # As csv.writer leaves a file on Windows. Its blank lines are no rows.
    is_double_spaced: bool

    @property
    def names(self) -> tuple[str, ...]:
        return self.header.names


def find_layout(data: bytes, name: str, options: FileSpec, wanted: Sequence[str]) -> Layout:
    """`wanted` are names that the header should hold; they settle which row it is."""
    ends = [0, *line_ends(data)[: (options.skip_rows or 0) + 2 * _ROWS_SAMPLED].tolist()]
    lines = [data[start:end] for start, end in pairwise(ends)]
    sep, rows, skipped = _first_records(lines, name, options, wanted)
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
    while has_header and body and header.is_description(body, top, typed):
        skipped.append(Skipped(body[0].line, "descriptions"))
        first_line = body.pop(0).last_line + 1
    if has_header and body and header.is_units_row(body, top, typed):
        skipped.append(Skipped(body[0].line, "units row"))
        first_line = body.pop(0).last_line + 1
    fields = Counter(len(row.cells) for row in body or [top]).most_common(1)[0][0]
    cells = [""] * header.usual_width(body, fields)
    if has_header:
        cells = header.name_cells(top, body, fields, quoted=b'"' in lines[top.line - 1])
    columns = read_header(cells, f"{name}, line {top.line}")
    names = columns.names
    while len(names) > 1 and first_line <= len(lines) and not lines[first_line - 1].strip(b" \r\n"):
        first_line += 1
    steps = (later.line - row.last_line for row, later in pairwise(rows[index:]))
    return Layout(
        source=name,
        na=options.na,
        sep=sep,
        header=columns if has_header else Header(names),
        written=tuple(map(loose, top.cells[: top.extent])) if has_header else (),
        fields=max(fields, len(names)),
        typed=tuple(typed),
        first_line=first_line,
        skipped=tuple(skipped),
        sample=tuple(body),
        is_double_spaced=all(step == 2 for step in steps),
    )


def _first_records(
    lines: list[bytes], name: str, options: FileSpec, wanted: Sequence[str]
) -> tuple[str, list[Row], list[Skipped]]:
    """The separator, and the first rows after --skip-rows, a sep= line and opening comments."""
    start, sep = min(options.skip_rows or 0, len(lines)), options.sep or ""
    if told := _SEP_LINE.match(b"".join(lines[start : start + 1])):
        start, sep = start + 1, sep or told[1].decode(errors="replace")
    first = start
    while start < len(lines) - 1 and _OPENING_COMMENT.match(lines[start]):
        start += 1
    comments = [Skipped(at + 1, "comment") for at in range(first, start) if lines[at].strip()]
    sniffed = [line.decode().rstrip("\r\n") for line in lines[start : start + _LINES_SNIFFED]]
    sniffed = [line.replace('"', "") for line in sniffed] if options.quote else sniffed
    # The only name of a table of one column shows that spaces in its cells separate nothing.
    is_lone = len(wanted) == 1 and [loose(line) for line in sniffed[:1]] == [loose(wanted[0])]
    if not sep and (sep := find_separator(sniffed, name)) == " " and is_lone:
        sep = ","

    def rows_from(line: int, sep: str) -> list[Row]:
        head = b"".join(lines[line - 1 :])
        head = quotes_as_text(head, sep) if options.quote else head
        return _first_rows(single_spaced(head.lstrip(b"#")) if sep == " " else head, sep, line)

    rows = rows_from(start + 1, sep)
    if comments and rows and not options.no_header:
        commented = rows_from(comments[-1].place, sep)
        if len(commented) > 1 and header.is_commented_header(commented[0], rows, sep, wanted):
            rows, comments = commented, comments[:-1]
    if not rows:
        raise DataError(f"{name} is empty" + (f" after line {start}." if start else "."))
    if sep == "," and not options.sep and _is_one_column_of_decimals(rows):
        return ";", rows_from(rows[0].line, ";"), comments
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
