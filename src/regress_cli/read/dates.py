"""Dates as days since 1970-01-01."""

from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regress_cli.linalg import Floats, Ints
from regress_cli.read.arrow import to_numpy
from regress_cli.read.spelling import Form, classify, matches, pick, trimmed

DAY_FIRST, MONTH_FIRST, NO_ORDER = "day first", "month first", "no order"

_ZONE = "(:[0-9.]+ ?(?i:[ap]m)?) ?(?:Z|UTC|[-+][0-9:]+)$"
_READABLE = {
    NO_ORDER: (Form.DATE,),
    DAY_FIRST: (Form.DATE, Form.DAY_FIRST, Form.DAY_OR_MONTH),
    MONTH_FIRST: (Form.DATE, Form.MONTH_FIRST, Form.DAY_OR_MONTH),
}


def to_days(cells: pa.Array, order: str) -> Floats:
    """NaN for a gap, and infinity for what is no date. `order` may also be a strptime format."""
    forms = classify(cells)
    days = np.where(forms <= Form.GAP, np.nan, np.inf)
    if order not in _READABLE:
        rows = np.flatnonzero(forms > Form.GAP)
        days[rows] = as_told(pick(cells, rows), order)
        return days
    rows = np.flatnonzero(np.isin(forms, _READABLE[order]))
    # The clock as written, whatever the zone: half past midnight is in that day and that month.
    spelled = _year_first(
        pc.replace_substring_regex(trimmed(pick(cells, rows)), _ZONE, r"\1"), order
    )
    days[rows] = _parse(spelled, "ISO8601")
    if len(others := np.flatnonzero(np.isinf(days[rows]))):  # month names, or a 12-hour clock
        days[rows[others]] = _parse(pick(spelled, others), "mixed")
    return days


def as_told(cells: pa.Array, form: str) -> Floats:
    """Dates in a strptime format. A format that names no time allows one."""
    cells = trimmed(cells)
    days = _parse(cells, form)
    if form.replace("%", "").isalpha():  # %Y%m%d would also take 123411, which is a number
        length = len(date(2000, 1, 1).strftime(form))
        days[to_numpy(pc.utf8_length(cells)) != length] = np.inf
    timed = np.flatnonzero(np.isinf(days) & matches(cells, " [0-9]{1,2}:[0-9]{2}"))
    for clock in (" %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"):
        if len(timed := timed[np.isinf(days[timed])]) and not {"H", "I"} & set(form):
            days[timed] = _parse(pick(cells, timed), form + clock)
    return days


def _parse(cells: pa.Array, form: str) -> Floats:
    import pandas as pd

    texts: pd.Series[str] = pd.Series(pd.array(cells, dtype="str"))
    moments = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    ticks = moments.dt.tz_localize(None).dt.as_unit("us").to_numpy().astype(np.int64)
    return np.where(moments.isna(), np.inf, ticks / 86_400e6)


def _year_first(cells: pa.Array, order: str) -> pa.Array:
    """Leave pandas no day, month or century to guess. 69 is 1969 and 68 is 2068, as in POSIX."""
    start = "^([0-9]{1,2}[-/.][0-9]{1,2}[-/.]|[0-9]{1,2}[- /]?[A-Za-z]+[.]?,?[- /]?)"
    cells = pc.replace_substring_regex(cells, start + "(69|[7-9][0-9])([^0-9]|$)", r"\119\2\3")
    cells = pc.replace_substring_regex(cells, start + "([0-9]{2})([^0-9]|$)", r"\120\2\3")
    if order == NO_ORDER:
        return cells
    swapped = r"\3-\2-\1" if order == DAY_FIRST else r"\3-\1-\2"
    return pc.replace_substring_regex(cells, "^([0-9]+)[-/.]([0-9]+)[-/.]([0-9]{4})", swapped)


def months(days: Floats) -> Ints:
    """0 is January."""
    return np.floor(days).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) % 12


def weekdays(days: Floats) -> Ints:
    """0 is Monday."""
    return (np.floor(days).astype(np.int64) + 3) % 7
