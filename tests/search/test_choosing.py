"""The grid of candidates, and which of them wins."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import ALPHAS, codes, estimates, finding, linear_data

import regress_cli as regress
from regress_cli.linalg import lasso_path


@pytest.mark.parametrize("model", ["ridge", "lasso"])
def test_the_default_grid_suits_any_units(model):
    frame = linear_data(60, 20)
    scores = [
        regress.tune(frame * unit, "y", model=model).metrics.r2["test"] for unit in (1e-8, 1, 1e8)
    ]
    assert_allclose(scores, scores[0], 1e-6)


def test_the_grid_widens_and_names_its_true_ends():
    exact = regress.tune(linear_data(noise=0), "y", model="lasso")
    assert "no penalty is needed" in finding(exact, "alpha_at_edge").message
    assert exact.model.alpha < 1e-6
    noise = linear_data().assign(y=np.random.default_rng(1).normal(size=120))
    assert "no signal" in finding(regress.tune(noise, "y", model="lasso"), "alpha_at_edge").message


def test_one_standard_error_picks_the_largest_alpha_within_it():
    result = regress.tune(linear_data(80, 10), "y", model="lasso", rule="1se")
    table = result.candidates
    best = table.loc[table.score.idxmin()]
    assert (
        result.model.alpha
        == table.alpha[table.score <= best.score + best.score_sd / 2].max()
        > best.alpha
    )


def test_ties_go_to_the_lower_degree_and_sweeps_are_marked():
    x = np.linspace(-3, 3, 40)
    frame = pd.DataFrame({"x": x, "y": x**2})
    assert regress.tune(frame, "y", model="ols", degree=[4, 3, 2]).model.degree == 2
    frame["y"] += np.random.default_rng(0).normal(size=40)
    degrees = regress.tune(frame, "y", model="ols", degree=[1, 2, 18]).to_dict()["search"][
        "degrees"
    ]
    assert [each["verdict"] for each in degrees] == ["underfit", "best", "overfit"]


def test_ols_is_left_out_of_wide_data_with_a_note():
    result = regress.tune(linear_data(30, 40), "y", model="ols,ridge")
    assert set(result.candidates.model) == {"ridge"}
    assert "OLS" in result.to_dict()["notes"][0]


def test_robust_models_win_on_outliers():
    frame = linear_data(200)
    frame.loc[::10, "y"] += 60
    assert regress.tune(frame, "y", model="ols,huber,quantile", metric="mae").model.kind != "ols"


def test_non_convergence_is_one_finding(monkeypatch):
    monkeypatch.setattr(lasso_path, "_ROUNDS", 1)
    result = regress.tune(linear_data(), "y", model="lasso", alphas=ALPHAS)
    assert "not_converged" in codes(result, "warning")
    assert not result.model.converged


def test_fit_without_alpha_is_the_same_search():
    frame = linear_data()
    assert_allclose(*(estimates(f(frame, "y", model="lasso")) for f in (regress.fit, regress.tune)))
