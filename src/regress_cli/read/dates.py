"""Dates as days since 1970-01-01."""

from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from regress_cli.linalg import Floats, Ints
from regress_cli.read.arrow import end_to_end, lengths, slices, strings, to_numpy
from regress_cli.read.spelling import DATES, Form, digits, fields, matches, pick, trimmed
from regress_cli.record import Record

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day first", "month first", "year first"
NO_ORDER = "no order"
# Where two-digit years fall, if nothing shows otherwise: from this year on, as in POSIX.
USUAL_CENTURY = 1969

MILLISECONDS_A_DAY = 86_400_000
_A_DAY = 1000 * MILLISECONDS_A_DAY  # microseconds
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NAME, _YEAR = "(?P<name>[A-Za-z]{3})[A-Za-z]*[.]?", "(?P<year>[0-9]{4})"
# spelling.py has said that a cell is a date. These only find its fields.
_LAYOUTS = (
    f"^{_YEAR}[-/.](?P<month>[0-9]+)(?:[-/.](?P<day>[0-9]+))?$",
    f"^(?P<day>[0-9]+)[- /]?{_NAME},?[- /]?(?P<year>[0-9]+)$",
    f"^{_NAME}[- ](?:(?P<day>[0-9]+),? )?{_YEAR}$",
    f"^{_YEAR}(?P<month>[0-9]{{2}})(?P<day>[0-9]{{2}})$",
    f"^{_YEAR}[- ]{_NAME}$",
    f"^{_YEAR}[- ]?[Qq](?P<quarter>[1-4])$",
    f"^Q(?P<quarter>[1-4])[- ]{_YEAR}$",
    f"^{_YEAR}[- ]?W(?P<week>[0-9]+)$",
)
_IN_ORDER = {
    DAY_FIRST: "^(?P<day>[0-9]{1,2})[-/.](?P<month>[0-9]+)[-/.](?P<year>[0-9]+)$",
    MONTH_FIRST: "^(?P<month>[0-9]{1,2})[-/.](?P<day>[0-9]+)[-/.](?P<year>[0-9]+)$",
    YEAR_FIRST: "^(?P<year>[0-9]{2})[-/.](?P<month>[0-9]+)[-/.](?P<day>[0-9]+)$",
}
_CLOCK = (
    "^(?P<hour>[0-9]+):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2}))?(?P<fraction>[.][0-9]{1,6})?"
    "[0-9]* ?(?P<half>[AaPp])?[Mm]? ?(?:Z|UTC)?(?P<offset>[-+][0-9:]+)?$"
)


class Moments(Record, frozen=True):
    """In microseconds. NaN for a gap, and infinity for what is no date."""

    clock: Floats
    # How far each clock is ahead of UTC.
    offsets: Floats

    @property
    def clock_days(self) -> Floats:
        return self.clock / _A_DAY

    @property
    def days(self) -> Floats:
        return (self.clock - self.offsets) / _A_DAY


def to_moments(cells: pa.Array, forms: Ints, order: str, century: int | None) -> Moments:
    """`order` may also be a strptime format. Two-digit years are from `century` on."""
    clock, offsets = np.where(forms <= Form.GAP, np.nan, np.inf), np.zeros(len(cells))
    rows, century = np.flatnonzero(np.isin(forms, DATES)), century or USUAL_CENTURY
    cells = trimmed(pick(cells, rows))
    if "%" in order:
        clock[rows], offsets[rows] = as_told(cells, order, century), _offsets_as_told(cells, order)
    elif len(rows):
        # Each half has few distinct values, however many the cells have.
        days, times = map(pc.dictionary_encode, halves(cells))
        of_day, offset = (each[to_numpy(times.indices)] for each in _clocks(times.dictionary))
        midnights = _A_DAY * _days(days.dictionary, order, century)[to_numpy(days.indices)]
        clock[rows], offsets[rows] = midnights + of_day, offset
    return Moments(clock, offsets)


