"""A worksheet, read as text so that titles, totals and typed-in numbers get the same care."""

import csv
import io
from collections.abc import Iterator, Sequence
from datetime import date, time
from typing import Any
from zipfile import ZipFile, is_zipfile

from regress_cli.errors import DataError, UsageError
from regress_cli.read.containers import Origin
from regress_cli.read.names import loose
from regress_cli.read.part import Dialect, Unread
from regress_cli.read.spelling import is_number
from regress_cli.read.text.delimited import Delimited, open_delimited
from regress_cli.spec import limits
from regress_cli.spec.options import FileSpec
from regress_cli.wording import exact, listing, quoted

_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def is_workbook(origin: Origin) -> bool:
    if origin.container() != "zip":
        return origin.starts_with(rb"\xd0\xcf\x11\xe0")
    with origin.raw() as stream:
        return not _MEMBERS.isdisjoint(ZipFile(stream).namelist())


def open_workbook(origin: Origin, options: FileSpec, wanted: Sequence[str]) -> Delimited:
    from python_calamine import CalamineError, CalamineWorkbook

    with origin.raw() as stream:
        if is_zipfile(stream):
            _check_size(origin, sum(member.file_size for member in ZipFile(stream).infolist()))
        stream.seek(0)
        try:
            book = CalamineWorkbook.from_filelike(stream)
            title, rows = _sheet(book, origin.name, options.sheet, wanted)
            unread = () if options.sheet else tuple(_other_tables(book, title, wanted))
        except CalamineError as error:
            raise DataError(f"{origin.name} is not a readable workbook ({error}).") from error
    text = io.StringIO()
    mark = options.decimal or "."
    csv.writer(text, lineterminator="\n").writerows([_text(c, mark) for c in row] for row in rows)
    part = open_delimited(
        Origin(origin.name, text.getvalue().encode(errors="replace")),
        options.replace(sep=",", encoding="utf-8"),
        wanted,
    )
    among = f" of {len(book.sheet_names)}" if len(book.sheet_names) > 1 else ""
    description = f"workbook, sheet {quoted(title)}{among}"
    dialect = Dialect(description, unit="line", ignores=("sep", "encoding"), unread=unread)
    return part.replace(dialect=dialect)


def _other_tables(book: Any, chosen: str, wanted: Sequence[str]) -> Iterator[Unread]:
    for title in (each for each in book.sheet_names if each != chosen):
        rows = book.get_sheet_by_name(title, load_merged_cells=False).to_python(nrows=100)
        if sum(any(isinstance(cell, int | float) for cell in row) for row in rows) > 1:
            yield Unread(f"sheet {quoted(title)}", _heads_a_column(rows, set(map(loose, wanted))))


def _check_size(origin: Origin, unpacked: int) -> None:
    if unpacked > limits.WORKBOOK_BYTES:
        raise DataError(
            f"{origin.name} unpacks to more than {limits.WORKBOOK_BYTES // 10**9} GB.",
            "Save the sheet as CSV.",
        )


def _sheet(
    book: Any, name: str, asked: str | None, wanted: Sequence[str]
) -> tuple[str, list[list[Any]]]:
    """The sheet asked for; else the first that has the wanted names; else the first filled one."""
    titles = book.sheet_names
    if asked is not None:
        titles = [title for title in titles if loose(title) == loose(asked)] or [
            title for number, title in enumerate(titles, start=1) if str(number) == asked
        ]
        if not titles:
            raise UsageError(
                f"--sheet: {name} has no sheet {quoted(asked)}.",
                f"Its sheets are {listing(map(quoted, book.sheet_names))}.",
            )
    chosen, names = None, set(map(loose, wanted))
    for title in titles:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        if sheet.end is None:
            continue
        if (sheet.end[0] + 1) * (sheet.end[1] + 1) > limits.WORKBOOK_CELLS:
            raise DataError(f"{name}: the sheet spans over {limits.WORKBOOK_CELLS:,} cells.")
        chosen = chosen or sheet
        if not names or _heads_a_column(sheet.to_python(nrows=100), names):
            chosen = sheet
            break
    if chosen is None:
        raise DataError(f"{name} is empty.")
    return chosen.name, chosen.to_python(skip_empty_area=False)


def _heads_a_column(rows: list[list[Any]], names: set[str]) -> bool:
    """One of the names has a number under it, which in a codebook it would not."""
    for column in zip(*rows, strict=False):
        start = next((i for i, cell in enumerate(column) if loose(str(cell)) in names), len(column))
        if any(is_number(str(cell)) for cell in column[start + 1 :]):
            return True
    return False


def _text(cell: Any, mark: str) -> str:
    if isinstance(cell, float):
        return exact(cell).replace(".", mark)
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, date | time):
        return cell.isoformat()
    return " ".join(str(cell).splitlines())  # so that a line is a row of the sheet
