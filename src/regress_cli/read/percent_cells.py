"""Which cells of an xlsx sheet are shown as percents, which the library that reads it omits."""

import re
from collections.abc import Iterator
from posixpath import join, normpath
from xml.etree import ElementTree
from zipfile import ZipFile

_BUILT_IN = {"9", "10"}
_TAG = re.compile(rb"<(?:\w+:)?(row|c)(\s[^>]*)?>")
_PLACE, _STYLE = re.compile(rb'\sr="([A-Z]*)([0-9]+)"'), re.compile(rb'\ss="([0-9]+)"')


def percent_cells(book: ZipFile, title: str) -> Iterator[tuple[int, int]]:
    """Each one's row and column, from 0."""
    if not (styles := _percent_styles(book)):
        return
    row = column = 0
    for tag in _TAG.finditer(book.read(_sheet_path(book, title))):
        attributes = tag[2] or b""
        place = _PLACE.search(attributes)  # without one, it comes next
        if tag[1] == b"row":
            row, column = int(place[2]) if place else row + 1, 0
            continue
        column = _column_number(place[1]) if place else column + 1
        if (style := _STYLE.search(attributes)) and int(style[1]) in styles:
            yield row - 1, column - 1


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _percent_styles(book: ZipFile) -> set[int]:
    if "xl/styles.xml" not in book.namelist():
        return set()
    styles = ElementTree.fromstring(book.read("xl/styles.xml"))
    codes = {f.get("numFmtId"): f.get("formatCode", "") for f in styles.iterfind("{*}numFmts/*")}
    # A sign in quotes, or after a backslash, is only text.
    own = {name for name, code in codes.items() if "%" in re.sub(r'"[^"]*"|[\\_*].', "", code)}
    formats = own | (_BUILT_IN - codes.keys())
    cells = enumerate(styles.iterfind("{*}cellXfs/*"))
    return {index for index, style in cells if style.get("numFmtId") in formats}


def _sheet_path(book: ZipFile, title: str) -> str:
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind("{*}sheets/*")
    sheet = next(each for each in sheets if each.get("name") == title)
    link = next(value for name, value in sheet.items() if name.endswith("}id"))
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    target = next(each.get("Target", "") for each in links if each.get("Id") == link)
    return normpath(join("/xl", target)).lstrip("/")
