"""Lags and the naive forecast, against pandas' shift."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from agreement import assert_all_agree
from numpy.testing import assert_allclose
from sklearn.base import clone
from support import codes, estimates, finding

import regress_cli as regress


def series(times, shops="a", seed=0):
    """A random walk for each shop, in shuffled rows."""
    random = np.random.default_rng(seed)
    frame = pd.MultiIndex.from_product([list(shops), times], names=["shop", "t"]).to_frame(False)
    frame["x"] = random.normal(size=len(frame))
    walk = pd.Series(random.normal(size=len(frame))).groupby(frame.shop).cumsum()
    return frame.assign(y=200 + 3 * walk + frame.x).sample(frac=1, random_state=seed)


def shifted(frame, column, steps):
    wide = frame.pivot(index="t", columns="shop", values=column).shift(steps).unstack()
    return wide.reindex(pd.MultiIndex.from_frame(frame[["shop", "t"]])).to_numpy()


DAYS = pd.date_range("2023-01-01", periods=120)
TIMES = {
    "days": DAYS,
    "business days": pd.bdate_range("2023-01-02", periods=120),
    "month ends": pd.date_range("2010-01-31", periods=120, freq="ME"),
    "years as decimals": np.round(2000 + np.arange(120) / 12, 3),
}


@pytest.mark.parametrize("times", TIMES)
def test_lags_equal_pandas_in_a_panel_with_holes(times):
    frame = series(TIMES[times], "abc")[20:]
    formula = "y ~ lag(y, 1) + log(lag(y, 3)) + lag(x - lag(x, 1), 1)"
    result = regress.fit(frame, formula=formula, time="t", series="shop", test_size=0)
    lags = {f"{name}{k}": shifted(frame, name, k) for name in "xy" for k in (1, 2, 3)}
    truth = smf.ols("y ~ y1 + np.log(y3) + I(x1 - x2)", frame.assign(**lags)).fit()
    assert_allclose(estimates(result), truth.params, 1e-7)
    assert result.data.rows_used == truth.nobs
    ours = assert_all_agree(result, frame)
    assert_allclose(ours.prediction.dropna(), truth.fittedvalues, 1e-9)
    assert set(ours.prediction_status[ours.prediction.isna()]) == {"missing_input"}


@pytest.mark.parametrize("options", [{"missing": "mean"}, {"model": "ridge"}, {"memory": "1KB"}])
def test_spoiling_the_future_changes_no_prediction(options):
    frame, cut = series(DAYS, "ab"), DAYS[100]
    spoilt = frame.assign(y=frame.y.where(frame.t < cut, -1e6), x=frame.x.where(frame.t < cut, 9))
    options = {"formula": "y ~ lag(y, 1) + spline(lag(x, 2), 3)", "time": "t", **options}
    model, other = (regress.fit(each, series="shop", **options) for each in (frame, spoilt))
    assert model.coefficients.equals(other.coefficients)
    assert model.data.rows_dropped == 4
    clean, later = (regress.predict(model, each).prediction for each in (frame, spoilt))
    assert clean[frame.t <= cut].equals(later[frame.t <= cut])
    assert (clean != later)[frame.t > cut].all()


@pytest.mark.parametrize("times", ["days", "month ends", "years as decimals"])
def test_predict_steps_as_training_did(times):
    frame = series(TIMES[times]).sort_values("t")
    model = regress.fit(frame, formula="y ~ lag(y, 1)", time="t")
    ours = assert_all_agree(model, frame.iloc[[10, 11, 13, 14]])
    assert list(ours.prediction.notna()) == [False, True, False, True]


def test_lags_are_taken_before_where():
    frame = series(DAYS, "ab")
    options = {"formula": "y ~ lag(y, 1)", "time": "t", "series": "shop"}
    result = regress.fit(frame, where="x > 0", test_size=0, **options)
    truth = smf.ols("y ~ y1", frame.assign(y1=shifted(frame, "y", 1)).query("x > 0")).fit()
    assert_allclose(estimates(result), truth.params)
    assert regress.evaluate(result, frame).metrics.rows["train"] == truth.nobs


def test_test_data_takes_its_first_lags_from_training():
    frame, options = series(DAYS).sort_values("t"), {"formula": "y ~ lag(y, 2)", "time": "t"}
    apart = regress.fit(frame[:96], test_data=frame[96:], **options)
    together = regress.fit(frame, test_size=24 / 118 - 1e-9, **options)
    assert_allclose(apart.metrics.rmse, together.metrics.rmse)


def test_the_engines_agree_and_the_pipeline_refits():
    frame = series(DAYS, "ab")
    options = {"formula": "log(y) ~ lag(y, 1) + x", "time": "t", "series": "shop", "test_size": 0}
    options |= {"model": "ridge", "alphas": [0.1, 10]}
    quick, grid = (regress.tune(frame, search=each, **options) for each in ("auto", "grid"))
    assert_allclose(quick.candidates.score, grid.candidates.score)
    again = clone(quick.pipeline).fit(frame, frame.y)
    assert_allclose(again.predict(frame), assert_all_agree(quick, frame).prediction)


def test_what_a_lag_cannot_do_is_refused():
    frame, formula = series(DAYS, "ab"), "y ~ lag(y, 1)"
    with pytest.raises(regress.DataError, match="--series"):
        regress.fit(frame, formula=formula, time="t")
    with pytest.raises(regress.UsageError, match="--time"):
        regress.fit(frame, formula=formula)
    for steps in ("0", "-1", "1.5"):
        with pytest.raises(regress.UsageError, match="1 or more"):
            regress.fit(frame, formula=f"y ~ lag(y, {steps})", time="t")
    model = regress.fit(frame, formula=formula, time="t", series="shop")
    with pytest.raises(regress.UsageError, match="earlier"):
        regress.predict(model, set={"y": 1})
    assert "one step ahead" in repr(model)


@pytest.mark.parametrize(
    ("times", "season"),
    [
        (DAYS, 7),
        (TIMES["business days"], 5),
        (TIMES["month ends"], 12),
        (TIMES["years as decimals"], 12),
        (pd.date_range("2023", periods=400, freq="h"), 168),
        (pd.date_range("2020", periods=120, freq="W"), 52),
        (pd.date_range("2020", periods=40, freq="W"), 1),
        (pd.date_range("2000", periods=60, freq="QS"), 4),
        (pd.date_range("1950", periods=60, freq="YS"), 1),
        (np.arange(5, 90), 1),
    ],
)
def test_the_naive_forecast_is_a_season_earlier(times, season):
    frame = series(times, "ab")
    result = regress.fit(frame, "y", time="t", series="shop")
    errors = (frame.y - shifted(frame, "y", season))[frame.t.argsort().index]
    latest = frame.t.rank(method="min") > len(frame) - result.metrics.rows["test"]
    assert result.to_dict()["forecast"]["season"] == season
    assert_allclose(result.metrics.mae["naive"], errors[latest].abs().mean())
    assert_allclose(
        regress.evaluate(result, frame).metrics.mae["naive"], result.metrics.mae["naive"]
    )


def test_a_forecast_that_loses_to_the_naive_one_is_told_which_lag_helps():
    frame = series(pd.date_range("2023", periods=400))
    result = regress.fit(frame, "y", time="t", season=1)
    assert "above that of the naive forecast" in " ".join(repr(result).split())
    advice = finding(result, "no_better_than_naive").advice
    assert "--formula 'y ~ x + lag(y, 1)'" in advice
    better = regress.fit(frame, formula=advice.split("'")[1], time="t", season=1)
    assert better.metrics.rmse["test"] < result.metrics.rmse["test"] / 2


def test_repeated_times_have_no_naive_forecast_without_series():
    result = regress.fit(series(DAYS, "ab"), "y", time="t")
    assert "naive" not in result.metrics.index
    assert "--series" in repr(result)


def test_a_later_time_is_not_extrapolation():
    frame = series(pd.date_range("2023", periods=500)).sort_values("t")
    model = regress.fit(frame[100:300], formula="y ~ t + year(t)", time="t", model="ridge")
    statuses = regress.predict(model, frame.iloc[[0, -1]]).prediction_status
    assert list(statuses) == ["extrapolated", "ok"]
    assert "extrapolation" not in codes(regress.evaluate(model, frame[300:]))


def test_a_rule_may_have_lags():
    frame = series(DAYS, "ab")
    result = regress.evaluate(frame, target="y", equation="lag(y, 7)", time="t", series="shop")
    assert_allclose(result.metrics.mae["data"], (frame.y - shifted(frame, "y", 7)).abs().mean())


def test_test_data_from_before_the_training_rows_is_no_forecast():
    days = pd.date_range("2024-01-01", periods=90).strftime("%Y-%m-%d")
    frame = pd.DataFrame({"day": days, "x": np.sin(range(90)), "y": np.cos(range(90))})

    def notes(own, test):
        result = regress.fit(own, formula="y ~ x", time="day", test_data=test)
        return " ".join(result.to_dict().get("notes", ()))

    assert "after 30 test rows" in notes(frame[30:], frame[:30])
    assert "test rows" not in notes(frame[:60], frame[60:])
    hourly = regress.fit(frame, formula="y ~ x + hour(day)").findings
    assert 'hour(day) is always "0"' in " ".join(hourly.message)
