"""Where the table is in a text file: its separator, its header and its first row of data."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

from regress_cli.errors import DataError
from regress_cli.records import limits
from regress_cli.records.options import FileOptions
from regress_cli.tables.blocks import line_ends
from regress_cli.tables.names import PADDING, header_names, loose
from regress_cli.tables.part import Skipped
from regress_cli.tables.separator import find_separator, single_spaced
from regress_cli.tables.spelling import is_gap, is_number, is_value

_LINES_SNIFFED = 100
_ROWS_SAMPLED, _CELLS_SAMPLED = 1000, 50_000
# The header is looked for this far down, in this many columns.
_ROWS_SEARCHED, _COLUMNS_SEARCHED = 100, 30
_UNIT = re.compile(
    r"[(\[].*[)\]]|[%$€£°µ].{0,4}|[a-zA-Zµ]{1,3}[23²³]?(/[a-zA-Z]{1,3}[23²³]?)?|units?"
)

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LINE_BYTES))


class Row(NamedTuple):
    line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(1 for cell in self.cells if cell.strip(PADDING))

    @property
    def extent(self) -> int:
        """The number of cells, not counting empty ones at the end."""
        extent = len(self.cells)
        while extent and not self.cells[extent - 1].strip(PADDING):
            extent -= 1
        return extent

    def at(self, columns: Sequence[int]) -> list[str]:
        """What is written in these columns, gaps aside."""
        cells = (self.cells[column] for column in columns if column < len(self.cells))
        return [cell.strip(PADDING) for cell in cells if not is_gap(cell)]


@dataclass(frozen=True)
class Layout:
    sep: str
    names: tuple[str, ...]
    unnamed: frozenset[str]
    # The header as written, to know it again further down.
    header: tuple[str, ...]
    header_text: bytes
    # Fields in a usual record, counting empty ones after the last column.
    fields: int
    # The columns of numbers or dates, which tell data from what surrounds it.
    typed: tuple[int, ...]
    first_line: int
    skipped: tuple[Skipped, ...]
    sample: tuple[Row, ...]


def read_rows(data: bytes, sep: str, line: int) -> Iterator[Row]:
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    reader = csv.reader(text, delimiter=sep, skipinitialspace=quotes_follow_spaces(data, sep))
    first = line
    for cells in reader:
        following = line + reader.line_num
        yield Row(first, following - 1, cells)
        first = following


def quotes_follow_spaces(data: bytes, sep: str) -> bool:
    return sep != " " and b'"' in data and f'{sep} "'.encode() in data


def find_layout(data: bytes, name: str, options: FileOptions, wanted: Sequence[str]) -> Layout:
    """`wanted` are names that the header should hold; they settle which row it is."""
    ends = [0, *line_ends(data)[: (options.skip_rows or 0) + 2 * _ROWS_SAMPLED].tolist()]
    start, sep = min(options.skip_rows or 0, len(ends) - 1), options.sep
    if told := re.match(rb'"?sep=([^\w\r\n])"?[,;\t]*[\r\n]', data[ends[start] :][:200]):
        start, sep = start + 1, sep or told[1].decode(errors="replace")
    bounds = list(pairwise(ends[start : start + _LINES_SNIFFED]))
    sep = sep or find_separator([data[a:b].decode().rstrip("\r\n") for a, b in bounds], name)
    head = data[ends[start] : ends[-1]]
    rows = _first_rows(single_spaced(head) if sep == " " else head, sep, start + 1)
    if not rows:
        raise DataError(f"{name} is empty" + (f" after line {start}." if start else "."))
    if sep == "," and not options.sep and _is_one_column_of_decimals(rows):
        sep, rows = ";", _first_rows(head, ";", start + 1)

    typed = _typed_columns(rows)
    index, has_header = _find_start(rows, typed, options, wanted)
    if data_above := [row for row in rows[:index] if _looks_like_data(row, rows[index], typed)]:
        raise DataError(
            f"{name}, line {data_above[0].line}: this looks like data, but the header is on "
            f"line {rows[index].line}.",
            f"Move the header up, or skip the lines above with --skip-rows {rows[index].line - 1}.",
        )
    skipped = [Skipped(row.line, "title") for row in rows[:index]]
    top, body = rows[index], rows[index + has_header :]
    first_line = top.last_line + 1 if has_header else top.line
    if has_header and body and _is_units_row(body, top, typed):
        skipped.append(Skipped(body[0].line, "units row"))
        first_line, body = body[0].last_line + 1, body[1:]
    fields = Counter(len(row.cells) for row in body or [top]).most_common(1)[0][0]
    cells = _name_cells(top, body, fields) if has_header else [""] * _width(body, fields)
    names, unnamed = header_names(cells, f"{name}, line {top.line}")
    header_text = data[ends[top.line - 1] : ends[top.last_line]].rstrip(b"\r\n")
    return Layout(
        sep=sep,
        names=names,
        unnamed=unnamed if has_header else frozenset(),
        header=tuple(map(loose, top.cells[: top.extent])) if has_header else (),
        header_text=single_spaced(header_text)[:-1] if sep == " " else header_text,
        fields=max(fields, len(names)),
        typed=tuple(typed),
        first_line=first_line,
        skipped=tuple(skipped),
        sample=tuple(body),
    )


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


def _typed_columns(rows: list[Row]) -> list[int]:
    """Judged on the later rows, which are past any titles."""
    later = rows[1:_ROWS_SEARCHED] or rows
    width = Counter(len(row.cells) for row in later).most_common(1)[0][0]
    later = [row for row in later if len(row.cells) >= width][-30:]
    typed = []
    for column in range(min(width, _COLUMNS_SEARCHED)):
        cells = [cell for row in later for cell in row.at([column])]
        values = sum(map(is_value, cells))
        if values and 2 * values >= len(cells) - 2:
            typed.append(column)
    return typed


def _find_start(
    rows: list[Row], typed: list[int], options: FileOptions, wanted: Sequence[str]
) -> tuple[int, bool]:
    """The index of the table's first row, and whether that row is a header."""
    if options.skip_rows is not None or options.no_header:
        told = options.no_header or (_all_values(rows[0], typed) and not _mentions(rows[0], wanted))
        return 0, not told
    searched = rows[:_ROWS_SEARCHED]
    usual = sorted(row.extent for row in searched)[len(searched) // 2]
    named = [_mentions(row, wanted) * (2 * row.extent > usual) for row in searched]
    if any(named):
        return max(range(len(named)), key=lambda i: (named[i], _fullness(rows[i], usual), -i)), True
    wide = [i for i, row in enumerate(searched) if row.extent >= usual - (usual > 2)] or [0]
    first_data = next(
        (i for i in wide if all(_all_values(row, typed) for row in rows[i : i + 3])), wide[0] + 1
    )
    above = [i for i in range(min(first_data, len(rows))) if 2 * rows[i].filled > usual]
    if above := [i for i in above if not _all_values(rows[i], typed)]:
        return max(above, key=lambda i: (_fullness(rows[i], usual), -i)), True
    return wide[0], not typed or _counts_up(rows[wide[0]].at(typed))


def _mentions(row: Row, wanted: Sequence[str]) -> int:
    return len(set(map(loose, wanted)) & set(map(loose, row.cells))) if wanted else 0


def _fullness(row: Row, usual: int) -> int:
    """Distinct names, so that a row of group names loses to the names under it."""
    return min(usual, len({cell for cell in row.cells if cell.strip(PADDING)}))


def _all_values(row: Row, typed: list[int]) -> bool:
    cells = row.at(typed)
    return bool(cells) and all(map(is_value, cells))


def _counts_up(cells: list[str]) -> bool:
    """Years as names, or the 0, 1, 2 that pandas writes."""
    if len(cells) < 2 or not all(cell.isascii() and cell.isdigit() for cell in cells):
        return False
    numbers = [int(cell) for cell in cells]
    plausible = (numbers[0] == 0 and len(cells) > 2) or 1800 < numbers[0] < 2200
    return plausible and all(later == earlier + 1 for earlier, later in pairwise(numbers))


def _looks_like_data(row: Row, header: Row, typed: list[int]) -> bool:
    return row.filled >= header.filled and _all_values(row, typed)


def _is_units_row(body: list[Row], header: Row, typed: list[int]) -> bool:
    row, words = body[0], body[0].at(typed)
    if len(body) < 2 or not words or any(map(is_value, words)) or row.cells == header.cells:
        return False
    for column in set(range(len(row.cells))) - set(typed):
        label = row.at([column])
        if label and any(other.at([column]) == label for other in body[1:]):
            return False
    if all(_UNIT.fullmatch(word) for word in words):
        return len(words) > 1 or not words[0].isalpha() or len(typed) == 1 < len(row.cells)
    return len(set(words)) > 1 and max(map(len, words)) <= 24


def _width(body: list[Row], fields: int) -> int:
    return max((row.extent for row in body if len(row.cells) == fields), default=0)


def _name_cells(header: Row, body: list[Row], fields: int) -> list[str]:
    """The header's cells, with an empty one for each column that has values but no name."""
    width = _width(body, fields)
    if width == fields == len(header.cells) + 1 and _has_row_names(body):
        return ["", *header.cells]
    return header.cells[: max(header.extent, min(width, len(header.cells)))]


def _has_row_names(body: list[Row]) -> bool:
    """As R writes them: all different, and either words or whole numbers."""
    names = [row.cells[0].strip() for row in body]
    if len(set(names)) < len(names):
        return False
    if all(name.isascii() and name.isdigit() for name in names):
        return all(int(a) < int(b) for a, b in pairwise(names)) and int(names[0]) <= 1
    return 2 * sum(map(is_number, names)) < len(names)
