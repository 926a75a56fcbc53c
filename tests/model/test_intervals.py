"""Analytic and conformal intervals."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from r_reference import INTERVAL, NEW, R, fit
from support import linear_data

import regress_cli as regress


@pytest.mark.parametrize("kind", ["prediction", "mean"])
def test_intervals(kind):
    row = regress.predict(fit(), set=NEW, interval=0.9, interval_kind=kind)
    assert_allclose(row[INTERVAL].iloc[0], R[kind])


@pytest.mark.parametrize(
    "options", [{"model": "lasso"}, {"model": "huber"}, {"model": "ridge", "log_target": True}]
)
def test_conformal_intervals_cover_skewed_errors(options):
    frame = linear_data(12_000, noise=0)
    frame["y"] += np.random.default_rng(0).exponential(2, len(frame))
    result = regress.fit(frame, "y", test_size=0.6, confidence=0.9, **options)
    rows = regress.predict(result, frame, interval=0.9)
    assert 0.885 < result.metrics.coverage["test"] < 0.915
    assert 0.885 < frame.y.between(rows.prediction_low, rows.prediction_high).mean() < 0.915


def test_intervals_that_cannot_be_had_are_refused():
    frame = linear_data(15, 2)
    result = regress.fit(frame, "y", model="ridge", alpha=1)
    with pytest.raises(regress.DataError, match="too few training rows"):
        regress.predict(result, frame, interval=0.95)
    with pytest.raises(regress.UsageError, match="OLS"):
        regress.predict(result, frame, interval=0.5, interval_kind="mean")


def test_clustering_does_not_widen_a_new_rows_own_error():
    frame = linear_data().assign(half=lambda f: f.index % 2)
    plain, clustered = (
        regress.predict(
            regress.fit(frame, "y", features="x0,x1", test_size=0, **options), frame, interval=0.95
        )
        for options in ({}, {"cluster": "half"})
    )
    assert_allclose(
        clustered.prediction_high - clustered.prediction,
        plain.prediction_high - plain.prediction,
        0.1,
    )


def prices(rows, seed, shape):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": random.uniform(0, 2, rows), "b": random.exponential(0.5, rows)})
    mean, noise = 1 + 4 * frame.a + 4 * frame.b, random.normal(size=rows)
    targets = {
        "funnel": mean * np.exp(0.5 * noise),
        "bent": np.exp(mean.clip(upper=15) / 4 + 0.3 * noise),
        "both ends": 20 + mean + noise * (0.2 + abs(mean - 7)) / 2,
        "costs": random.gamma(0.6, mean**2),
    }
    return frame.assign(y=targets[shape])


def covered(model, frame, **options):
    rows = regress.predict(model, frame, interval=0.9, **options)
    return rows.assign(inside=frame.y.between(rows.prediction_low, rows.prediction_high))


@pytest.mark.parametrize("shape", ["funnel", "bent", "both ends", "costs"])
@pytest.mark.parametrize("model", ["ols", "ridge", "huber"])
@pytest.mark.parametrize("size", [1500, 6000])
def test_each_fifth_of_the_predictions_is_covered(shape, model, size):
    for seed in range(3):
        fitted = regress.fit(prices(size, seed, shape), "y", model=model, test_size=0)
        rows = covered(fitted, prices(20_000, 99, shape))
        fifths = rows.inside.groupby(pd.qcut(rows.prediction, 5, labels=False)).mean()
        assert fifths.between(0.83, 0.97).all(), fifths
        assert rows.prediction_low.min() >= 0


@pytest.mark.parametrize(
    ("frame", "kind"),
    [
        (linear_data(3000), "prediction"),
        (prices(499, 0, "both ends"), "prediction"),
        (prices(3000, 0, "funnel"), "classical"),
    ],
    ids=["steady", "few rows", "asked for"],
)
def test_ols_keeps_the_classical_interval(frame, kind):
    truth = sm.OLS(frame.y, sm.add_constant(frame.drop(columns="y"))).fit().get_prediction()
    rows = covered(regress.fit(frame, "y", test_size=0), frame, interval_kind=kind)
    assert_allclose(rows[INTERVAL[1:]], truth.conf_int(obs=True, alpha=0.1), atol=1e-9)


@pytest.mark.parametrize(
    "options", [{"missing": "mean"}, {"model": "ridge"}, {"missing": "median", "model": "huber"}]
)
@pytest.mark.parametrize("column", ["x0", "x2"], ids=["as in training", "never before"])
def test_imputed_rows_get_their_own_width(options, column):
    training, new = linear_data(3000, noise=0.3), linear_data(5000, seed=1, noise=0.3)
    training.loc[::7, "x0"] = np.nan
    model = regress.fit(training, "y", **options)
    assert 0.86 < covered(model, new.assign(**{column: np.nan})).inside.mean() < 0.95
    assert 0.87 < covered(model, new).inside.mean() < 0.97


def test_an_unseen_label_may_be_any_label():
    def shops(seed):
        random = np.random.default_rng(seed)
        shop = random.integers(0, 80, 2000)
        frame = linear_data(2000, seed=seed).assign(g=[f"{seed}:{each}" for each in shop])
        return frame.assign(y=frame.y + 3 * random.normal(size=80)[shop])

    assert 0.83 < covered(regress.fit(shops(0), "y"), shops(1)).inside.mean() < 0.97


def test_a_negative_prediction_of_a_positive_target_is_extrapolated():
    frame = pd.DataFrame({"a": [0, 9, 5, 9] * 6, "b": [9, 0, 5, 9] * 6})
    model = regress.fit(frame.assign(y=frame.a + frame.b - 8 + frame.index % 3), "y", test_size=0)
    row = regress.predict(model, set={"a": 1, "b": 1}, interval=0.9).iloc[0]
    assert (row.prediction < 0, row.prediction_low, row.prediction_status) == (
        True,
        0,
        "extrapolated",
    )


def test_a_prediction_below_the_floor_keeps_its_width():
    frame = linear_data(100, 1)
    model = regress.fit(frame, "y")
    far = {"set": {"x0": -100}, "interval": 0.9}
    middle, _, upper = regress.predict(model, **far, interval_kind="classical")[INTERVAL].iloc[0]
    assert_allclose(regress.predict(model, **far)[INTERVAL].iloc[0], [middle, 0, upper - middle])
