"""The families' solver, against statsmodels, scikit-learn and the conditions for an optimum."""

from functools import reduce
from operator import add

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from sklearn.linear_model import GammaRegressor, LogisticRegression, PoissonRegressor
from sklearn.metrics import roc_auc_score
from support import STATSMODELS, drawn_target

from regress_cli.linalg.binned import Binned
from regress_cli.linalg.families import FAMILIES, Null
from regress_cli.linalg.glm import Objective, iterations, measure
from regress_cli.linalg.reweighting import reweight
from regress_cli.linalg.summary import summarise

NAMES = ["poisson", "gamma", "binomial"]


def fit(name, x, y, weights=None, offset=None, l1=(0,), l2=(0,), intercept=True):
    """In three chunks. Returns the solutions and the number of passes."""
    prior = np.ones(len(y)) if weights is None else weights
    summary, passes = summarise(np.column_stack([x, y]), prior), []
    goal = Objective(
        FAMILIES[name],
        summary,
        intercept,
        np.arange(x.shape[1]),
        summary.sd[:-1],
        np.array(l1, float),
        np.array(l2, float),
        Null.of(name, y, prior, offset).rate,
    )

    def make_pass(moving):
        passes.append(moving)
        parts = (
            (x[rows], y[rows], prior[rows], None if offset is None else offset[rows])
            for rows in np.array_split(np.arange(len(y)), 3)
        )
        return {0: reduce(add, (measure(goal.family, moving[0], *part) for part in parts))}

    return reweight([iterations(goal)], make_pass)[0], len(passes)


def problem(name, seed, rows=None, terms=None):
    random = np.random.default_rng(seed)
    rows, terms = rows or random.choice([120, 2000]), terms or random.integers(1, 7)
    x = random.normal(size=(rows, terms)) + random.normal(size=(rows, 1))
    x[:, 0] = random.lognormal(size=rows) / 4 if seed % 2 else x[:, 0]
    linear = (
        random.uniform(-1, 1 if name == "binomial" else 4)
        + x @ random.normal(0, 0.5, terms) / terms**0.5
    )
    return x, drawn_target(name, linear, random), random


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("seed", range(12))
def test_a_fit_equals_statsmodels_in_any_units(name, seed):
    x, y, random = problem(name, seed)
    weights = random.uniform(0.2, 3, len(y)) if seed % 3 else None
    offset = random.normal(0, 0.3, len(y)) if seed % 4 == 0 and name != "binomial" else None
    truth = sm.GLM(y, sm.add_constant(x), STATSMODELS[name], offset, var_weights=weights)
    truth = truth.fit(tol=1e-12, tol_criterion="params", maxiter=1000)
    units, origins = 10.0 ** random.integers(-9, 9, x.shape[1]), random.choice([0, 1e4], x.shape[1])
    (ours,), passes = fit(name, (x + origins) * units, y, weights, offset)
    assert ours.converged
    assert ours.runaway is None
    assert passes <= (25 if seed % 2 else 10)
    assert_allclose(ours.slopes * units, truth.params[1:], 1e-7, 1e-8)


@pytest.mark.parametrize("name", NAMES)
def test_a_ridge_path_equals_scikit_learn(name):
    x, y, _ = problem(name, 1, 500, 5)
    alphas, scaled = np.logspace(1, -4, 12), (x - x.mean(0)) / x.std(0)
    for alpha, ours in zip(alphas, fit(name, x, y, l1=0 * alphas, l2=alphas)[0], strict=True):
        tight = {"solver": "newton-cholesky", "tol": 1e-12}
        theirs = {"poisson": PoissonRegressor, "gamma": GammaRegressor}.get(name)
        theirs = (
            theirs(alpha=alpha, **tight)
            if theirs
            else LogisticRegression(C=1 / alpha / 500, **tight)
        )
        assert_allclose(ours.slopes * x.std(0), theirs.fit(scaled, y).coef_.ravel(), 1e-6, 1e-8)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("rows", "terms"), [(1000, 8), (60, 90)])
@pytest.mark.parametrize("share", [1, 0.5])
def test_a_lasso_path_meets_the_conditions_for_an_optimum(name, rows, terms, share):
    x, y, _ = problem(name, 3, rows, terms)
    x[:, 1] = x[:, 2]
    alphas, scaled = np.logspace(1, -2, 20), (x - x.mean(0)) / x.std(0)
    path, _ = fit(name, x, y, l1=share * alphas, l2=(1 - share) * alphas)
    for alpha, ours in zip(alphas, path, strict=True):
        slopes, model = (
            ours.slopes * x.std(0),
            sm.GLM(y, sm.add_constant(scaled), STATSMODELS[name]),
        )
        level, *pulls = model.score(np.append(ours.level, slopes), scale=1) / rows
        pulls -= (1 - share) * alpha * slopes
        assert ours.converged
        assert abs(level) < 1e-7
        assert (abs(pulls) <= share * alpha + 1e-7).all()
        assert_allclose(pulls[slopes != 0], share * alpha * np.sign(slopes[slopes != 0]), atol=1e-7)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("far", [1e3, -1e6, 1e6, 1e8, -1e8])
def test_an_extreme_row_overflows_nothing(name, far):
    x, y, _ = problem(name, 2, 300, 2)
    x[0, 0], y[1] = far, y[1] if name == "binomial" else 1e9
    with np.errstate(all="raise", under="ignore"):
        (ours,), _ = fit(name, x, y)
    _, score, curvature = FAMILIES[name].terms(y, ours.predict(x))
    assert ours.converged
    assert (abs(score @ x) <= 1e-5 * (abs(score) + curvature) @ abs(x)).all()


def test_slopes_that_run_off_are_told_from_those_that_settle():
    x, y, _ = problem("poisson", 0, 400, 2)
    flagged = np.column_stack([x, np.arange(400) < 7])
    (ours,), _ = fit("poisson", flagged, y * (1 - flagged[:, 2]))
    assert_allclose(ours.runaway, [0, 0, -1], atol=1e-4)
    assert_allclose(ours.slopes[:2], fit("poisson", x[7:], y[7:])[0][0].slopes, 1e-7)
    assert fit("binomial", x, 1.0 * (x[:, 0] > 0.1))[0][0].runaway[0] > 0


@pytest.mark.parametrize("name", NAMES)
def test_the_null_deviance_merges(name):
    _, y, random = problem(name, 5, 90)
    weights, offset = random.uniform(1, 2, 90), random.normal(size=90) * (name != "binomial")
    parts = (
        Null.of(name, y[r], weights[r], offset[r]) for r in np.split(np.arange(90), [1, 3, 40])
    )
    truth = sm.GLM(y, np.ones(90), STATSMODELS[name], offset, var_weights=weights).fit(tol=1e-13)
    assert_allclose(reduce(add, parts).deviance, truth.deviance)


@pytest.mark.parametrize(("is_exact", "tolerance"), [(True, 1e-12), (False, 1e-5)])
def test_the_binned_auc_equals_scikit_learn(is_exact, tolerance):
    random = np.random.default_rng(0)
    keys, weights = random.normal(size=60_000).round(4), random.uniform(1, 2, 60_000)
    y = drawn_target("binomial", keys, random)
    parts = (
        Binned.of(keys[r], y[r], y[r], weights[r], is_exact) for r in np.split(np.arange(60_000), 3)
    )
    assert_allclose(
        reduce(add, parts).auc, roc_auc_score(y, keys, sample_weight=weights), tolerance
    )
