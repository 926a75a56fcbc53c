"""Variance inflation and redundant terms."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.stats.outliers_influence import variance_inflation_factor
from support import codes, estimates, finding, linear_data

import regress_cli as regress


def test_vif_equals_statsmodels_and_ignores_requested_powers():
    frame = linear_data()
    x = frame.drop(columns="y").assign(one=1.0).to_numpy()
    for degree in (1, 3):
        result = regress.fit(frame, "y", test_size=0, degree=degree)
        assert_allclose(result.vif.vif, [variance_inflation_factor(x, i) for i in range(4)])


@pytest.mark.parametrize("rows", [40, 30_000])
@pytest.mark.parametrize(
    ("column", "relation"),
    [
        (lambda f: f.x0 + f.x1, "z = x0 + x1"),
        (lambda f: 1.8 * f.x0 + 32, "z = 1.8*x0 + 32"),
        (lambda f: 0 * f.x0 + 7, "z = 7"),
    ],
)
def test_exact_collinearity_is_named_and_changes_nothing_else(column, relation, rows):
    frame = linear_data(rows, 2)
    result = regress.fit(frame.assign(z=column), "y", features="x0,x1,z")
    assert finding(result, "aliased_term").message.endswith(f": {relation}.")
    assert_allclose(estimates(result), [*estimates(regress.fit(frame, "y")), np.nan], 1e-9)


def test_a_duration_between_two_timestamps_is_redundant():
    frame = linear_data(60, 2)
    frame = frame.assign(start=1.7e9 + 1000 * frame.x0, duration=frame.x1.abs())
    frame["end"] = frame.start + frame.duration
    assert "aliased_term" in codes(regress.fit(frame, "y", features="start,end,duration"))


def correlated_pair(vif):
    """Two features whose VIF is exactly this, and a third that is unrelated to both."""
    random = np.random.default_rng(0)
    noise = random.normal(size=(200, 3))
    a, other, c = np.linalg.qr(noise - noise.mean(axis=0))[0].T * 10
    b = np.sqrt(vif - 1) * a + other
    return pd.DataFrame({"a": a, "b": b, "c": c, "y": a + b + c + random.normal(size=200)})


@pytest.mark.parametrize(
    ("vif", "threshold", "reported"),
    [(4.9, None, False), (5.1, None, True), (3, 2.9, True), (3, 3.1, False), (20, 21, False)],
)
def test_the_vif_threshold_decides_what_is_reported(vif, threshold, reported):
    options = {"vif_threshold": threshold} if threshold else {}
    result = regress.diagnose(correlated_pair(vif), target="y", **options)
    assert_allclose(result.vif.vif, [vif, vif, 1])
    named = result.findings["columns"][result.findings.code == "collinearity"]
    assert [set(each) for each in named] == [{"a", "b"}] * reported


def test_the_vif_threshold_applies_to_a_saved_model():
    frame = correlated_pair(3)
    model = regress.fit(frame, "y", test_size=0)
    assert "collinearity" not in codes(regress.diagnose(model, frame))
    assert "collinearity" in codes(regress.diagnose(model, frame, vif_threshold=2))


def test_a_vif_threshold_below_one_is_refused():
    with pytest.raises(regress.UsageError, match="--vif-threshold takes a number of 1 or more"):
        regress.diagnose(correlated_pair(3), target="y", vif_threshold=0.5)


@pytest.mark.parametrize("labels", [0, 3])
@pytest.mark.parametrize("centred", [True, False])
def test_the_condition_number_is_that_of_the_scaled_features(centred, labels):
    frame = linear_data(labels=labels)
    x = pd.get_dummies(frame.drop(columns="y"), drop_first=True, dtype=float).to_numpy()
    x = x - centred * x.mean(axis=0)
    result = regress.diagnose(frame, target="y", uncentered_vif=not centred)
    truth = np.linalg.cond(x / np.linalg.norm(x, axis=0))
    assert_allclose(result.to_dict()["condition_number"], truth, 1e-9)
