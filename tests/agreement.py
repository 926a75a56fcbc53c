"""A model predicts the same through the command, its Pipeline, SQLite and DuckDB."""

import sqlite3
from contextlib import closing

import duckdb
import joblib
import pandas as pd
from numpy.testing import assert_allclose
from support import exported

import regress_cli as regress


def assert_all_agree(result, frame, has_intervals=True):
    """Returns the predictions."""
    result.save("agreed.joblib")
    ours = regress.predict(
        "agreed.joblib", frame, interval=0.9 if has_intervals else None, explain=True
    )
    assert ours.prediction.notna().any()
    shares = ours.filter(like="contribution_").sum(axis=1, min_count=1)
    assert_allclose(shares, ours.prediction, 1e-9, 1e-9)
    if has_intervals:
        assert (ours.prediction_low < ours.prediction_high).equals(ours.prediction.abs() > 0)
    query, numbered = exported("agreed.joblib", "sql"), frame.assign(position=range(len(frame)))
    with closing(sqlite3.connect(":memory:")) as lite, duckdb.connect() as duck:
        numbered.to_sql("data", lite, index=False)
        duck.register(
            "data", numbered.astype(dict.fromkeys(numbered.select_dtypes("string"), object))
        )
        for rows in (pd.read_sql(query, lite), duck.sql(query).df()):
            assert list(rows) == [*numbered, "prediction"]
            theirs = rows.sort_values("position").prediction.astype(float)
            assert_allclose(theirs, ours.prediction, 1e-9, 1e-9)
    # The Pipeline refuses a row that has no prediction, unless that is for want of a lag.
    known = ours.prediction.notna() | ("OVER (" in query)
    piped = joblib.load("agreed.joblib").predict(frame[known])
    assert_allclose(piped, ours.prediction[known], 1e-9, 1e-9)
    return ours
