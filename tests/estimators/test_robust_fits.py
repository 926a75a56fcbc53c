"""Huber and quantile fits, against R and statsmodels."""

import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from r_reference import R
from support import estimates, linear_data

import regress_cli as regress
from regress_cli.estimators import task


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_robust_fits_in_any_units(sales, unit):
    frame = sales.assign(sales=sales.sales * unit)
    huber = regress.fit(frame, "sales", model="huber", test_size=0)
    assert_allclose(estimates(huber) / unit, R["huber"], 1e-4)
    quantile = regress.fit(
        frame, "sales", model="quantile", quantile=0.8, test_size=0, drop="region"
    )
    assert_allclose(estimates(quantile) / unit, R["quantile"], 1e-5, 1e-6)
    assert_allclose(quantile.coefficients.std_error / unit, R["quantile_se"], 1e-4)


@pytest.mark.parametrize("rows", [400, 12_000], ids=["all rows", "pooled rows"])
def test_robust_fits_and_their_errors_equal_statsmodels(rows):
    frame = linear_data(rows, 2)
    x = sm.add_constant(frame.drop(columns="y"))
    truths = {
        "huber": sm.RLM(frame.y, x).fit(conv="coefs", tol=1e-12),
        "quantile": sm.QuantReg(frame.y, x).fit(0.3, p_tol=1e-11, max_iter=20_000),
    }
    for model, truth in truths.items():
        level = {"quantile": 0.3} if model == "quantile" else {}
        result = regress.fit(frame, "y", model=model, test_size=0, **level)
        assert_allclose(estimates(result), truth.params, 1e-5)
        assert_allclose(result.coefficients.std_error, truth.bse, 0.25 if level else 1e-6)


def test_a_robust_fit_is_refused_beyond_memory(monkeypatch):
    monkeypatch.setattr(task, "_machine_memory", lambda: 1000)
    with pytest.raises(regress.DataError, match="needs all its rows in memory"):
        regress.fit(linear_data(), "y", model="huber")
