"""Random expressions, against pandas' nullable arithmetic and against SQLite's own."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from regress_cli.design.design import Design
from regress_cli.design.factors import Input
from regress_cli.design.sql_cells import SqlCells
from regress_cli.design.sql_expressions import SqlExpressions
from regress_cli.expressions.binding import Binder, is_sound, resolved
from regress_cli.expressions.evaluation import derived_column, truths
from regress_cli.expressions.parsing import Typed, parse
from regress_cli.expressions.tree import written
from regress_cli.model.frames import chunk_of
from regress_cli.read.names import Names
from regress_cli.read.profile import Reading

READINGS = {name: Reading("number") for name in ("a", "b", "odd name")}
READINGS |= {"g": Reading("text"), "d": Reading("date")}


def table(rows=60):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.integers(-4, 9, rows) / 2 for name in list(READINGS)[:3]})
    frame["g"] = random.choice(["north", "it's", 'a "b"'], rows)
    moments = pd.Timestamp("2023-11-20") + pd.to_timedelta(random.integers(0, 4000, rows), "h")
    frame["d"] = moments.strftime("%Y-%m-%d %H:%M:%S")
    return frame.mask(random.random(frame.shape) < 0.1)


FRAME = table()
DATES = pd.to_datetime(FRAME.d)


def number(values):
    plain = pd.Series(values, FRAME.index).astype("Float64").to_numpy(float, na_value=np.nan)
    return pd.Series(np.where(np.isfinite(plain), plain, np.nan)).astype("Float64")


def bare(values):
    return values.to_numpy(float, na_value=np.nan)


def part(name, code, values):
    sql = {"quarter": "(CAST(strftime('%m', d) AS INT) + 2) / 3"}
    sql["weekday"] = "(CAST(strftime('%w', d) AS INT) + 6) % 7 + 1"
    return f"{name}(d)", "({})".format(sql.get(name, f"CAST(strftime('{code}', d) AS INT)")), values


# Each is our text, SQLite's, and pandas' values.
LEAVES = [
    ("a", "a", FRAME.a),
    ("B", "b", FRAME.b),
    ("`odd name`", '"odd name"', FRAME["odd name"]),
    *((text, text, float(text)) for text in ("0", "2", ".5", "1e1", "3")),
    ("(g == 'it''s')", "(g = 'it''s')", FRAME.g.astype("string") == "it's"),
    ('("North" != g)', "(g <> 'north')", FRAME.g.astype("string") != "north"),
    (
        """(g in ("north", 'a "b"'))""",
        """(g IN ('north', 'a "b"'))""",
        (FRAME.g.astype("string") != "it's"),
    ),
    ("missing(g)", "(g IS NULL)", FRAME.g.isna()),
    ('(d >= "2024-02-01")', "(d >= '2024-02-01')", DATES.ge("2024-02").where(DATES.notna())),
    part("year", "%Y", DATES.dt.year),
    part("quarter", "", DATES.dt.quarter),
    part("month", "%m", DATES.dt.month),
    part("weekday", "", DATES.dt.weekday + 1),
    part("hour", "%H", DATES.dt.hour),
]
UNARY = [
    ("(-{})", "(- {})", lambda x: -x),
    ("(not {})", "(NOT {})", lambda x: ~(x != 0)),
    ("abs({})", "ABS({})", abs),
    ("log({})", "LN({})", lambda x: np.log(bare(x))),
    ("log1p({})", "LN(1 + {})", lambda x: np.log(1 + bare(x))),
    ("sqrt({})", "SQRT({})", lambda x: np.sqrt(bare(x))),
    ("exp(-abs({}))", "EXP(-ABS({}))", lambda x: np.exp(-abs(bare(x)))),
    ("missing({})", "({} IS NULL)", lambda x: x.isna()),
    ("({} not in (1, -2))", "({} NOT IN (1, -2))", lambda x: (x != 1) & (x != -2)),
    ("({}^2)", "POWER({}, 2)", lambda x: x * x),
    ("({}**.5)", "POWER({}, .5)", lambda x: bare(x) ** 0.5),
]
BINARY = [
    ("({} + {})", "({} + {})", lambda x, y: x + y),
    ("({} - {})", "({} - {})", lambda x, y: x - y),
    ("({} * {})", "({} * {})", lambda x, y: x * y),
    ("({} / {})", "(1.0 * {} / {})", lambda x, y: x / y),
    ("({} < {})", "({} < {})", lambda x, y: x < y),
    ("({} >= {})", "({} >= {})", lambda x, y: x >= y),
    ("({} = {})", "({} = {})", lambda x, y: x == y),
    ("({} <> {})", "({} <> {})", lambda x, y: x != y),
    ("({} and {})", "({} AND {})", lambda x, y: (x != 0) & (y != 0)),
    ("({} OR {})", "({} OR {})", lambda x, y: (x != 0) | (y != 0)),
    ("min({}, {})", "MIN({}, {})", lambda x, y: np.minimum(bare(x), bare(y))),
    ("max({}, {}, 1)", "MAX({}, {}, 1)", lambda x, y: np.maximum(bare(x), bare(y)).clip(1)),
]


def drawn(random, depth):
    if not depth:
        ours, sql, values = LEAVES[random.integers(len(LEAVES))]
        return ours, sql, number(values)
    is_binary = random.random() < 0.65
    forms = BINARY if is_binary else UNARY
    ours, sql, function = forms[random.integers(len(forms))]
    texts, queries, values = zip(
        *(drawn(random, random.integers(depth)) for _ in range(1 + is_binary)), strict=True
    )
    with np.errstate(all="ignore"):
        return ours.format(*texts), sql.format(*queries), number(function(*values))


def bound(text):
    typed = Typed("--where", text)
    return Binder(typed, READINGS).bound(resolved(parse(typed), Names(READINGS, "it"), typed))


def chunk():
    inputs = tuple(Input(name, reading) for name, reading in READINGS.items())
    return chunk_of(FRAME, Design(inputs), ())


def values_of(text):
    values = derived_column(bound(text), chunk())
    return np.where(np.isinf(values), np.nan, values)


@pytest.mark.parametrize("seed", range(4))
def test_random_expressions_equal_pandas_and_sqlite(seed):
    random, rows = np.random.default_rng(seed), chunk()
    with closing(sqlite3.connect(":memory:")) as lite, duckdb.connect() as duck:
        FRAME.to_sql("data", lite, index=False)
        duck.register("data", FRAME.astype({"g": object, "d": object}))
        for _ in range(100):
            text, sql, values = drawn(random, 5)
            tree, expected = bound(text), bare(values)
            ours = derived_column(tree, rows)
            assert_allclose(
                np.where(np.isinf(ours), np.nan, ours), expected, 1e-9, 1e-12, True, text
            )
            assert ((truths(tree, rows) == 1) == (abs(expected) > 0)).all(), text
            assert written(bound(written(tree))) == written(tree)
            assert_allclose(derived_column(bound(written(tree)), rows), ours, err_msg=text)
            assert is_sound(tree)
            exported = SqlExpressions(SqlCells(())).value(tree)
            for engine, query in ((lite, sql), (lite, exported), (duck, exported)):
                found = engine.execute(f"SELECT {query} FROM data AS source").fetchall()
                assert_allclose(np.array(found, float)[:, 0], expected, 1e-9, 1e-12, True, query)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-2^2", -4),
        ("2^-1", 0.5),
        ("2^3^2", 512),
        ("(-2)^2", 4),
        ("1 - 2 - 3", -4),
        ("1 - (2 - 3)", 2),
        ("8/4/2", 1),
        ("8/(4/2)", 4),
        ("8/4*2", 4),
        ("1 + 2*3 > 6", 1),
        ("not 1 > 2 and 0", 0),
        ("1 or 1 and 0", 1),
        ("1 < 3 < 2", 0),
        ("true + TRUE - false", 2),
        (" + ".join(["1"] * 5000), 5000),
    ],
    ids=lambda each: str(each)[:20],
)
def test_precedence_is_pythons(text, value):
    assert values_of(text)[0] == values_of(written(bound(text)))[0] == value


def test_dates_subtract_to_days():
    expected = (DATES - pd.Timestamp("2024-01-01")) / pd.Timedelta(days=1)
    assert_allclose(values_of('d - "2024-01-01"'), expected, atol=1e-9)
    assert_allclose(
        values_of('d - "2024-01-01" > 30'), (1.0 * expected.gt(30)).where(DATES.notna())
    )
    assert np.nansum(values_of(f'd == "{FRAME.d[0]}"')) == (FRAME.d[0] == FRAME.d).sum()
