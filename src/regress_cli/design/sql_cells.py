"""A table's cells as SQL that SQLite and DuckDB both run.

Numbers are read from numeric columns, and dates from ISO text or date columns.
"""

from collections.abc import Iterable

from regress_cli.expressions.tree import Column
from regress_cli.read.missing import gaps_in, missing_codes
from regress_cli.read.spelling import GAPS
from regress_cli.record import Record

ALIAS = "source"
_PARTS_A_SUM = 50


class SqlCells(Record, frozen=True):
    na: tuple[str, ...]

    def text(self, source: Column) -> str:
        return f"TRIM(CAST({_column(source)} AS TEXT))"

    def is_gap(self, source: Column) -> str:
        if not source.is_text:
            return f"{self.number(source)} IS NULL"
        gaps = ["", *gaps_in(source.name, self.na)]
        return f"COALESCE({self.text(source)}, '') IN ({', '.join(map(string, gaps))})"

    def is_among(self, source: Column, spellings: Iterable[str], ignores_case: bool) -> str:
        # Both sides are lowered, since SQLite lowers only ASCII letters, and DuckDB all.
        fold = "LOWER({})" if ignores_case else "{}"
        listed = ", ".join(fold.format(string(each)) for each in dict.fromkeys(spellings))
        return f"{fold.format(self.text(source))} IN ({listed})"

    def is_iso_or_gap(self, source: Column) -> str:
        cell, gaps = _column(source), ["", *GAPS, *gaps_in(source.name, self.na)]
        is_gap = f"{cell} IS NULL OR {self.is_among(source, gaps, ignores_case=True)}"
        return f"(CAST({cell} AS TEXT) LIKE '____-__-__%' OR {is_gap})"

    def part(self, source: Column, part: str) -> str:
        """Of a date, by the clock as written."""
        month = _date_part(source, 6, 2)
        return {
            "year": _date_part(source, 1, 4),
            "quarter": _divided(f"({month} + 2)", 3),
            "month": month,
            "weekday": f"(({_whole_days(source)} + 700003) % 7 + 1)",
            "hour": f"(0 * {month} + {_clock_part(source, 12)})",  # NULL, if the date is
        }[part]

    def number(self, source: Column) -> str:
        if source.reading.kind == "date":
            clock = " + ".join(
                f"{_clock_part(source, start)} / {literal(per_day)}"
                for start, per_day in ((12, 24), (15, 1440), (18, 86400))
            )
            offset = (
                "" if source.by_clock or source.reading.ignores_offsets else f" - {_offset(source)}"
            )
            return f"({_whole_days(source)} + {clock}{offset})"
        # SQLite keeps an imported gap as text, and would count it as zero.
        cell = _column(source)
        if source.reading.unit and not source.reading.clock:
            unit = f"LOWER({string(source.reading.unit)})"
            cell = f"TRIM(REPLACE(LOWER(CAST({cell} AS TEXT)), {unit}, ''))"
        value = f"CASE WHEN {cell} = CAST({cell} AS DOUBLE) THEN CAST({cell} AS DOUBLE) END"
        for code in missing_codes(gaps_in(source.name, self.na)):
            value = f"NULLIF({value}, {literal(code)})"
        return value


def _whole_days(source: Column) -> str:
    """Days since 1970, counting years from March so that a leap day ends its year."""
    year, month, day = (_date_part(source, *place) for place in ((1, 4), (6, 2), (9, 2)))
    year = f"({year} - CASE WHEN {month} < 3 THEN 1 ELSE 0 END)"
    leap_days = " ".join(
        f"{sign} {_divided(year, n)}" for sign, n in (("+", 4), ("-", 100), ("+", 400))
    )
    in_year = _divided(f"(153 * (({month} + 9) % 12) + 2)", 5)
    return f"(365 * {year} {leap_days} + {in_year} + {day} - 719469)"


def _divided(whole: str, by: int) -> str:
    """Whole division, which the two engines spell differently."""
    return f"CAST(({whole} - {whole} % {by}) / {by} AS INTEGER)"


def _clock_part(source: Column, start: int) -> str:
    """Seconds may be left out, and an offset stand in their place."""
    before = f"SUBSTR(CAST({_column(source)} AS TEXT), {start - 1}, 1)"
    return f"CASE WHEN {before} IN ('T', ' ', ':') THEN {_date_part(source, start, 2)} ELSE 0 END"


def _offset(source: Column) -> str:
    """In days, from a date that ends as +09:30, +0930 or +09 do."""
    text, cases = f"CAST({_column(source)} AS TEXT)", [""]
    for length in (6, 5, 3):
        sign = f"SUBSTR({text}, -{length}, 1)"
        minutes = f"CAST(SUBSTR({text}, -2) AS INTEGER)" if length > 3 else "0"
        size = f"(60 * CAST(SUBSTR({text}, -{length - 1}, 2) AS INTEGER) + {minutes}) / 1440e0"
        cases += [f"WHEN {sign} = '+' THEN {size}", f"WHEN {sign} = '-' THEN -{size}"]
    return f"CASE WHEN LENGTH({text}) < 19 THEN 0{' '.join(cases)} ELSE 0 END"


def _date_part(source: Column, start: int, length: int) -> str:
    """Through ISO text, since the two engines share no date function."""
    return (
        f"CAST(NULLIF(SUBSTR(CAST({_column(source)} AS TEXT), {start}, {length}), '') AS INTEGER)"
    )


def balanced_sum(parts: list[str]) -> str:
    """Nested, since engines limit how deep an expression may be."""
    if len(parts) <= _PARTS_A_SUM:
        return "(" + "\n    + ".join(parts) + ")"
    starts = range(0, len(parts), _PARTS_A_SUM)
    return balanced_sum([balanced_sum(parts[start : start + _PARTS_A_SUM]) for start in starts])


def less(text: str, amount: float) -> str:
    return f"{text} {'-' if amount > 0 else '+'} {literal(abs(amount))}" if amount else text


def literal(value: float) -> str:
    """Always with an exponent, or DuckDB would take it for a decimal of fixed precision."""
    text = repr(float(value))
    text = text if "e" in text else text.removesuffix(".0") + "e0"
    return f"({text})" if text.startswith("-") else text


def _column(source: Column) -> str:
    """Qualified, or SQLite would take an absent column's quoted name for a string."""
    return f"{ALIAS}.{identifier(source.name)}"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
