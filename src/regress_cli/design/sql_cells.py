"""A design's variables as SQL that SQLite and DuckDB both run.

Numbers are read from numeric columns, and dates from ISO text or date columns.
"""

from collections.abc import Mapping, Sequence

from regress_cli.design.factors import CALENDAR, FUNCTIONS, UNSEEN, Input, Labels, Number, as_number
from regress_cli.linalg import Floats
from regress_cli.read.missing import gaps_in, missing_codes
from regress_cli.read.spelling import NO, YES
from regress_cli.record import Record
from regress_cli.table.chunk import BLANK

ALIAS = "source"


class SqlCells(Record, frozen=True):
    inputs: Mapping[str, Input]
    na: tuple[str, ...]

    def number(self, number: Number) -> str:
        """The variable, without its power."""
        source = self.inputs[number.column]
        value = self._raw(source)
        if source.fill is not None:
            value = f"COALESCE({value}, {literal(source.fill)})"
        if number.function:
            inside = f"{value} {'>=' if number.least == 0 else '>'} {round(number.least)}"
            value = f"CASE WHEN {inside} THEN {FUNCTIONS[number.function].sql.format(value)} END"
        return f"({less(value, number.shift)})" if number.shift else value

    def case(self, factors: Sequence[Labels], table: Floats) -> str:
        """Looks a row up in a table that has an axis for each factor."""
        if not factors:
            return literal(float(table))
        labels, *others = factors
        branches = "".join(
            f"\n      WHEN {self._test(labels, label)} THEN {self.case(others, table[level])}"
            for level, label in enumerate(labels.levels)
        )
        return f"CASE{branches}\n      ELSE {self.case(others, table[UNSEEN])} END"

    def _test(self, labels: Labels, label: str) -> str:
        source = self.inputs[labels.column]
        if source.reading.kind == "text":
            return self._text_test(labels, label)
        value = self._raw(source, as_written=bool(labels.part))
        if label == BLANK:
            return f"{value} IS NULL"
        if not labels.part:
            return f"{value} = {literal(float(label))}"
        position = CALENDAR[labels.part][1].index(label)
        if labels.part == "month":
            return f"{_date_part(source, 6, 2)} = {position + 1}"
        return f"({_whole_days(source)} + 700003) % 7 = {position}"

    def _text_test(self, labels: Labels, label: str) -> str:
        text = f"TRIM(CAST({_column(self.inputs[labels.column])} AS TEXT))"
        if label == BLANK:
            gaps = ["", *gaps_in(labels.column, self.na)]
            return f"COALESCE({text}, '') IN ({', '.join(map(_string, gaps))})"
        level = labels.level_of(label)
        spellings = [label, *(each for each in labels.variants if labels.level_of(each) == level)]
        bare = as_number(label)  # a loader may have turned 020 into 20, or yes into true
        also = [f"{bare:.15g}"] if isinstance(bare, float) else []
        also += [words[2] for words in (YES, NO) if label.lower() in words[:-1]]
        also += [word for word in (*YES, *NO) if labels.level_of(word) == level]
        spellings += [each for each in also if each not in labels.levels]
        test = f"{text} IN ({', '.join(map(_string, dict.fromkeys(spellings)))})"
        if labels.is_exact or labels.level_of(label.swapcase()) != level:
            return test
        # Both sides, since SQLite lowers only ASCII letters, and DuckDB all.
        lowered = (f"LOWER({_string(each)})" for each in dict.fromkeys(spellings))
        return f"LOWER({text}) IN ({', '.join(lowered)})"

    def _raw(self, source: Input, as_written: bool = False) -> str:
        if source.reading.kind == "date":
            clock = " + ".join(
                f"{_clock_part(source, start)} / {literal(per_day)}"
                for start, per_day in ((12, 24), (15, 1440), (18, 86400))
            )
            offset = "" if as_written or source.reading.ignores_offsets else f" - {_offset(source)}"
            return f"({_whole_days(source)} + {clock}{offset})"
        # SQLite keeps an imported gap as text, and would count it as zero.
        cell = _column(source)
        if source.reading.unit and not source.reading.clock:
            unit = f"LOWER({_string(source.reading.unit)})"
            cell = f"TRIM(REPLACE(LOWER(CAST({cell} AS TEXT)), {unit}, ''))"
        value = f"CASE WHEN {cell} = CAST({cell} AS DOUBLE) THEN CAST({cell} AS DOUBLE) END"
        for code in missing_codes(gaps_in(source.name, self.na)):
            value = f"NULLIF({value}, {literal(code)})"
        return value


def _whole_days(source: Input) -> str:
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


def _clock_part(source: Input, start: int) -> str:
    """Seconds may be left out, and an offset stand in their place."""
    before = f"SUBSTR(CAST({_column(source)} AS TEXT), {start - 1}, 1)"
    return f"CASE WHEN {before} IN ('T', ' ', ':') THEN {_date_part(source, start, 2)} ELSE 0 END"


def _offset(source: Input) -> str:
    """In days, from a date that ends as +09:30, +0930 or +09 do."""
    text, cases = f"CAST({_column(source)} AS TEXT)", [""]
    for length in (6, 5, 3):
        sign = f"SUBSTR({text}, -{length}, 1)"
        minutes = f"CAST(SUBSTR({text}, -2) AS INTEGER)" if length > 3 else "0"
        size = f"(60 * CAST(SUBSTR({text}, -{length - 1}, 2) AS INTEGER) + {minutes}) / 1440e0"
        cases += [f"WHEN {sign} = '+' THEN {size}", f"WHEN {sign} = '-' THEN -{size}"]
    return f"CASE WHEN LENGTH({text}) < 19 THEN 0{' '.join(cases)} ELSE 0 END"


def _date_part(source: Input, start: int, length: int) -> str:
    """Through ISO text, since the two engines share no date function."""
    return (
        f"CAST(NULLIF(SUBSTR(CAST({_column(source)} AS TEXT), {start}, {length}), '') AS INTEGER)"
    )


def less(text: str, amount: float) -> str:
    return f"{text} {'-' if amount > 0 else '+'} {literal(abs(amount))}" if amount else text


def literal(value: float) -> str:
    """Always with an exponent, or DuckDB would take it for a decimal of fixed precision."""
    text = repr(float(value))
    text = text if "e" in text else text.removesuffix(".0") + "e0"
    return f"({text})" if text.startswith("-") else text


def _column(source: Input) -> str:
    """Qualified, or SQLite would take an absent column's quoted name for a string."""
    return f"{ALIAS}.{identifier(source.name)}"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
