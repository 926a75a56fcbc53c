"""Log targets, robust fits, descent and conformal intervals."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from support import codes, estimates, linear_data

import regress_cli as regress
from regress_cli.estimators import task
from regress_cli.spec import limits


def test_a_log_target_predicts_duans_mean_and_scores_in_its_own_units():
    frame = linear_data().assign(y=lambda f: np.exp(f.y / 4))
    truth = sm.OLS(np.log(frame.y), sm.add_constant(frame.drop(columns="y"))).fit()
    expected = np.exp(truth.fittedvalues) * np.exp(truth.resid).mean()
    result = regress.fit(frame, "y", log_target=True, test_size=0)
    rows = regress.predict(result, frame, interval=0.9)
    assert_allclose(rows.prediction, expected)
    assert_allclose(
        rows[["prediction_low", "prediction_high"]],
        np.exp(truth.get_prediction().conf_int(True, 0.1)),
    )
    assert_allclose(result.metrics.mae["train"], abs(frame.y - expected).mean())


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


def test_descent_leaves_a_redundant_term_out_as_the_exact_fit_does():
    frame = linear_data(features=2).assign(z=lambda f: f.x0 + f.x1)
    result = regress.fit(frame, "y", solver="gd")
    assert_allclose(estimates(result), estimates(regress.fit(frame, "y")), 1e-5)
    assert "aliased_term" in codes(result)
