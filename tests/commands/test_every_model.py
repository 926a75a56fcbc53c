"""Every kind of model through every command, over a shared set of awkward inputs."""

import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import joblib
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from support import exported, linear_data

import regress_cli as regress

KINDS = {
    "ols": {},
    "ridge": {"model": "ridge", "alpha": 2},
    "lasso": {"model": "lasso", "alpha": 0.02},
    "elasticnet": {"model": "elasticnet", "alpha": 0.02},
    "huber": {"model": "huber"},
    "quantile": {"model": "quantile", "quantile": 0.7},
    "gd": {"solver": "gd"},
    "sgd": {"model": "lasso", "alpha": 0.02, "solver": "sgd", "batch_size": 32},
}
BASE = linear_data(150, 2, labels=3)
DAYS = pd.date_range("2023-01-01", periods=150, freq="61h").strftime("%Y-%m-%d %H:%M:%S")
AWKWARD = {
    "labels and gaps": (linear_data(150, 3, labels=4, gaps=0.15), {"missing": "mean"}),
    "odd names": (BASE.replace("l1", "o'k\"; --").rename(columns={"x0": 'a "b" [/c] $d$'}), {}),
    "no intercept": (BASE, {"no_intercept": True}),
    "rank deficient": (BASE.assign(z=BASE.x0 - BASE.x1), {}),
    "a zero weight": (BASE.assign(w=BASE.index % 4), {"weights": "w"}),
    "log target": (BASE, {"log_target": True}),
    "powers far from zero": (BASE.assign(x0=BASE.x0 + 30), {"degree": 2}),
    "formula": (
        BASE.assign(day=DAYS, k=1 + BASE.index % 3),
        {"formula": "y ~ x0 * g + sqrt(k):x1 + C(k):g + day + month(day) + weekday(day)"},
    ),
}


@pytest.mark.parametrize("awkward", AWKWARD)
@pytest.mark.parametrize("kind", KINDS)
def test_every_route_gives_the_same_predictions(kind, awkward):
    frame, options = AWKWARD[awkward]
    fitted = regress.fit(frame, "y", test_size=0, out="m.joblib", **KINDS[kind], **options)
    new = frame[:40].copy()
    new.loc[3, "g"] = "never seen"
    rows = regress.predict("m.joblib", new, explain=True, interval=0.8)
    expected = rows.prediction
    assert expected.notna().all()
    assert_allclose(rows.filter(like="contribution_").sum(axis=1), expected, 1e-9)
    assert (rows.prediction_low < rows.prediction_high).sum() >= 30

    pipeline = joblib.load("m.joblib")
    assert_allclose(pipeline.predict(new), expected, 1e-9)
    if "weights" not in options and kind in ("ols", "ridge", "elasticnet", "huber"):
        assert_allclose(clone(pipeline).fit(frame, frame.y).predict(new), expected, 1e-5)

    Path("m.json").write_text(exported("m.joblib", "json"), encoding="utf-8")
    assert regress.predict("m.json", new).prediction.equals(expected)
    with closing(sqlite3.connect(":memory:")) as lite, duckdb.connect() as duck:
        new.to_sql("data", lite, index=False)
        duck.register("data", new)
        sql = exported("m.joblib", "sql")
        assert_allclose(pd.read_sql(sql, lite).prediction, expected, 1e-9)
        assert_allclose(duck.sql(sql).df().prediction, expected, 1e-9)

    for result in (regress.evaluate("m.joblib", frame), regress.diagnose("m.joblib", frame)):
        assert_allclose(result.metrics.rmse["train"], fitted.metrics.rmse["train"])
        assert "RMSE" in repr(result)
    assert regress.load("m.joblib").to_dict() == fitted.to_dict()
    assert max(map(len, repr(fitted).splitlines())) <= 80
