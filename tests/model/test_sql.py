"""Exported SQL agrees with predict on awkward cells."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import exported, linear_data

import regress_cli as regress

BASE = linear_data(150, 2, labels=3)


def test_sql_gives_null_where_predict_gives_nothing():
    frame = BASE.assign(k=1.0 + BASE.index)
    regress.fit(frame, formula="y ~ x0 + log(k)", na=-200, out="m.joblib")
    with closing(sqlite3.connect(":memory:")) as lite:
        lite.execute("CREATE TABLE data (x0, k)")
        rows = [(1, 2), ("1.0", "2"), (None, 2), ("", 2), ("n/a", 2), (-200, 2), (1, 0)]
        lite.executemany("INSERT INTO data VALUES (?, ?)", rows)
        predictions = pd.read_sql(exported("m.joblib", "sql"), lite).prediction
    expected = regress.predict("m.joblib", set={"x0": 1, "k": 2}).prediction[0]
    assert_allclose(predictions, [expected, expected, *[np.nan] * 5])


def test_sql_knows_yes_and_no_when_duckdb_has_made_them_booleans():
    frame = BASE.assign(g=np.where(BASE.g == "l0", "Yes", "No"))
    frame.to_csv("f.csv", index=False)
    expected = regress.predict(regress.fit(frame, "y", out="m.joblib"), frame).prediction
    with duckdb.connect() as duck:
        duck.sql("CREATE TABLE data AS FROM read_csv('f.csv')")
        assert_allclose(duck.sql(exported("m.joblib", "sql")).df().prediction, expected)


@pytest.mark.parametrize("spelled", ["{} Months", "${}", "{}%"])
def test_sql_reads_numbers_with_or_without_their_unit(spelled):
    bare = BASE.assign(k=BASE.index % 30 + 2)
    frame = bare.assign(k=bare.k.map(spelled.format))
    expected = regress.predict(regress.fit(frame, "y", out="m.joblib"), frame).prediction
    for data in (frame, bare):
        with closing(sqlite3.connect(":memory:")) as lite, duckdb.connect() as duck:
            data.to_sql("data", lite, index=False)
            duck.register("data", data.astype({"g": object}))
            assert_allclose(pd.read_sql(exported("m.joblib", "sql"), lite).prediction, expected)
            assert_allclose(duck.sql(exported("m.joblib", "sql")).df().prediction, expected)
