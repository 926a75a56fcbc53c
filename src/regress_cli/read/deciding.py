"""From a column's evidence, how it is read: one decision for the whole file."""

import re
from collections.abc import Collection, Mapping

from regress_cli.read.dates import DAY_FIRST, MONTH_FIRST, NO_ORDER, YEAR_FIRST
from regress_cli.read.durations import (
    HOURS_MINUTES,
    MINUTES_SECONDS,
    SECONDS,
    is_time_of_day,
    is_unit_of_time,
)
from regress_cli.read.evidence import Evidence
from regress_cli.read.names import loose
from regress_cli.read.profile import Reading, TypeHints
from regress_cli.read.spelling import CLOCKS, DATES, DURATIONS, NUMBERS, ORDERED, Form
from regress_cli.read.units import is_symbol
from regress_cli.spec.options import FileSpec

# With no more values than this, 4WD and 5G are codes.
_FEW_CODES = 20
# Among bare numbers, fewer cells like 12B than this are slips.
_FEWEST_MULTIPLIED = 3

_NAME = re.compile(r" [A-Z][a-z]{2}")
_PERIOD = re.compile(r"(?i)q[1-4]|[0-9][- ]?w[0-9]|^[0-9]{4}[- ][a-z]+$")

_TEXT = Reading("text")


def decide(
    evidence: Mapping[str, Evidence], sep: str, options: FileSpec, hints: TypeHints
) -> dict[str, Reading]:
    numeric = _named(options.numeric, evidence)
    readings = {name: _meaning(name, own, hints, name in numeric) for name, own in evidence.items()}
    marks = {n: _own_mark(evidence[n], sep) for n in evidence if readings[n].kind == "number"}
    shown = set(marks.values()) - {None}
    shared = shown.pop() if len(shown) == 1 else None
    for name, reading in readings.items():
        if reading.kind == "number":
            mark = options.decimal or marks[name] or _presumed_mark(evidence[name], sep, shared)
            readings[name] = reading.replace(decimal=mark)
        elif reading.kind == "date":
            order = _date_order(evidence[name], options, reading.date_order)
            century = reading.century or evidence[name].years.century(order)
            readings[name] = reading.replace(date_order=order, century=century)
    return readings


def _named(lists: Collection[str], names: Collection[str]) -> set[str]:
    asked = {loose(name) for each in lists for name in (each, *each.split(","))}
    return {name for name in names if loose(name) in asked} if asked else set()


def _meaning(name: str, evidence: Evidence, hints: TypeHints, is_numeric: bool) -> Reading:
    """Its kind and unit."""
    if known := hints.known.get(name):
        return known.replace(is_lenient=True) if is_numeric and known.kind == "number" else known
    filled, bare = evidence.filled, evidence.count(*NUMBERS) - evidence.units.lettered
    if not filled:
        return Reading("empty")
    if name in hints.labelled and not is_numeric:
        is_plain = bare == filled and not evidence.has_codes and len(evidence.units.distinct) < 2
        return Reading("number") if is_plain else Reading("text", has_gaps=name in hints.ids)
    if is_numeric:
        return _commonest_unit(evidence).replace(is_lenient=True)
    if 2 * evidence.count(*DATES) > filled:
        return _TEXT if name not in hints.used and _are_few_periods(evidence) else Reading("date")
    if 2 * bare > filled:
        return _mostly_bare(evidence)
    if name in hints.referenced or _are_codes(evidence):
        return _TEXT
    if _timed(evidence) == filled:
        return _as_durations(evidence)
    units = evidence.units.distinct
    if evidence.count(*NUMBERS) == filled and not evidence.units.are_several:
        return Reading("number", unit=units[0][0] if units else None)
    return _TEXT


def _mostly_bare(evidence: Evidence) -> Reading:
    """Numbers, so that any cell that does not fit is refused, and does not turn all to labels."""
    counts, units = evidence.units, [unit for unit, _ in evidence.units.distinct]
    symbols = list(filter(is_symbol, units))
    if len(symbols) > 1:
        return _TEXT
    # A quantity that reaches millions passes through thousands, as flat 7B does not.
    is_scaled = counts.lettered == counts.multiplied >= _FEWEST_MULTIPLIED
    is_scaled &= bool(counts.thousands or not counts.tight) and not _has_few_values(evidence)
    if symbols:
        return Reading("number", unit=symbols[0])
    return Reading("number", unit=None if is_scaled or not counts.lettered else "")


