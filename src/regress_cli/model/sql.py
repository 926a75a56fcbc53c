"""A model as one SELECT that SQLite and DuckDB both run."""

from itertools import product

from regress_cli.design.blueprint import Blueprint, Effect
from regress_cli.design.variables import CALENDAR, FUNCTIONS, Input, Variable, as_number
from regress_cli.model.saved import Model
from regress_cli.table.chunk import BLANK
from regress_cli.table.conversion import missing_codes

_ALIAS = "source"
_BOOLEANS = {word: ["true"] for word in ("yes", "y", "t", "true")}
_BOOLEANS |= {word: ["false"] for word in ("no", "n", "f", "false")}
_FUNCTIONS = {"log": "LN({})", "log1p": "LN(1 + {})", "sqrt": "SQRT({})"}


def to_sql(model: Model, table: str) -> str:
    """Numbers are read from numeric columns, and dates from ISO text or date columns."""
    predictor = model.predictor
    blueprint, solution = predictor.blueprint, predictor.solution
    writer = _Writer(blueprint, model.provenance.na)
    parts = [_number(predictor.level)]
    for effect, span in zip(blueprint.effects, blueprint.spans, strict=True):
        parts.append(writer.effect(effect, solution.slopes[span].tolist(), predictor.centre[span]))
    total = _balanced_sum(parts)
    if predictor.log_target:
        total = f"{_number(predictor.smearing)} * EXP({total})"
    return f"SELECT\n  *,\n  {total} AS prediction\nFROM {_identifier(table)} AS {_ALIAS};\n"


class _Writer:
    def __init__(self, blueprint: Blueprint, na: tuple[str, ...]) -> None:
        self.blueprint, self.na = blueprint, na

    def effect(self, effect: Effect, slopes: list[float], centres: list[float]) -> str:
        variables = self.blueprint.variables
        numbers = [
            self._numbers(variables[i])
            for i, k in effect
            for _ in range(k)
            if not variables[i].is_labels
        ]
        labelled = self.blueprint.labels_in(effect)
        if not labelled:
            term = " * ".join(numbers)
            return f"{_number(slopes[0])} * ({_less(term, centres[0])})"
        by_levels = dict(
            zip(product(*(range(len(v.levels)) for v in labelled)), slopes, strict=True)
        )
        offset = sum(slope * centre for slope, centre in zip(slopes, centres, strict=True))
        return f"({_less(' * '.join([self._case(labelled, by_levels), *numbers]), offset)})"

    def _case(self, labelled: list[Variable], slopes: dict[tuple[int, ...], float]) -> str:
        """The slope for a row's labels. An unseen label gets the average, as in `predict`."""
        if not labelled:
            return _number(slopes[()])
        variable, *others = labelled
        by_level: list[dict[tuple[int, ...], float]] = [{} for _ in variable.levels]
        average: dict[tuple[int, ...], float] = {}
        for (level, *rest), slope in slopes.items():
            by_level[level][tuple(rest)] = slope
            average[tuple(rest)] = average.get(tuple(rest), 0) + slope * variable.shares[level]
        branches = "".join(
            f"\n      WHEN {self._test(variable, label)} THEN {self._case(others, inner)}"
            for label, inner in zip(variable.levels, by_level, strict=True)
        )
        return f"CASE{branches}\n      ELSE {self._case(others, average)} END"

    def _test(self, variable: Variable, label: str) -> str:
        source = self.blueprint.input_named[variable.column]
        if source.reading.kind == "text":
            text = f"TRIM(CAST({_column(source)} AS TEXT))"
            if label == BLANK:
                return f"COALESCE({text}, '') IN ({', '.join(map(_string, ['', *self.na]))})"
            bare = as_number(label)  # a loader may have turned 020 into 20, or yes into true
            also = [f"{bare:.15g}"] if isinstance(bare, float) else []
            also += _BOOLEANS.get(label.lower(), [])
            spellings = [label, *(each for each in also if each not in variable.levels)]
            return f"{text} IN ({', '.join(map(_string, spellings))})"
        value = self._raw(source)
        if label == BLANK:
            return f"{value} IS NULL"
        if variable.transform not in CALENDAR:
            return f"{value} = {_number(float(label))}"
        position = CALENDAR[variable.transform][1].index(label)
        if variable.transform == "month":
            return f"{_date_part(source, 6, 2)} = {position + 1}"
        return f"({_whole_days(source)} + 700003) % 7 = {position}"

    def _raw(self, source: Input) -> str:
        if source.reading.kind == "date":
            clock = " + ".join(
                f"COALESCE({_date_part(source, start, 2)}, 0) / {_number(per_day)}"
                for start, per_day in ((12, 24), (15, 1440), (18, 86400))
            )
            return f"({_whole_days(source)} + {clock})"
        # SQLite keeps an imported gap as text, and would count it as zero.
        cell = _column(source)
        value = f"CASE WHEN {cell} = CAST({cell} AS DOUBLE) THEN CAST({cell} AS DOUBLE) END"
        for code in missing_codes(self.na):
            value = f"NULLIF({value}, {_number(code)})"
        return value

    def _numbers(self, variable: Variable) -> str:
        source = self.blueprint.input_named[variable.column]
        value = self._raw(source)
        if source.fill is not None:
            value = f"COALESCE({value}, {_number(source.fill)})"
        if function := FUNCTIONS.get(variable.transform):
            inside = f"{value} {'>=' if function.least == 0 else '>'} {round(function.least)}"
            value = f"CASE WHEN {inside} THEN {_FUNCTIONS[variable.transform].format(value)} END"
        return f"({_less(value, variable.shift)})" if variable.shift else value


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


def _date_part(source: Input, start: int, length: int) -> str:
    """Through ISO text, since the two engines share no date function."""
    return (
        f"CAST(NULLIF(SUBSTR(CAST({_column(source)} AS TEXT), {start}, {length}), '') AS INTEGER)"
    )


def _balanced_sum(parts: list[str]) -> str:
    """Nested, since engines limit how deep an expression may be."""
    if len(parts) <= 50:
        return "(" + "\n    + ".join(parts) + ")"
    return _balanced_sum([_balanced_sum(parts[i : i + 50]) for i in range(0, len(parts), 50)])


def _less(text: str, amount: float) -> str:
    return f"{text} {'-' if amount > 0 else '+'} {_number(abs(amount))}" if amount else text


def _number(value: float) -> str:
    """Always with an exponent, or DuckDB would take it for a decimal of fixed precision."""
    text = repr(float(value))
    text = text if "e" in text else text.removesuffix(".0") + "e0"
    return f"({text})" if text.startswith("-") else text


def _column(source: Input) -> str:
    """Qualified, or SQLite would take an absent column's quoted name for a string."""
    return f"{_ALIAS}.{_identifier(source.name)}"


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
