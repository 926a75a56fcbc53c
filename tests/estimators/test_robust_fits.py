"""Huber and quantile fits, against R and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from r_reference import R
from support import estimates, linear_data

import regress_cli as regress
from regress_cli.estimators import memory, methods
from regress_cli.linalg import quantile as quantile_module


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


def test_only_a_quantile_fit_is_refused_beyond_memory(monkeypatch):
    monkeypatch.setattr(memory, "_machine_memory", lambda: 1000)
    with pytest.raises(regress.DataError, match="needs all its rows in memory"):
        regress.fit(linear_data(), "y", model="quantile")
    assert regress.fit(linear_data(), "y", model="huber").model.converged


def row_numbers(frame):
    return frame.index.to_numpy() + 1


HUBER = {
    "plain": (lambda f: f.sales, {}),
    "weighted": (lambda f: f.sales, {"weights": "print"}),
    "origin": (lambda f: f.sales, {"no_intercept": True, "drop": "region"}),
    "log": (lambda f: f.sales, {"log_target": True}),
    "outliers": (lambda f: f.sales + 500 * (row_numbers(f) % 10 == 0), {}),
    "tails": (lambda f: f.sales + np.tan(row_numbers(f)), {}),
}


def huber(sales, case):
    target, options = HUBER[case]
    return regress.fit(sales.assign(sales=target), "sales", model="huber", test_size=0, **options)


@pytest.mark.parametrize("case", HUBER)
def test_huber_and_its_errors_equal_rlm(sales, case):
    result, (truth, errors) = huber(sales, case), R[f"huber_{case}"].reshape(2, -1)
    assert result.model.converged
    # MASS rounds the MAD's constant to 0.6745.
    assert_allclose(estimates(result) / errors, truth / errors, rtol=0, atol=1e-4)
    # In its small-sample correction, one variance is over n - 1 where statsmodels' is over n.
    assert_allclose(result.coefficients.std_error, errors, 1e-4)


@pytest.mark.parametrize("case", HUBER)
def test_huber_and_its_errors_equal_statsmodels(sales, case):
    target, options = HUBER[case]
    y = np.log(target(sales)) if "log_target" in options else target(sales)
    x = sales.drop(columns=["sales", *(options[k] for k in ("weights", "drop") if k in options)])
    x = pd.get_dummies(x, drop_first=True, dtype=float)
    x = x if "no_intercept" in options else sm.add_constant(x)
    root = np.sqrt(sales[options["weights"]]) if "weights" in options else 1
    truth = sm.RLM(y * root, x.mul(root, axis=0)).fit(conv="coefs", tol=1e-13, maxiter=500)
    table = huber(sales, case).coefficients
    assert_allclose(table[["estimate", "std_error"]], np.c_[truth.params, truth.bse], 1e-6)


@pytest.mark.parametrize("percent", [30, 50, 80])
def test_weighted_quantiles_and_their_errors_equal_rq(sales, percent):
    options = {"quantile": percent / 100, "weights": "print", "drop": "region"}
    result = regress.fit(sales, "sales", model="quantile", test_size=0, **options)
    truth, errors = R[f"quantile_weighted_{percent}"].reshape(2, -1)
    assert_allclose(estimates(result), truth, 1e-5)
    assert_allclose(result.coefficients.std_error, errors, 1e-4)


@pytest.mark.parametrize(
    ("model", "solver"), [("huber", "solve_robust"), ("quantile", "solve_quantile")]
)
def test_a_search_fits_each_fold_once(model, solver, monkeypatch):
    module = methods if model == "huber" else quantile_module
    solve, fits = getattr(module, solver), []

    def counting(*arguments):
        solutions = solve(*arguments)
        fits.extend(solutions if isinstance(solutions, list) else [solutions])
        return solutions

    monkeypatch.setattr(module, solver, counting)
    regress.tune(linear_data(), "y", model=model, cv=4)
    assert len(fits) == 4 + 1


def test_huber_on_many_spilled_chunks_gives_the_one_chunk_answer(request):
    frame = linear_data(900, labels=4, gaps=0.1).round(3)
    frame.assign(y=frame.y + 50 * (frame.index % 20 == 0)).to_csv("f.csv", index=False)
    whole = regress.fit("f.csv", "y", model="huber")
    request.getfixturevalue("tiny_blocks")
    pieces = regress.fit("f.csv", "y", model="huber", memory="5KB")
    assert_allclose(
        pieces.coefficients.astype(float), whole.coefficients.astype(float), 1e-7, 1e-12
    )


def test_huber_says_why_a_mostly_zero_target_has_no_tests():
    frame = linear_data(150, 3)
    frame["y"] = 1.0 * (frame.y > frame.y.quantile(0.85))
    result = regress.fit(frame, "y", model="huber", test_size=0)
    assert "Most rows are fitted exactly" in " ".join(result.to_dict()["notes"])
    assert all(each["p_value"] is None for each in result.to_dict()["coefficients"])
    assert "Standard errors:" not in str(result)
