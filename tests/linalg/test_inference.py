"""Test statistics and p-values, against statsmodels and SciPy."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.sandwich_covariance import S_hac_simple

from regress_cli.linalg import inference

RANDOM = np.random.default_rng(0)
X = sm.add_constant(RANDOM.normal(size=(50, 3)))
Y = X @ [1, 0.5, 0, -0.3] + RANDOM.normal(size=50)
WEIGHTS = RANDOM.uniform(0.5, 2, 50)


@pytest.mark.parametrize("terms", [[2], [1, 3], [1, 2, 3]])
@pytest.mark.parametrize("errors", ["nonrobust", "HC3"])
def test_wald_f_equals_statsmodels_in_any_units(errors, terms):
    fit = sm.OLS(Y, X).fit(cov_type=errors)
    truth, root = fit.f_test(np.eye(4)[terms]), np.linalg.cholesky(fit.cov_params())
    for units in (np.ones(4), np.array([1, 1e-14, 1, 1e14])):
        f = inference.wald_f((fit.params * units)[terms], (root * units[:, None])[terms])
        assert_allclose(f, truth.fvalue)
        assert_allclose(inference.f_p_value(f, len(terms), fit.df_resid), truth.pvalue)


@pytest.mark.parametrize(
    "root",
    [np.empty((0, 2)), [[1, 2], [0, 0]], [[1, 2], [2, 4]], [[1], [2]]],
    ids=["no terms", "no error", "singular", "too few clusters"],
)
def test_wald_f_is_undefined_without_a_covariance_of_full_rank(root):
    assert np.isnan(inference.wald_f(np.ones(len(root)), np.array(root, float)))


@pytest.mark.parametrize("weights", [np.ones(50), WEIGHTS], ids=["plain", "weighted"])
def test_information_criteria_count_the_error_variance(weights):
    fit = sm.WLS(Y, X, weights).fit()
    criteria = inference.information_criteria(fit.ssr, 50, 4, np.log(weights).sum())
    assert_allclose(criteria, [fit.aic + 2, fit.bic + np.log(50)])


def test_an_exact_fit_has_no_information_criteria():
    assert inference.information_criteria(0.0, 50, 4, 0.0) == (None, None)


@pytest.mark.parametrize("lags", [0, 1, 4, 49])
def test_newey_west_rows_have_bartletts_cross_product(lags):
    scores = X * Y[:, None]
    rows = inference.newey_west_rows(scores, lags)
    assert_allclose(rows.T @ rows, S_hac_simple(scores, nlags=lags))


@pytest.mark.parametrize("df", [1, 7, 500])
def test_p_values_equal_scipys_far_into_the_tail(df):
    t = np.array([-30, -2, 0, 0.5, 12])
    assert_allclose(inference.t_p_values(t, df), 2 * stats.t.sf(abs(t), df))
    assert_allclose([inference.f_p_value(f, 3, df) for f in t**2], stats.f.sf(t**2, 3, df))
    assert_allclose([inference.chi2_p_value(x, df) for x in t**2], stats.chi2.sf(t**2, df))
    assert_allclose(inference.t_quantile(0.9, df), stats.t.interval(0.9, df)[1])


def test_an_undefined_statistic_has_no_p_value():
    assert inference.f_p_value(np.nan, 2, 10) is None
    assert inference.chi2_p_value(np.nan, 2) is None
