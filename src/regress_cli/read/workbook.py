"""A worksheet, read as text so that titles, totals and typed-in numbers get the same care."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from html import escape
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import ZipFile, is_zipfile

import numpy as np

from regress_cli.errors import DataError, UsageError
from regress_cli.read.containers import Origin
from regress_cli.read.names import loose
from regress_cli.read.part import Dialect, Unread
from regress_cli.read.percent_cells import percent_cells
from regress_cli.read.text.delimited import Delimited, open_delimited
from regress_cli.spec import limits
from regress_cli.spec.options import FileSpec
from regress_cli.wording import exact, listing, quoted, typed

_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def is_zipped_workbook(origin: Origin) -> bool:
    if origin.container() != "zip":
        return False
    with origin.raw() as stream:
        return not _MEMBERS.isdisjoint(ZipFile(stream).namelist())


def open_workbook(origin: Origin, options: FileSpec, wanted: Sequence[str]) -> Delimited:
    from python_calamine import CalamineError, CalamineWorkbook

    with origin.raw() as stream:
        archive = ZipFile(stream) if is_zipfile(stream) else None
        members = archive.namelist() if archive else []
        _check_size(origin, sum(each.file_size for each in archive.infolist()) if archive else 0)
        is_xlsx, mark = "xl/workbook.xml" in members, options.decimal or "."
        knows_merges = "content.xml" not in members  # all but ods
        stream.seek(0)
        try:
            book = CalamineWorkbook.from_filelike(stream)
            sheet = _sheet(book, origin.name, options.sheet, wanted, knows_merges)
            title, rows = sheet.name, sheet.to_python(skip_empty_area=False)
            unread = () if options.sheet else tuple(_other_tables(book, title, wanted))
            if archive and is_xlsx:
                _show_percents(rows, percent_cells(archive, title), mark)
        except (CalamineError, ParseError) as error:
            raise DataError(f"{origin.name} is not a readable workbook ({error}).") from error
        if archive and not knows_merges:
            _refuse_spans(origin, archive.read("content.xml"), title)
        else:
            _fill_merged(rows, sheet.merged_cell_ranges)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_text(c, mark) for c in row] for row in rows)
    part = open_delimited(
        Origin(origin.name, text.getvalue().encode(errors="replace")),
        options.replace(sep=",", encoding="utf-8", quote=None),
        wanted,
    )
    among = f" of {len(book.sheet_names)}" if len(book.sheet_names) > 1 else ""
    description = f"workbook, sheet {quoted(title)}{among}"
    ignores = ("sep", "encoding", "quote")
    dialect = Dialect(
        description, unit="line", ignores=ignores, unread=unread, hides_percents=not is_xlsx
    )
    return part.replace(dialect=dialect)


def _show_percents(rows: list[list[Any]], cells: Iterable[tuple[int, int]], mark: str) -> None:
    """In place, and at full precision."""
    for row, column in cells:
        if row < len(rows) and column < len(rows[row]) and type(rows[row][column]) in (int, float):
            shown = Decimal(repr(rows[row][column])).scaleb(2).normalize()
            # A fourth decimal keeps 12.345% from being taken for thousands.
            rows[row][column] = (
                re.sub(r"(\.\d{3})$", r"\g<1>0", f"{shown:f}").replace(".", mark) + "%"
            )


def _fill_merged(rows: list[list[Any]], ranges: Iterable[Any]) -> None:
    """In place. A title stays in one cell, and a row or column that only pads others is empty."""
    if not (ranges := list(ranges)):
        return
    filled = np.array([[cell != "" for cell in row] for row in rows])
    has_row, has_column = filled.sum(axis=1), filled.sum(axis=0)
    for (top, left), (bottom, right) in ranges:
        if filled[top : bottom + 1].sum() < 2 or left >= len(has_column):
            continue
        for row in top + np.flatnonzero(has_row[top : bottom + 1]):
            for column in left + np.flatnonzero(has_column[left : right + 1]):
                rows[row][column] = rows[top][left]


def _refuse_spans(origin: Origin, content: bytes, title: str) -> None:
    """The library cannot tell which cells of an ods file are merged, and would leave gaps."""
    sheets = re.split(rb"<table:table\s", content)
    own = next(
        (each for each in sheets if f'name="{escape(title)}"'.encode() in each[:300]), content
    )
    if re.search(rb'number-rows-spanned="(?!1")', own):
        raise DataError(
            f"{origin.name} has cells merged down a column, which cannot be read from ods.",
            "Save it as xlsx.",
        )


def _other_tables(book: Any, chosen: str, wanted: Sequence[str]) -> Iterator[Unread]:
    for title in (each for each in book.sheet_names if each != chosen):
        rows = _top(book, title)
        if sum(any(isinstance(cell, int | float) for cell in row) for row in rows) > 1:
            is_shown = title in _shown(book)
            is_alike = is_shown and _heads_a_column(rows, set(map(loose, wanted)))
            yield Unread(f"{'sheet' if is_shown else 'hidden sheet'} {quoted(title)}", is_alike)


def _top(book: Any, title: str) -> Any:
    return book.get_sheet_by_name(title, load_merged_cells=False).to_python(nrows=100)


def _shown(book: Any) -> list[str]:
    from python_calamine import SheetVisibleEnum

    return [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]


def _check_size(origin: Origin, unpacked: int) -> None:
    if unpacked > limits.WORKBOOK_BYTES:
        raise DataError(
            f"{origin.name} unpacks to more than {limits.WORKBOOK_BYTES // 10**9} GB.",
            "Save the sheet as CSV.",
        )


def _sheet(book: Any, name: str, asked: str | None, wanted: Sequence[str], merges: bool) -> Any:
    """The one asked for; else the first shown that has the wanted names, or else any cells."""
    titles = _shown(book) if asked is None else book.sheet_names
    if asked is not None:
        titles = [title for title in titles if loose(title) == loose(asked)] or [
            title for number, title in enumerate(titles, start=1) if str(number) == asked
        ]
        if not titles:
            raise UsageError(
                f"--sheet: {name} has no sheet {quoted(asked)}.",
                f"Its sheets are {listing(map(quoted, book.sheet_names))}.",
            )
    first, names = None, set(map(loose, wanted))
    for title in titles:
        sheet = book.get_sheet_by_name(title, load_merged_cells=merges)
        if sheet.end is None:
            continue
        if (sheet.end[0] + 1) * (sheet.end[1] + 1) > limits.WORKBOOK_CELLS:
            raise DataError(f"{name}: the sheet spans over {limits.WORKBOOK_CELLS:,} cells.")
        if not names or _heads_a_column(sheet.to_python(nrows=100), names):
            return sheet
        first = first or sheet
    for title in (each for each in book.sheet_names if each not in titles and asked is None):
        if not first or _heads_a_column(_top(book, title), names):
            raise DataError(
                f"{name} has no such table in a visible sheet.",
                f"To read a hidden one, add --sheet {typed(title)}.",
            )
    if first is None:
        raise DataError(f"{name} is empty.")
    return first


def _heads_a_column(rows: list[list[Any]], names: set[str]) -> bool:
    """One of the names has a number under it, which in a codebook it would not."""
    for column in zip(*rows, strict=False):
        start = next((i for i, cell in enumerate(column) if loose(str(cell)) in names), len(column))
        if any(re.match(r"[^A-Za-z]{0,5}[0-9]", str(cell)) for cell in column[start + 1 :]):
            return True
    return False


def _text(cell: Any, mark: str) -> str:
    if isinstance(cell, float):
        return exact(cell).replace(".", mark)
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds()), 3), 60)
        sign = "-" if cell < timedelta(0) else ""
        return f"{sign}{minutes // 60:.0f}h {minutes % 60:.0f}m {round(seconds, 3):g}s"
    if isinstance(cell, date | time):
        return cell.isoformat()
    return " ".join(str(cell).splitlines())  # so that a line is a row of the sheet