def _commonest_unit(evidence: Evidence) -> Reading:
    units = evidence.units.distinct
    bare = evidence.count(*NUMBERS) - sum(rows for _, rows in units)
    if _timed(evidence) > max(bare, *(rows for _, rows in units), 0):
        return _as_durations(evidence)
    if len(units) > 1 and bare >= units[0][1]:
        return Reading("number", unit="")
    return Reading("number", unit=units[0][0] if units else None)


def _timed(evidence: Evidence) -> int:
    """The cells that are durations. Beside 2h 50m or 3h, so is 45m; alone it may be metres."""
    units = [rows for unit, rows in evidence.units.distinct if is_unit_of_time(unit)]
    whole = evidence.count(*DURATIONS)
    return whole + sum(units) if whole or len(units) > 1 else 0


def _as_durations(evidence: Evidence) -> Reading:
    has_hours = evidence.count(Form.THREE_PARTS)
    return Reading("number", unit=SECONDS, clock=MINUTES_SECONDS if has_hours else HOURS_MINUTES)


def _are_codes(evidence: Evidence) -> bool:
    """A few values such as 4WD, 3M or 12 Main St, or a few times of day."""
    if evidence.few is None:
        return False
    if evidence.count(*CLOCKS):
        return all(map(is_time_of_day, evidence.few))
    is_tight = 2 * evidence.units.tight > evidence.units.lettered
    are_names = not evidence.units.multiplied and all(map(_NAME.search, evidence.few))
    return (is_tight or are_names) and _has_few_values(evidence) and not evidence.count(Form.SPAN)


def _has_few_values(evidence: Evidence) -> bool:
    return evidence.few is not None and len(evidence.few) <= _FEW_CODES


def _are_few_periods(evidence: Evidence) -> bool:
    """Such as a year's four quarters, which are more use as labels."""
    return _has_few_values(evidence) and all(map(_PERIOD.search, evidence.few or ()))


def looks_like_quantities(evidence: Evidence) -> bool:
    """Of text: whether --numeric would read most of it."""
    units = [rows for _, rows in evidence.units.distinct]
    readable = max(evidence.count(*NUMBERS) - sum(units[3:]), _timed(evidence))
    has_units = bool(units or evidence.units.lettered or _timed(evidence))
    letters = (len(unit) == 1 and unit.isupper() for unit in evidence.units.rows)
    are_lettered = 0 < evidence.units.tight == evidence.units.lettered and all(letters)  # 3A, 7B
    are_codes = are_lettered or _are_codes(evidence)
    return has_units and readable >= 0.8 * evidence.filled and not are_codes


def _own_mark(evidence: Evidence, sep: str) -> str | None:
    dots, commas = evidence.count(Form.DOT), evidence.count(Form.COMMA)
    if not dots + commas:
        return None
    if not dots and "," not in evidence.first[Form.COMMA].text:  # 1.024.500
        return ","
    # Between commas a dot is the custom, so one slip such as 12,50 cannot overturn many a 1,200.
    return "." if dots + (sep == ",") * evidence.count(Form.DOT_OR_COMMA) >= commas else ","


def _presumed_mark(evidence: Evidence, sep: str, shared: str | None) -> str | None:
    """For a column that does not show its own. `shared` is the mark of the file's other columns."""
    unsure = evidence.first.get(Form.DOT_OR_COMMA)
    if sep == ",":
        return None if shared == "," else "."
    # Between semicolons, 1.234 may well be a whole number.
    return shared or ("." if sep != ";" and unsure and "." in unsure.text else None)


def _date_order(evidence: Evidence, options: FileSpec, trained: str) -> str:
    """Where the cells leave it open, it is as in training."""
    if options.date_format and evidence.count(Form.AS_TOLD):
        return options.date_format
    years, day, month = (
        evidence.years,
        evidence.count(Form.DAY_FIRST),
        evidence.count(Form.MONTH_FIRST),
    )
    if years.may_come_first and (trained == YEAR_FIRST or evidence.count(Form.YEAR_FIRST)):
        return YEAR_FIRST
    order = NO_ORDER if not day + month else DAY_FIRST if day >= month else MONTH_FIRST
    if trained in (DAY_FIRST, MONTH_FIRST):
        return trained if order == NO_ORDER else order
    if "%" in trained and not evidence.count(Form.DATE, *ORDERED):
        return trained
    comes_first = years.come_first(order)
    return YEAR_FIRST if comes_first else NO_ORDER if comes_first is None else order