def halves(cells: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Each date, and the time after it. An hour is the one or two digits before a colon."""
    if matches(cells, "T[0-9]{6}").any():
        cells = pc.replace_substring_regex(cells, "T([0-9]{2})([0-9]{2})([0-9]{2})", r"T\1:\2:\3")
    ends, colons = np.cumsum(lengths(cells)), to_numpy(pc.find_substring(cells, ":"))
    cuts = np.where(colons < 2, ends, ends - lengths(cells) + colons - 2)
    both = slices(bytes(end_to_end(cells)), np.column_stack([cuts, ends]).ravel())
    days, times = (pick(both, np.arange(side, len(both), 2)) for side in (0, 1))
    return pc.ascii_rtrim(days, " ,T"), pc.ascii_ltrim(times, " T")


def _days(cells: pa.Array, order: str, century: int) -> Floats:
    days = np.full(len(cells), np.inf)
    for layout in (*filter(None, [_IN_ORDER.get(order)]), *_LAYOUTS):
        if len(left := np.flatnonzero(np.isinf(days))):
            rows, parts = fields(pick(cells, left), layout)
            days[left[rows]] = _from_fields(parts, century)
    return days


def _from_fields(parts: dict[str, pa.Array], century: int) -> Floats:
    def field(name: str) -> Ints:
        return digits(parts[name], 1).astype(int) if name in parts else np.ones(len(year), int)

    year = digits(parts["year"]).astype(int)
    year = np.where(lengths(parts["year"]) == 2, in_century(year, century), year)
    if "week" in parts:  # its Monday. Week 1 is the one with 4 January
        fourth = day_numbers(year, field("month"), 4 * field("day"))
        week = field("week")
        return np.where(
            (week > 0) & (week < 54), fourth - weekdays(fourth) + 7 * (week - 1), np.inf
        )
    month = field("month") + 3 * (field("quarter") - 1)
    if "name" in parts:
        month = 1 + to_numpy(pc.index_in(pc.ascii_lower(parts["name"]), strings(_MONTHS)))
    return day_numbers(year, np.nan_to_num(month).astype(int), field("day"))


def in_century(years: Ints, century: int) -> Ints:
    return century + (years - century) % 100


def day_numbers(year: Ints, month: Ints, day: Ints) -> Floats:
    """Infinity where there is no such day."""
    start = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
    first, following = (each.astype("datetime64[D]").astype(int) for each in (start, start + 1))
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
    return np.where(exists, first + day - 1, np.inf)


def _clocks(cells: pa.Array) -> tuple[Floats, Floats]:
    """The time since midnight, and the offset."""
    clock, offsets = np.where(lengths(cells) > 0, np.inf, 0.0), np.zeros(len(cells))
    rows, parts = fields(cells, _CLOCK)
    hour, minute, second = (digits(parts[name]) for name in ("hour", "minute", "second"))
    is_halved = (lengths(parts["half"]) > 0) & (hour <= 12)
    hour = np.where(is_halved, hour % 12 + 12 * matches(parts["half"], "[Pp]"), hour)
    ticks = 1e6 * (3600 * hour + 60 * minute + second) + np.rint(1e6 * digits(parts["fraction"]))
    clock[rows] = np.where((hour < 24) & (minute < 60) & (second <= 60), ticks, np.inf)
    offsets[rows] = _offsets(parts["offset"])
    return clock, offsets


def _offsets(cells: pa.Array) -> Floats:
    """At the end of each cell, if it has one."""
    rows, parts = fields(cells, "(?P<sign>[-+])(?P<hours>[0-9]{2}):?(?P<minutes>[0-9]{2})?$")
    offsets, signs = np.zeros(len(cells)), np.where(matches(parts["sign"], "-"), -60e6, 60e6)
    offsets[rows] = signs * (60 * digits(parts["hours"]) + digits(parts["minutes"]))
    return offsets


def _offsets_as_told(cells: pa.Array, form: str) -> Floats:
    return _offsets(cells) if form.endswith("%z") else np.zeros(len(cells))


def as_told(cells: pa.Array, form: str, century: int = USUAL_CENTURY) -> Floats:
    """The clock, in a strptime format. A format that names no time allows one."""
    cells = trimmed(cells)
    clock = _parse(cells, form) + _offsets_as_told(cells, form)
    if form.replace("%", "").isalpha():  # %Y%m%d would also take 123411, which is a number
        length = len(date(2000, 1, 1).strftime(form))
        clock[to_numpy(pc.utf8_length(cells)) != length] = np.inf
    timed = np.flatnonzero(np.isinf(clock) & matches(cells, " [0-9]{1,2}:[0-9]{2}"))
    if len(timed) and not {"H", "I"} & set(form):
        days, times = halves(pick(cells, timed))
        clock[timed] = _parse(days, form) + _clocks(times)[0]
    if "%y" in form and len(rows := np.flatnonzero(np.isfinite(clock))):
        days = np.floor(clock[rows] / _A_DAY)
        month = days.astype("datetime64[D]").astype("datetime64[M]")
        day = (days - month.astype("datetime64[D]").astype(int) + 1).astype(int)
        moved = day_numbers(in_century(years(days), century), months(days) + 1, day)
        clock[rows] += _A_DAY * (moved - days)
    return clock


def years_as_told(clock: Floats) -> Ints:
    return years(clock[np.isfinite(clock)] / _A_DAY)


def _parse(cells: pa.Array, form: str) -> Floats:
    import pandas as pd

    texts: pd.Series[str] = pd.Series(pd.array(cells, dtype="str"))
    moments = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    ticks = moments.dt.tz_localize(None).dt.as_unit("us").to_numpy().astype(np.int64)
    return np.where(moments.isna(), np.inf, ticks)


def written(days: Floats, clock_days: Floats) -> list[str]:
    """In ISO form, with offsets. Empty for a gap."""
    known = np.isfinite(days)
    ticks = np.rint(np.where(known, clock_days, 0) * _A_DAY).astype("datetime64[us]")
    minutes = np.rint(np.where(known, clock_days - days, 0) * 1440).astype(int).tolist()
    return [
        f"{clock}{'-' if offset < 0 else '+'}{abs(offset) // 60:02}:{abs(offset) % 60:02}"
        if is_known
        else ""
        for clock, offset, is_known in zip(ticks.astype(str), minutes, known, strict=True)
    ]


def years(days: Floats) -> Ints:
    return np.floor(days).astype("datetime64[D]").astype("datetime64[Y]").astype(np.int64) + 1970


def months(days: Floats) -> Ints:
    """0 is January."""
    return np.floor(days).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) % 12


def weekdays(days: Floats) -> Ints:
    """0 is Monday."""
    return (np.floor(days).astype(np.int64) + 3) % 7
