"""How gaps, numbers and dates are spelled. The patterns suit both `re` and Arrow's RE2."""

import re
from collections.abc import Sequence
from decimal import Decimal
from enum import IntEnum
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.read.arrow import from_numpy, lengths, scalar, strings, to_numpy
from regress_cli.read.names import PADDING


class Form(IntEnum):
    BLANK = 0  # empty, or named by --na
    GAP = 1  # a gap among numbers, and a label among labels
    WHOLE = 2  # a number that reads the same with either decimal mark
    DOT = 3  # a number only if the decimal mark is a dot
    COMMA = 4
    DOT_OR_COMMA = 5  # such as 1,234
    DATE = 6
    DAY_FIRST = 7
    MONTH_FIRST = 8
    DAY_OR_MONTH = 9  # such as 01/02/2024
    YEAR_FIRST = 10  # such as 98-01-31
    AS_TOLD = 11  # a date in the --date-format
    TWO_PARTS = 12  # 58:40, which is hours and minutes, or minutes and seconds
    THREE_PARTS = 13  # 1:14:12, and 1:23.4, whose last part can only be seconds
    TIME = 14  # 9:30 PM
    SPAN = 15  # 2h 50m
    WORD = 16


NUMBERS = (Form.WHOLE, Form.DOT, Form.COMMA, Form.DOT_OR_COMMA)
# Dates that are all digits, and whose order one cell may not show.
ORDERED = (Form.DAY_FIRST, Form.MONTH_FIRST, Form.DAY_OR_MONTH, Form.YEAR_FIRST)
DATES = (Form.DATE, *ORDERED, Form.AS_TOLD)
CLOCKS = (Form.TWO_PARTS, Form.THREE_PARTS, Form.TIME)
DURATIONS = (*CLOCKS, Form.SPAN)

