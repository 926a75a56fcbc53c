"""Spellings of one label are one label."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import codes, estimates, exported

import regress_cli as regress

SPELLINGS = {
    "North": ["North"] * 5 + ["north", "NORTH ", "Ｎｏｒｔｈ"],
    "New York": ["New York"] * 4 + ["new  york", "NewYork"],
    "Étang": ["Étang"] * 3 + ["étang", "Étang."],
}


def table(labels, rows=95):
    random = np.random.default_rng(0)
    return pd.DataFrame({"g": np.resize(labels, rows), "y": random.normal(size=rows)})


MIXED = table([each for spellings in SPELLINGS.values() for each in spellings])
TIDY = table([label for label, spellings in SPELLINGS.items() for _ in spellings])


@pytest.mark.parametrize("model", ["ols", "ridge"])
def test_spellings_give_the_tidy_tables_model(model):
    mixed, tidy = (regress.fit(each, "y", model=model) for each in (MIXED, TIDY))
    assert list(mixed.coefficients.index) == list(tidy.coefficients.index)
    assert_allclose(estimates(mixed), estimates(tidy))
    assert "similar_labels" in codes(mixed, "note")


def test_predict_the_pipeline_and_sql_know_the_spellings():
    model = regress.fit(MIXED, "y", test_size=0)
    model.save("m.joblib")
    new = pd.concat([MIXED[:19], pd.DataFrame({"g": ["nORTH", "NEW YORK"]})])
    means = TIDY.groupby("g").y.mean()[[*TIDY.g[:19], "North", "New York"]]
    assert_allclose(regress.predict(model, new).prediction, means)
    assert_allclose(model.pipeline.predict(new), means)
    with closing(sqlite3.connect(":memory:")) as lite:
        new[["g"]].to_sql("data", lite, index=False)
        assert_allclose(pd.read_sql(exported("m.joblib", "sql"), lite).prediction, means)


@pytest.mark.parametrize("labels", [["Aa", "AA", "aa"], ["a1B", "A1b", "a1b"]])
def test_codes_stay_apart_with_a_warning(labels):
    result = regress.fit(table(labels), "y")
    assert len(result.coefficients) == 3
    assert "similar_labels" in codes(result, "warning")


def test_exact_labels_and_ids_are_never_merged():
    frame = table(["abc", "ABC", "Abc", "xyz", "XYZ"]).assign(x=np.sin(range(95)))
    assert len(regress.fit(frame, "y", features="g", exact_labels="g").coefficients) == 5
    numbered = frame.assign(g=pd.factorize(frame.g)[0])
    errors = (regress.fit(each, "y", cluster="g").coefficients for each in (frame, numbered))
    assert_allclose(*(each.std_error for each in errors))


@pytest.mark.parametrize("trained", [("yes", "no"), ("TRUE", "FALSE"), ("1", "0"), ("Y", "N")])
def test_yes_true_and_1_answer_for_each_other(trained):
    frame = table(trained)
    new = pd.DataFrame({"g": ["Yes", "no", "true", "False", "1", "0"]})
    predicted = regress.predict(regress.fit(frame, "y", test_size=0), new)
    assert set(predicted.prediction_status) == {"ok"}
    assert_allclose(predicted.prediction, frame.groupby("g").y.mean()[[*trained] * 3])
