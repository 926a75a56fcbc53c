"""Analytic and conformal intervals."""

import numpy as np
import pytest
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
        regress.predict(regress.fit(frame, "y", features="x0,x1", **options), frame, interval=0.95)
        for options in ({}, {"cluster": "half"})
    )
    assert_allclose(
        clustered.prediction_high - clustered.prediction,
        plain.prediction_high - plain.prediction,
        0.1,
    )
