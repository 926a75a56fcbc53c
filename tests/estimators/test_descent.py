"""Gradient descent, full batch and streamed."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from support import codes, estimates, linear_data

import regress_cli as regress
from regress_cli.spec import limits


@pytest.mark.parametrize("solver", ["gd", "sgd"])
@pytest.mark.parametrize("model", ["ols", "ridge", "lasso", "elasticnet"])
def test_descent_reaches_the_exact_fit_on_sorted_data_with_outliers(model, solver, tiny_blocks):
    frame = linear_data(1500, 4).sort_values("y").round(3)
    frame.iloc[700, 0] = 300
    frame.to_csv("f.csv", index=False)
    options = {"model": model, "alpha": None if model == "ols" else 0.1}
    exact, result = (
        regress.fit("f.csv", "y", solver=each, **options) for each in ("exact", solver)
    )
    assert result.model.converged
    assert result.model.distance_from_exact < 1e-3
    assert_allclose(
        result.coefficients.standardized[1:], exact.coefficients.standardized[1:], atol=1e-3
    )


def test_gd_takes_the_textbook_steps():
    frame = linear_data()
    x, y = sm.add_constant(frame.drop(columns="y")).to_numpy()[:, 1:], frame.y - frame.y.mean()
    x, slopes = (x - x.mean(axis=0)) / x.std(axis=0), np.zeros(4)
    for _ in range(3):
        slopes -= 0.1 * x.T @ (x @ slopes - y) / len(y)
    result = regress.fit(frame, "y", solver="gd", learning_rate=0.1, epochs=3, test_size=0)
    assert_allclose(result.coefficients.standardized[1:], slopes)
    assert_allclose(result.to_dict()["descent"][-1]["loss"], np.mean((x @ slopes - y) ** 2) / 2)
    assert "not_converged" in codes(result, "warning")


@pytest.mark.parametrize("solver", ["gd", "sgd"])
def test_divergence_names_the_learning_rate(solver):
    with pytest.raises(regress.DataError, match="--learning-rate"):
        regress.fit(linear_data(2000), "y", solver=solver, learning_rate=50)


def test_sgd_fits_what_is_too_wide_for_the_exact_solver(monkeypatch):
    frame, options = linear_data(200, 30), {"model": "ridge", "alpha": 20}
    exact = regress.fit(frame, "y", **options)
    monkeypatch.setattr(limits, "SUMMARY_CELLS", 100)
    result = regress.fit(frame, "y", solver="sgd", **options)
    assert_allclose(result.metrics.rmse["test"], exact.metrics.rmse["test"], 1e-3)
    assert result.vif.empty
    assert result.model.distance_from_exact is None
    assert regress.diagnose(result, frame).checks.statistic.notna().all()


def test_descent_leaves_a_redundant_term_out_as_the_exact_fit_does():
    frame = linear_data(features=2).assign(z=lambda f: f.x0 + f.x1)
    result = regress.fit(frame, "y", solver="gd")
    assert_allclose(estimates(result), estimates(regress.fit(frame, "y")), 1e-5)
    assert "aliased_term" in codes(result)
