"""The operators and functions, on arrays and in SQL. NaN is SQL's NULL, and true is 1."""

import operator
from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from regress_cli.linalg import Floats
from regress_cli.read import dates
from regress_cli.record import Record


class Function(Record, frozen=True):
    apply: Callable[..., Floats]
    # A template of its arguments. One for two arguments also serves for more, in pairs.
    sql: str
    takes_several: bool = False
    # Where it has a domain: the least value that it takes, and that in words.
    least: float = -np.inf
    needs: str = ""


def _comparison(compare: Callable[..., Floats], left: Floats, right: Floats) -> Floats:
    return np.where(np.isnan(left) | np.isnan(right), np.nan, compare(left, right))


def _logical(decisive: bool, *operands: Floats) -> Floats:
    """One `decisive` operand settles it, whatever gaps the others have."""
    values = np.array(np.broadcast_arrays(*operands))
    gaps = np.isnan(values)
    is_settled = (~gaps & ((values != 0) == decisive)).any(axis=0)
    return np.where(is_settled, decisive, np.where(gaps.any(axis=0), np.nan, not decisive))


def _power(base: Floats, exponent: Floats) -> Floats:
    return np.where(np.isnan(base) | np.isnan(exponent), np.nan, np.power(base, exponent))


def _folded(function: Callable[..., Floats]) -> Callable[..., Floats]:
    return lambda *operands: reduce(function, operands)


def truth(test: str) -> str:
    """An SQL condition as a number, which is not whole, so that dividing it keeps fractions."""
    return f"(1e0 * CAST({test} AS INTEGER))"


_TESTS = {
    "==": (operator.eq, "="),
    "!=": (operator.ne, "<>"),
    "<": (operator.lt, "<"),
    "<=": (operator.le, "<="),
    ">": (operator.gt, ">"),
    ">=": (operator.ge, ">="),
}

OPERATORS = {
    "+": Function(_folded(np.add), "({0} + {1})"),
    "*": Function(_folded(np.multiply), "({0} * {1})"),
    "-": Function(np.negative, "(- {0})"),
    "/": Function(np.divide, "({0} / NULLIF({1}, 0))"),
    "^": Function(
        _power,
        "CASE WHEN {0} > 0 OR {0} = 0 AND {1} >= 0 OR {0} < 0 AND {1} = ROUND({1}) "
        "THEN POWER({0}, {1}) END",
    ),
    **{
        name: Function(partial(_comparison, compare), truth(f"{{0}} {sql} {{1}}"))
        for name, (compare, sql) in _TESTS.items()
    },
    "and": Function(partial(_logical, False), truth("{0} <> 0 AND {1} <> 0")),
    "or": Function(partial(_logical, True), truth("{0} <> 0 OR {1} <> 0")),
    "not": Function(lambda x: _comparison(operator.eq, x, np.zeros(1)), truth("{0} = 0")),
}

FUNCTIONS = {
    "log": Function(
        np.log, "CASE WHEN {0} > 0 THEN LN({0}) END", least=np.nextafter(0, 1), needs="above 0"
    ),
    "log1p": Function(
        np.log1p,
        "CASE WHEN {0} > -1 THEN LN(1 + {0}) END",
        least=np.nextafter(-1, 0),
        needs="above -1",
    ),
    "sqrt": Function(
        np.sqrt, "CASE WHEN {0} >= 0 THEN SQRT({0}) END", least=0.0, needs="of 0 or more"
    ),
    "exp": Function(np.exp, "CASE WHEN {0} < 709.78 THEN EXP({0}) END"),
    "abs": Function(np.abs, "ABS({0})"),
    # DuckDB's LEAST and GREATEST pass a NULL by, and SQLite has neither.
    "min": Function(
        _folded(np.minimum), "CASE WHEN {0} <= {1} THEN {0} WHEN {0} > {1} THEN {1} END", True
    ),
    "max": Function(
        _folded(np.maximum), "CASE WHEN {0} >= {1} THEN {0} WHEN {0} < {1} THEN {1} END", True
    ),
    "missing": Function(lambda x: np.isnan(x) * 1.0, truth("{0} IS NULL")),
    "I": Function(np.asarray, "{0}"),
}
OPERATIONS = OPERATORS | FUNCTIONS

# Of a column of dates, by the clock as written.
CALENDAR: dict[str, Callable[[Floats], Floats]] = {
    "year": dates.years,
    "quarter": lambda days: dates.months(days) // 3 + 1,
    "month": lambda days: dates.months(days) + 1,
    "weekday": lambda days: dates.weekdays(days) + 1,
    "hour": lambda days: np.rint(days % 1 * dates.MILLISECONDS_A_DAY) // 3_600_000 % 24,
}


def calendar_part(part: str, days: Floats) -> Floats:
    known = np.isfinite(days)
    return np.where(known, CALENDAR[part](np.where(known, days, 0)), np.nan)
