"""Variance inflation and redundant terms."""

import numpy as np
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
