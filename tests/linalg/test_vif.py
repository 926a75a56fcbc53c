"""Variance inflation and correlations, against statsmodels and NumPy."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from regress_cli.linalg.least_squares import find_basis
from regress_cli.linalg.summary import summarise
from regress_cli.linalg.vif import correlation_matrix, variance_inflation

RANDOM = np.random.default_rng(0)
X = (RANDOM.normal(size=(80, 5)) + RANDOM.normal(size=(80, 1))) * [1, 10, 0.1, 3, 1] + 2
Y = RANDOM.normal(size=80)
WEIGHTS = RANDOM.uniform(0.5, 2, 80)


def inflation(x, groups=None, weights=None, centred=True):
    groups = groups or [[column] for column in range(x.shape[1])]
    summary = summarise(np.c_[x, Y], weights)
    basis = find_basis(summary, np.concatenate(groups), centred)
    return variance_inflation(basis, [np.array(group) for group in groups])


@pytest.mark.parametrize("weights", [np.ones(80), WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("centred", [True, False])
def test_a_vif_comes_from_regressing_a_term_on_the_others(centred, weights):
    truth = []
    for column in range(5):
        others = np.delete(X, column, axis=1)
        fit = sm.WLS(X[:, column], sm.add_constant(others) if centred else others, weights).fit()
        truth.append(1 / (1 - fit.rsquared))
    assert_allclose(inflation(X, weights=weights, centred=centred).factors, truth)


def test_a_groups_vif_is_fox_and_monettes_ratio_of_determinants():
    def determinant(x):
        return np.linalg.det(np.atleast_2d(np.corrcoef(x.T)))

    groups = [[0, 3], [1], [2, 4]]
    truth = [
        determinant(X[:, g]) * determinant(np.delete(X, g, 1)) / determinant(X) for g in groups
    ]
    result = inflation(X, groups)
    assert_allclose(result.factors, truth)
    assert result.sizes == [2, 1, 2]


def test_a_redundant_term_is_infinite_and_leaves_the_others_alone():
    result = inflation(np.c_[X, X[:, 0] - X[:, 1], np.full(80, 3.0)])
    assert_allclose(result.factors, [*np.diag(np.linalg.inv(np.corrcoef(X.T))), np.inf, np.inf])


def test_the_condition_number_equals_numpys():
    assert_allclose(inflation(X).condition_number, np.linalg.cond((X - X.mean(0)) / X.std(0)))


def test_the_partner_is_the_group_that_a_term_nearly_repeats():
    result = inflation(np.c_[X, 0.1 * Y[::-1] - X[:, 3]], [[0], [1], [2, 3], [4], [5]])
    assert (result.partner(4), result.partner(2)) == (2, 4)


def test_correlations_equal_numpys_and_a_constant_has_none():
    matrix = correlation_matrix(summarise(np.c_[X, np.full(80, 0.1)], WEIGHTS))
    covariance = np.cov(X.T, aweights=WEIGHTS)
    spread = np.sqrt(np.diag(covariance))
    assert_allclose(matrix[:5, :5], covariance / np.outer(spread, spread))
    assert np.isnan([matrix[5], matrix[:, 5]]).all()
