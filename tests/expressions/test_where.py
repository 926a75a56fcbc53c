"""--where gives the result of the same command on a file of only those rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import finding, linear_data

import regress_cli as regress

FRAME = linear_data(300, 3, labels=4, gaps=0.03).assign(day=pd.date_range("2023", periods=300))


def without_data(result):
    document = result.to_dict()
    findings = [(each["code"], each["severity"]) for each in document["findings"]]
    return {**document, "data": document["data"]["columns"], "findings": findings}


@pytest.mark.parametrize("command", [regress.fit, regress.tune, regress.evaluate])
@pytest.mark.parametrize(
    ("where", "query"),
    [
        ("x0 > 2.5 and g != 'l1'", "x0 > 2.5 and g != 'l1'"),
        ("g == 'l0'", "g == 'l0'"),
        ("not x1 < 0 or day >= '2023-10-01'", "x1 >= 0 or day >= '2023-10-01'"),
    ],
)
def test_it_equals_a_filtered_file(command, where, query):
    FRAME.to_csv("all.csv", index=False)
    FRAME.query(query).to_csv("some.csv", index=False)
    ours = command("all.csv", target="y", where=where)
    assert without_data(ours) == without_data(command("some.csv", target="y"))
    assert ours.data.rows_excluded == len(FRAME) - len(FRAME.query(query))
    assert ours.data.rows_read == len(FRAME)


def test_a_bad_cell_counts_only_in_a_row_that_is_kept_and_has_its_own_line():
    frame = FRAME.astype({"x2": object})
    frame.loc[250, ["x2", "g"]] = "call us", "l1"
    frame.to_csv("f.csv", index=False)
    assert "x2" in regress.fit("f.csv", "y", where="g != 'l1'").coefficients.index
    with pytest.raises(regress.DataError, match="line 252"):
        regress.fit("f.csv", "y", where="g != 'l0'")
    with pytest.raises(regress.DataError, match="line 252"):
        regress.fit("f.csv", "y", where="x2 > 0")


def test_late_rows_may_change_how_its_columns_are_read():
    rows = 60_000
    frame = linear_data(rows, 1).assign(day="03/04/2024", code=np.nan)
    frame.loc[rows - 40 :, ["day", "code"]] = "25/04/2024", 7
    frame.to_csv("f.csv", index=False)
    assert regress.fit("f.csv", "y", features="x0", where="code == 7").data.rows_used == 40
    early = regress.fit("f.csv", "y", features="x0", where="month(day) = 4 and day < '2024-04-05'")
    assert early.data.rows_used == rows - 40


def test_long_ids_and_codes_stay_exact():
    ids = [f"{9_000_000_000_000_000_000 + row % 3}" for row in range(300)]
    FRAME.assign(key=ids).to_csv("f.csv", index=False)
    result = regress.fit("f.csv", "y", features="x2", where=f"key == {ids[1]}")
    assert result.data.rows_used == 100


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("x0 > 1 and xx2 < 3", r'character 12 \("xx2 < 3"\).*Did you mean "x2"'),
        ("g == 'l11'", 'no row has g "l11". Did you mean "l1"'),
        ("g not in ('l0', 'south')", 'no row has g "south".*labels are'),
        ("g == l1", "put it in quotes"),
        ("lgo(x0) > 1", "Did you mean log"),
        ("x0 > 1 & x1 > 1", 'Write "and"'),
        ("x0 > 1 and", "at its end"),
        ("x0 == 1 or 2", r"Write x0 in \(1, 2\)"),
        ("x0 is not null", r"missing\(COLUMN\)"),
        ("x0 > (1", r'expected "\)"'),
        ("g == 'l1", "never closed"),
        ("g > 'l1'", "holds labels"),
        ("g", "holds labels"),
        ("g == ''", r"missing\(g\)"),
        ("x0 == 'high'", "holds numbers"),
        ("day > 2023-06-01", "date cannot be compared with a number"),
        ("day > '1/6/2023'", "ISO date"),
        ("'x0' + 1 > 2", "quoted text"),
        ("x0 > '2023-06-01'", "holds numbers"),
        ("year(x0) > 1", "needs dates"),
        ("lag(x0, 1) > 1", "only in a --formula"),
        ("spline(x0, 3) > 1", "whole term"),
        ("(" * 40 + "x0" + ")" * 40, "nested over 32"),
        ("x0" + "/2" * 40, "nested over 32"),
        ("x0 + " * 30_000, "100,000 characters"),
        ("__import__('os').mkdir('ran')", "not a function"),
    ],
    ids=lambda each: each[:30],
)
def test_bad_conditions(where, message):
    with pytest.raises(regress.UsageError, match=message):
        regress.fit(FRAME, "y", where=where)
    assert not Path("ran").exists()


def test_a_condition_that_leaves_no_row():
    with pytest.raises(regress.DataError, match="leaves no row"):
        regress.fit(FRAME, "y", where="x0 > 1e9")


@pytest.mark.parametrize("command", [regress.evaluate, regress.diagnose])
def test_a_saved_model_keeps_to_its_rows_unless_told_otherwise(command):
    model = regress.fit(FRAME, "y", where="g != 'l1'", out="m.joblib")
    again = command("m.joblib", FRAME.rename(columns={"g": "G"}))
    assert again.metrics.rmse["test"] == model.metrics.rmse["test"]
    assert "data" not in again.metrics.index
    assert 'Only rows with G != "l1" count' in repr(again)
    assert command("m.joblib", FRAME.query("g != 'l1'")).data.rows_excluded == 0
    everything = command("m.joblib", FRAME, where="true")
    assert '"l1"' in finding(everything, "unseen_level").message
    assert len(regress.predict("m.joblib", FRAME)) == len(FRAME)


def test_empty_labels_are_not_lost_in_silence():
    frame = FRAME.assign(g=FRAME.g.where(FRAME.g != "l0"))
    result = regress.fit(frame, "y", where="g != 'l1'")
    assert result.data.rows_unknown == frame.g.isna().sum()
    assert "missing(COLUMN)" in repr(result)
    advice = finding(regress.fit(frame, formula="y ~ I(g == 'l1')"), "rows_dropped").advice
    assert "I(g[l1])" in advice
    slope = regress.fit(frame, formula="y ~ I(g[l1])", test_size=0).coefficients.estimate.iloc[1]
    assert slope == pytest.approx(frame.y.groupby(frame.g == "l1").mean().diff()[True])


def test_test_data_is_sifted_too():
    train, test, where = FRAME[:200], FRAME[200:], "x2 > 0"
    ours = regress.fit(train, "y", test_data=test, where=where)
    theirs = regress.fit(train.query(where), "y", test_data=test.query(where))
    assert ours.metrics.equals(theirs.metrics)
