"""Telling a header, and the lines around it, from data."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from regress_cli.read.names import PADDING, loose
from regress_cli.read.spelling import is_number, is_value
from regress_cli.read.text.lines import Row
from regress_cli.spec.options import FileSpec

# The header is looked for this far down, in this many columns.
_ROWS_SEARCHED, _COLUMNS_SEARCHED = 100, 30
_DESCRIPTION = re.compile(r"\S+ \S+ \S|\?$|^\{|\S \S.{7}|Response$")
_UNIT = re.compile(
    r"[(\[].*[)\]]|[%$€£°µ].{0,4}|[a-zA-Zµ]{1,3}[23²³]?(/[a-zA-Z]{1,3}[23²³]?)?|units?"
)


def typed_columns(rows: list[Row]) -> list[int]:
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


def find_start(
    rows: list[Row], typed: list[int], options: FileSpec, wanted: Sequence[str]
) -> tuple[int, bool]:
    """The index of the table's first row, and whether that row is a header."""
    if not options.no_header and _names_periods(rows, typed):
        return 0, True
    if options.skip_rows is not None or options.no_header:
        told = options.no_header or (_all_values(rows[0], typed) and not _mentions(rows[0], wanted))
        return 0, not told
    searched = rows[:_ROWS_SEARCHED]
    usual = sorted(row.extent for row in searched)[len(searched) // 2]
    named = [_mentions(row, wanted) * (2 * row.extent > usual) for row in searched]
    # A label may spell a column's name, in a row that its values show to be data.
    if any(
        count and not _all_values(row, typed) for count, row in zip(named, searched, strict=True)
    ):
        named = [
            0 if _all_values(row, typed) else count
            for count, row in zip(named, searched, strict=True)
        ]
    if any(named):
        return max(range(len(named)), key=lambda i: (named[i], _fullness(rows[i], usual), -i)), True
    wide = [i for i, row in enumerate(searched) if row.extent >= usual - (usual > 2)] or [0]
    first_data = next(
        (i for i in wide if all(_all_values(row, typed) for row in rows[i : i + 3])), wide[0] + 1
    )
    above = [i for i in range(min(first_data, len(rows))) if 2 * rows[i].filled > usual]
    if above := [
        i for i in above if not _all_values(rows[i], typed) and not _is_gappy(rows, i, typed)
    ]:
        return max(above, key=lambda i: (_fullness(rows[i], usual), -i)), True
    return wide[0], not typed or _counts_up(rows[wide[0]].at(typed))


def _names_periods(rows: list[Row], typed: list[int]) -> bool:
    """Dates such as 2020 Q1 over columns of numbers."""
    top, under = rows[0].at(typed), [cell for row in rows[1:4] for cell in row.at(typed)]
    are_dates = len(top) == len(typed) > 0 and _all_values(rows[0], typed)
    return are_dates and not any(map(is_number, top)) and any(under) and all(map(is_number, under))


def _is_gappy(rows: list[Row], index: int, typed: list[int]) -> bool:
    """A row of data with no value: NA and the like stand where its numbers would."""
    cells = [cell for at, cell in enumerate(rows[index].cells) if at in typed]
    return not rows[index].at(typed) and any(cell.strip(PADDING) for cell in cells)


def is_commented_header(comment: Row, rows: list[Row], sep: str, wanted: Sequence[str]) -> bool:
    """The last comment is the header if it has a name for each column, and no other row does."""
    typed, found = typed_columns(rows), _mentions(comment, wanted)
    width = Counter(row.extent for row in rows).most_common(1)[0][0]
    has_header = (bool(typed) and any(not is_value(cell) for cell in rows[0].at(typed))) or (
        not typed and _mentions(rows[0], wanted) > 0
    )
    # Any sentence is words with spaces between, so there every name that was asked for must be.
    has_names = found == len(set(map(loose, wanted))) or (sep != " " and found > 0)
    fits = comment.extent == width or (sep != " " and len(comment.cells) == len(rows[0].cells))
    return fits and has_names and not has_header


def _words_for_values(body: list[Row], header: Row, typed: list[int]) -> list[str]:
    """What the row under the header has in place of values, if it has no value and more follow."""
    words = body[0].at(typed)
    is_other = len(body) < 2 or any(map(is_value, words)) or body[0].cells == header.cells
    return [] if is_other else words


def is_description(body: list[Row], header: Row, typed: list[int]) -> bool:
    """Survey tools write each question, and then its id, under the names."""
    row, words = body[0], _words_for_values(body, header, typed)
    if not words:
        return False
    others = [column for column in range(len(row.cells)) if column not in typed]
    if any(row.at([at]) and row.at([at]) == later.at([at]) for at in others for later in body[1:]):
        return False  # it has a label, as a row of data would
    sentences = sum(bool(_DESCRIPTION.search(cell.strip())) for cell in row.cells)
    is_alike = len(set(words)) == 1 < len(words) and not words[0].endswith("Response")
    return 2 * sentences >= row.filled > 1 and any(map(_DESCRIPTION.search, words)) and not is_alike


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


def looks_like_data(row: Row, header: Row, typed: list[int]) -> bool:
    return row.filled >= header.filled and _all_values(row, typed)


def is_units_row(body: list[Row], header: Row, typed: list[int]) -> bool:
    row, words = body[0], _words_for_values(body, header, typed)
    if not words:
        return False
    others = row.at([column for column in range(len(row.cells)) if column not in typed])
    if not all(re.fullmatch(r"[(\[].*[)\]]|(?i:units?|text|name|string)", cell) for cell in others):
        return False  # it has a label, as a row of data would
    units = [word for word in words if _UNIT.fullmatch(word)]
    if len(units) == len(words):
        return len(words) > 1 or not words[0].isalpha() or len(typed) == 1 < len(row.cells)
    return bool(units) and len(set(words)) > 1 and max(map(len, words)) <= 24


def usual_width(body: list[Row], fields: int) -> int:
    return max((row.extent for row in body if len(row.cells) == fields), default=0)


def name_cells(header: Row, body: list[Row], fields: int, quoted: bool) -> list[str]:
    """The header's cells, with an empty one for each column that has values but no name."""
    width = usual_width(body, fields)
    if width == fields == len(header.cells) + 1 and _has_row_names(body, quoted):
        return ["", *header.cells]
    return header.cells[: max(header.extent, min(width, len(header.cells)))]


def _has_row_names(body: list[Row], quoted: bool) -> bool:
    """As R writes them: all different, and words or rising numbers. R also quotes its header."""
    names = [row.cells[0].strip() for row in body]
    if len(set(names)) < len(names) or not (quoted or len(names) >= 10):
        return False
    if all(name.isascii() and name.isdigit() for name in names):
        return all(int(a) < int(b) for a, b in pairwise(names)) and int(names[0]) <= 1
    return 2 * sum(map(is_number, names)) < len(names)


def is_rule(row: Row) -> bool:
    """A line drawn under the header. Single dashes are gaps."""
    drawn = any("---" in cell or "===" in cell for cell in row.cells)
    return drawn and not "".join(row.cells).strip("-=+:| ")
