"""Tables on which a GAM could go wrong without a word."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import exported, invoke

import regress_cli as regress
from regress_cli.gam import sample


def claims():
    """About one row in sixty has a claim, and some of those have almost no exposure."""
    random, rows = np.random.default_rng(0), 20_000
    age, years = random.integers(18, 80, rows), random.exponential(1, rows) + 0.002
    rate = 0.008 + 0.05 * np.exp(-(age - 18) / 10)
    frame = pd.DataFrame({"age": age, "years": years, "y": random.poisson(rate * years)})
    frame.loc[frame.years.nsmallest(6).index, "y"] = 1
    return frame, rate


@pytest.mark.parametrize("sampled", [25_000, 6000])
def test_rare_claims_on_tiny_exposures_give_the_true_rates(sampled, monkeypatch):
    monkeypatch.setattr(sample, "_ROWS", sampled)
    frame, rate = claims()
    result = regress.fit(frame, "y", model="gam", family="poisson", exposure="years", test_size=0)
    found = regress.predict(result, frame.assign(years=1)).prediction
    assert abs(np.log(found / rate)).max() < 0.7
    assert (found * frame.years).sum() == pytest.approx(frame.y.sum(), rel=0.01)


@pytest.mark.parametrize(
    "options", [{"family": "poisson", "exposure": "years"}, {"family": "binomial"}]
)
def test_a_familys_gam_is_diagnosed(options):
    frame = claims()[0].eval("y = 1 * (y > 0)")
    result = regress.fit(frame, "y", model="gam", **options)
    assert result.shapes.kind["age"] != "dropped"
    assert "nonlinearity" in regress.diagnose(result, frame).to_dict()["checked"]


def test_a_handful_of_claims_is_not_memorised():
    random = np.random.default_rng(3)
    frame = pd.DataFrame(random.integers(0, 60, (2000, 5)), columns=list("abcde"))
    frame["y"] = 1 * (frame.index < 8)
    result = regress.fit(frame, "y", model="gam", family="poisson", test_size=0)
    assert regress.predict(result, frame).prediction.max() < 5 * frame.y.mean()


def test_the_scale_of_the_weights_does_not_matter():
    frame = claims()[0].eval("y = 1 * (y > 0)")
    options = {"model": "gam", "family": "binomial", "weights": "w"}
    fits = (regress.fit(frame.assign(w=weight), "y", **options) for weight in (1, 1e-5))
    assert_allclose(*(regress.predict(each, frame).prediction for each in fits), 0.01)


def lines(rows=800):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.uniform(1, 10, (rows, 2)), columns=["a", "b"])
    frame["g"] = random.choice(["p", "q"], rows)
    return frame.assign(y=10 + 2 * frame.a + random.normal(size=rows))


def test_a_gap_is_measured_from_the_other_rows_and_ols_is_scored_on_the_same_rows():
    frame = lines()
    frame.loc[::4, "b"] = np.nan
    frame.loc[::4, "y"] += 10
    result = regress.fit(frame, "y", model="gam")
    assert float(result.shapes.words["b"].split("a gap, ")[1]) == pytest.approx(10, abs=0.3)
    plain = regress.fit(frame, "y", missing="mean").metrics
    assert result.metrics.rmse["linear"] == pytest.approx(plain.rmse["test"])


def test_one_absurd_target_is_named_and_not_learned():
    frame = lines()
    spoilt = frame.assign(y=frame.y.mask(frame.index == 7, 1e6))
    result = regress.fit(spoilt, "y", model="gam", test_size=0)
    assert "1000000" in result.findings.message.iloc[0]
    assert abs(regress.predict(result, frame).prediction - frame.y).max() < 10


def test_a_formulas_pair_leaves_each_feature_its_average_effect():
    frame = lines()
    frame["y"] += 3 * frame.a * (frame.g == "q")
    shapes = regress.fit(frame, formula="y ~ a*g", model="gam", test_size=0).shapes
    assert np.ptp(shapes.effects["g"]) == pytest.approx(3 * frame.a.mean(), rel=0.03)


def test_each_groups_shapes_are_shown():
    frame = lines()
    frame["y"] += (frame.b - 5) ** 2 * (frame.g == "q")
    frame.to_csv("f.csv", index=False)
    assert "falls to a low" in invoke("fit", "f.csv", "-t", "y", "-m", "gam", "--by", "g").output
    assert "falls to a low" in invoke("show", "model.joblib").output


def stores():
    days = pd.date_range("2020-01-01", periods=100, freq="7D")
    frame = pd.MultiIndex.from_product([days, range(1, 6)], names=["day", "store"]).to_frame(False)
    noise = np.random.default_rng(2).normal(size=len(frame))
    return frame.assign(y=20 * (frame.store % 2) + frame.index / 50 + noise)


def test_numbered_series_are_labels():
    result = regress.fit(stores(), "y", model="gam", time="day", series="store")
    assert result.shapes.kind["store"] == "labels"
    assert result.metrics.rmse["test"] < 1.3


def test_sqlite_gives_null_for_a_date_that_is_not_iso():
    frame = stores()
    regress.fit(
        frame.assign(day=frame.day.mask(frame.index == 9)), "y", model="gam", out="m.joblib"
    )
    data = pd.DataFrame({"day": ["2020-05-02", "02-05-2020", "20200502T000000", "NA"], "store": 1})
    with closing(sqlite3.connect(":memory:")) as lite:
        data.to_sql("data", lite, index=False)
        rows = pd.read_sql(exported("m.joblib", "sql"), lite)
    assert rows.prediction.notna().tolist() == [True, False, False, True]


def test_row_names_are_no_feature_once_some_rows_are_left_out():
    frame = lines().assign(rownames=range(1, 801))
    assert "rownames" not in regress.fit(frame, "y", where="b > 2").coefficients.index