GAPS = (
    *("NA", "n/a", "NaN", "null", "<NA>", "NaT", "?", "-", "–", "—", ".", "..", "***"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
    "#ERROR!",
)
YES, NO = ("yes", "y", "true", "t", "1"), ("no", "n", "false", "f", "0")
_LOWER_GAPS = [gap.lower() for gap in GAPS]
# The usual letter cases, for a parser that matches exactly.
NULLS = sorted({"", *GAPS, *_LOWER_GAPS, *map(str.upper, GAPS)})

# For a column's decimal mark, the forms that are read with each mark.
_READABLE: dict[str | None, dict[str, tuple[Form, ...]]] = {
    ".": {".": (Form.WHOLE, Form.DOT, Form.DOT_OR_COMMA)},
    ",": {",": (Form.WHOLE, Form.COMMA, Form.DOT_OR_COMMA)},
    None: {".": (Form.WHOLE, Form.DOT), ",": (Form.COMMA,)},
}

SPACES = " \xa0\u2009\u202f"
CURRENCY = "(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪₫฿¢]|USD|EUR|GBP|CHF|JPY|INR|CNY|CAD|AUD)"
_MINUS = "[-−–]"


def _number(mark: str, thousands: str) -> str:
    group = f"[{thousands}'’{SPACES}]"
    grouped = f"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+"
    if thousands == ",":
        grouped += "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"  # lakhs and crores
    digits = (
        f"(?:(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+−]?[0-9]+)?"
        f"|(?:{grouped})(?:[{mark}][0-9]*)?)"
    )
    space, sign = f"[{SPACES}]*", f"(?:[+]|{_MINUS})"
    before, after = f"(?:{CURRENCY}{space})?", f"(?:{space}(?:{CURRENCY}|%))?"
    return (
        f"^(?:(?:{sign}{before}|{before}{sign}?){digits}{after}"
        f"|{before}{digits}{after}{_MINUS}"
        f"|{before}[(]{before}{digits}{after}[)]{after})$"
    )


_WITH_DOT, _WITH_COMMA = _number(".", ","), _number(",", ".")
_PLAIN = "^[-+]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][-+]?[0-9]+)?$"
_ACCOUNTING_ZERO = f"^(?:{CURRENCY}[\t{SPACES}]*-|-[\t{SPACES}]*{CURRENCY})$"
_THOUSANDS_OR_DOT = "^[-+]?[1-9][0-9]{0,2}[.][0-9]{3}$"

_TIME = "(?:(?:T|,? +)[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.][0-9]+)?)? ?(?i:[ap]m)?"
_TIME += " ?(?:Z|UTC|[-+][0-9]{2}:?(?:[0-9]{2})?)?)?"
_TO_12, _PAST_12 = "(?:0?[1-9]|1[0-2])", "(?:1[3-9]|2[0-9]|3[01])"
_DAY, _YEAR = "(?:0?[1-9]|[12][0-9]|3[01])", "(?:[12][0-9]{3}|[0-9]{2})"
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_MONTH += "(?i:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?[.]?"
_DATE_PATTERNS = {
    Form.DATE: f"^(?:(?:[12][0-9]{{3}}[-/.]{_TO_12}[-/.]{_DAY}"
    f"|{_DAY}[- /]?{_MONTH},?[- /]?{_YEAR}|{_MONTH} {_DAY},? [12][0-9]{{3}}){_TIME}"
    f"|[0-9]{{8}}T[0-9]{{6}}Z?|[12][0-9]{{3}}-(?:0[1-9]|1[0-2])|{_MONTH}[- ][12][0-9]{{3}}"
    f"|[12][0-9]{{3}}(?:[- ]{_MONTH}|[- ]?[Qq][1-4]|[- ]?W[0-5][0-9])|Q[1-4][- ][12][0-9]{{3}})$",
    Form.DAY_FIRST: f"^{_PAST_12}[-/.]{_TO_12}[-/.]{_YEAR}{_TIME}$",
    Form.MONTH_FIRST: f"^{_TO_12}[-/.]{_PAST_12}[-/.]{_YEAR}{_TIME}$",
    Form.DAY_OR_MONTH: f"^{_TO_12}[-/.]{_TO_12}[-/.]{_YEAR}{_TIME}$",
    Form.YEAR_FIRST: f"^[0-9]{{2}}[-/.](?:0[1-9]|1[0-2])[-/.][0-3][0-9]{_TIME}$",
}

# The seconds in each part of a span, and its spellings.
SPAN_PARTS = {
    86_400: "d|days?",
    3600: "h|hrs?|hours?",
    60: "m|mins?|minutes?",
    1: "s|secs?|seconds?",
}
_SPAN_PART = f"[0-9]+(?:[.][0-9]+)? ?(?i:{'|'.join(SPAN_PARTS.values())})"
_UNDER_60, _FRACTION = "[0-5][0-9]", "(?:[.,][0-9]+)"
_DURATION_PATTERNS = {
    Form.TWO_PARTS: f"^-?[0-9]+:{_UNDER_60}$",
    Form.THREE_PARTS: f"^-?[0-9]+:{_UNDER_60}(?::{_UNDER_60}{_FRACTION}?|{_FRACTION})$",
    Form.TIME: f"^{_TO_12}:{_UNDER_60}(?::{_UNDER_60})? ?(?i:[ap]m)$",
    Form.SPAN: f"^-?{_SPAN_PART}(?:,? ?{_SPAN_PART})+$|^[0-9]+ days?,? [0-9]+:[0-9:.]+$",
}


def matches(cells: pa.Array, pattern: str) -> Mask:
    return to_numpy(pc.match_substring_regex(cells, pattern))


def pick(cells: pa.Array, rows: Ints) -> pa.Array:
    return cells if len(rows) == len(cells) else pc.take(cells, from_numpy(rows))


def trimmed(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim(cells, PADDING)


def classify(cells: pa.Array, na: Sequence[str] = ()) -> Ints:
    """The form of each cell. Each test sees only the cells that the earlier ones left."""
    cells = trimmed(cells)
    forms = np.full(len(cells), Form.WORD, np.int8)
    plain = matches(cells, _PLAIN)
    rows = np.flatnonzero(plain)
    forms[rows] = Form.WHOLE
    rows = rows[to_numpy(pc.match_substring(pick(cells, rows), "."))]
    either = matches(pick(cells, rows), _THOUSANDS_OR_DOT)
    forms[rows] = np.where(either, Form.DOT_OR_COMMA, Form.DOT)
    if len(rows := np.flatnonzero(~plain)):
        forms[rows] = _classify_unusual(pick(cells, rows))
    if na:
        forms[is_named(cells, na)] = Form.BLANK
    return forms


def is_named(cells: pa.Array, texts: Sequence[str]) -> Mask:
    """In any case."""
    return is_in(pc.utf8_lower(trimmed(cells)), [text.strip().lower() for text in texts])


def words_and_gaps(lower: pa.Array) -> Ints:
    """The forms of cells that are trimmed and in lower case, if each is one or the other."""
    forms = np.full(len(lower), Form.WORD, np.int8)
    forms[is_in(lower, _LOWER_GAPS)] = Form.GAP
    forms[lengths(lower) == 0] = Form.BLANK
    return forms


def _classify_unusual(cells: pa.Array) -> Ints:
    lower = pc.utf8_lower(cells)
    forms = words_and_gaps(lower)
    forms[is_in(lower, ["true", "false"])] = Form.WHOLE
    forms[matches(cells, _ACCOUNTING_ZERO)] = Form.WHOLE
    rows = np.flatnonzero(matches(cells, "[0-9]") & (forms == Form.WORD))
    if len(rows):
        some = pick(cells, rows)
        dot, comma = matches(some, _WITH_DOT), matches(some, _WITH_COMMA)
        forms[rows] = np.select(
            [dot & comma & matches(some, "[.,]"), dot & comma, dot, comma],
            [Form.DOT_OR_COMMA, Form.WHOLE, Form.DOT, Form.COMMA],
            Form.WORD,
        )
    for form, pattern in (_DATE_PATTERNS | _DURATION_PATTERNS).items():
        if len(rows := rows[forms[rows] == Form.WORD]):
            forms[rows[matches(pick(cells, rows), pattern)]] = form
    return forms


def is_in(cells: pa.Array, texts: Sequence[str]) -> Mask:
    return to_numpy(pc.is_in(cells, value_set=strings(texts)))


def fields(cells: pa.Array, pattern: str) -> tuple[Ints, dict[str, pa.Array]]:
    """The rows that match, and for those rows the text of each named group."""
    found = pc.extract_regex(cells, pattern)
    rows = np.flatnonzero(to_numpy(pc.is_valid(found)))
    found = pick(found, rows)
    return rows, {each.name: found.field(each.name) for each in found.type}


def digits(cells: pa.Array, absent: float = 0.0) -> Floats:
    """Plain numbers, any of which may be empty."""
    return to_numpy(pc.if_else(pc.equal(cells, scalar("")), scalar(str(absent)), cells).cast("f8"))


def to_numbers(
    cells: pa.Array, forms: Ints, decimal: str | None, powers: Ints | None = None
) -> Floats:
    """NaN for a gap, and infinity for what is no number. Each is times 10 to any power given."""
    values = np.where(forms <= Form.GAP, np.nan, np.inf)
    for mark, accepted in _READABLE[decimal].items():
        if len(rows := np.flatnonzero(np.isin(forms, accepted))):
            values[rows] = _read(trimmed(pick(cells, rows)), mark)
    if powers is not None and len(rows := np.flatnonzero((powers != 0) & np.isfinite(values))):
        # Through decimal digits, since 25.3 / 100 is not the float that 0.253 is.
        shown = (Decimal(repr(value)) for value in values[rows].tolist())
        values[rows] = [
            float(x.scaleb(n)) for x, n in zip(shown, powers[rows].tolist(), strict=True)
        ]
    return values


def _read(cells: pa.Array, mark: str) -> Floats:
    """Cells that are known to be numbers with this decimal mark."""
    cells = pc.replace_substring(cells, "." if mark == "," else ",", "")
    if mark == ",":
        cells = pc.replace_substring(cells, ",", ".")
    rows = np.flatnonzero(~matches(cells, _PLAIN))
    if not len(rows):
        return to_numpy(pc.cast(cells, pa.float64()))
    negative = matches(cells, f"^[^0-9]*(?:[(]|{_MINUS})|{_MINUS}$")
    cells = pc.utf8_lower(pc.replace_substring_regex(cells, _ACCOUNTING_ZERO, "0"))
    for old, new in (("true", "1"), ("false", "0"), ("−", "-"), *((s, "") for s in f"'’{SPACES}")):
        if pc.any(pc.match_substring(cells, old)).as_py():
            cells = pc.replace_substring(cells, old, new)
    cells = pc.utf8_trim(cells, "abcdefghijklmnopqrstuvwxyz$€£¥₹₩₽₺₪₫฿¢%()+-–")
    values = to_numpy(pc.cast(cells, pa.float64()))
    return np.where(negative, 0 - values, values)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def is_gap(cell: str) -> bool:
    cell = cell.strip(PADDING)
    return not cell or cell.lower() in _LOWER_GAPS


def is_number(cell: str) -> bool:
    return _fits(cell, (_PLAIN, _WITH_DOT, _WITH_COMMA)) or cell.lower() in ("true", "false")


def is_value(cell: str) -> bool:
    """A number, a date or a duration: what a header or a footnote would not hold."""
    return is_number(cell) or _fits(cell, (*_DATE_PATTERNS.values(), *_DURATION_PATTERNS.values()))


def _fits(cell: str, patterns: tuple[str, ...]) -> bool:
    cell = cell.strip(PADDING)
    # Compiling the long patterns takes milliseconds, so plain words never reach them.
    if len(cell) > 100 or not _compiled("^(?:[^a-z_]{0,5}|[A-Za-z.]{3,9}[- ])[0-9]").match(cell):
        return False
    return any(_compiled(pattern).match(cell) for pattern in patterns)
