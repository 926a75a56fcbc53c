"""Default features, gaps, labels and data that cannot be used."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import codes, estimates, finding, linear_data

import regress_cli as regress


def features(result):
    return [column.name for column in result.data.columns if column.role == "feature"]


def test_what_is_set_aside_and_how_it_comes_back():
    frame, rows = linear_data(300, 1), np.arange(300)
    extra = {
        "Unnamed: 0": rows[::-1],
        "n": rows + 1,
        "order_id": rows * 7 + 5,
        "day": pd.date_range("2020-01-01", periods=300),
        "same": 4,
        "sparse": np.where(rows % 3, np.nan, rows),
        "name": [f"n{row}" for row in rows],
        "town": [f"t{row % 101}" for row in rows],
    }
    frame = frame.assign(**extra, shop_id=rows % 4, paid=rows**2)
    result = regress.fit(frame, "y")
    assert features(result) == ["x0", "shop_id", "paid"]
    assert {name for each in result.findings["columns"] for name in each} >= set(extra)
    assert "town" in features(regress.fit(frame, "y", categorical="town"))
    assert features(regress.fit(frame[["n", "y"]], "y")) == ["n"]
    by_day, by_count = (regress.fit(frame, "y", features=name) for name in ("day", "n"))
    assert_allclose(estimates(by_day)[1], estimates(by_count)[1])


@pytest.mark.parametrize(
    ("model", "gaps", "used", "code"),
    [
        ("ridge", 5, 95, "rows_dropped"),
        ("ridge", 6, 100, "gaps_filled"),
        ("ols", 50, 50, "rows_dropped"),
        ("huber", 51, 100, "gaps_filled"),
    ],
)
def test_auto_drops_more_where_there_are_standard_errors(model, gaps, used, code):
    frame = linear_data(100)
    frame.loc[: gaps - 1, "x1"] = np.nan
    result = regress.fit(frame, "y", model=model, features="x0,x1")
    assert (result.data.rows_used, finding(result, code)["columns"]) == (used, ("x1",))
    with pytest.raises(regress.DataError, match=r"row 1 .* gap, in x1"):
        regress.fit(frame, "y", features="x0,x1", missing="error")


def test_exact_labels_are_trimmed_and_normalised_but_keep_their_case():
    frame = linear_data(60, 1).assign(g=["café", " cafe\u0301", "NA", "", "Café", "None"] * 10)
    result = regress.fit(frame, "y", reference={"G": "NA"}, exact_labels="g")
    assert list(result.coefficients.index[2:]) == ["g[(blank)]", "g[Café]", "g[None]", "g[café]"]
    assert "similar_labels" not in codes(result)


def test_numbers_as_labels_sort_as_numbers_and_codes_keep_their_zeros():
    frame = linear_data(60, 1).assign(hour=[2, 10, 1] * 20, zip=["02134", "10001"] * 30)
    result = regress.fit(frame, "y", categorical=["hour", "zip"], reference="zip=10001")
    assert list(result.coefficients.index[2:]) == ["hour[2]", "hour[10]", "zip[02134]"]
    retyped = regress.predict(
        result, frame.assign(hour=frame.hour * 1.0, zip=frame.zip.astype(int))
    )
    assert_allclose(retyped.prediction, regress.predict(result, frame).prediction)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda f: f[:1], {}, "no feature"),
        (lambda f: f[:1], {"features": "x0"}, "one row"),
        (lambda f: f[["y"]], {}, "no feature"),
        (lambda f: f.assign(y=3), {}, "is constant"),
        (lambda f: f.assign(y=np.nan), {}, "no values"),
        (lambda f: f.assign(y="text"), {}, "must be numbers"),
        (lambda f: f.assign(x0=f.x0 * 1e300), {}, "between 1e-100"),
        (lambda f: f.assign(y=f.y * 1e-300), {}, "between 1e-100"),
        (lambda f: f.assign(x0=f.x0 * 1e60), {"degree": 2}, r"x0\^2"),
        (lambda f: f.assign(w=f.index - 3), {"weights": "w"}, "row 1.*negative"),
        (lambda f: f, {"formula": "y ~ log(x2)"}, "above 0"),
        (lambda f: f[:4], {}, "cannot fit 4 terms"),
        (lambda f: linear_data(30, 500), {"degree": 3, "model": "ridge"}, "limit is 100,000"),
        (lambda f: linear_data(8000, 110), {"degree": 2}, "--solver sgd"),
        (
            lambda f: linear_data(13_000, 1).assign(k=lambda g: g.index),
            {"categorical": "k"},
            "10,000 labels",
        ),
    ],
)
def test_unusable_data(change, options, message):
    with pytest.raises(regress.DataError, match=message):
        regress.fit(change(linear_data()), "y", **options)


def test_names_and_held_out_labels_stay_out_of_the_model():
    frame = linear_data(120, labels=3).assign(name=lambda f: [f"Person{i // 2}" for i in f.index])
    held_out = np.random.RandomState(42).permutation(120)[:2]
    frame.loc[held_out, "g"] = ["Secret", "L1."]
    result = regress.fit(frame, "y", out="m.json")
    assert "name" not in features(result)
    assert "Secret" in finding(result, "unseen_level").message
    assert not re.search(r"Person|Secret|L1\.", Path("m.json").read_text())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "x0", "categorical": "k"}, "not a feature"),
        ({"cluster": "k", "features": "x0", "categorical": "k"}, "not a feature"),
        ({"features": "g", "degree": 2}, "every feature here holds labels"),
        ({"no_intercept": True, "reference": "g=l1"}, "every label"),
        ({"sheet": "2"}, "does not apply"),
        ({"sep": ";"}, "does not apply"),
    ],
)
def test_an_option_with_nothing_to_act_on_is_refused(options, message):
    with pytest.raises(regress.UsageError, match=message):
        regress.fit(linear_data(labels=3).assign(k=lambda f: f.index % 5), "y", **options)
