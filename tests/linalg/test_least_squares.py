"""Least squares from a summary, and its errors, against statsmodels and NumPy."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from statsmodels.stats.outliers_influence import variance_inflation_factor

from regress_cli.linalg.least_squares import find_basis, solve, unwhitener, whitened
from regress_cli.linalg.solution import Solution, side_by_side, squared_errors
from regress_cli.linalg.summary import summarise

RANDOM = np.random.default_rng(0)
X = (RANDOM.normal(size=(60, 4)) + RANDOM.normal(size=(60, 1))) * [1, 10, 0.1, 3] + 5
Y = 2 + X @ [1, -0.2, 4, 0] + RANDOM.normal(size=60)
WEIGHTS = RANDOM.uniform(0.5, 2, 60)


def fitted(x, y=Y, weights=None, intercept=True, terms=None):
    summary = summarise(np.column_stack([x, y]), weights)
    basis = find_basis(summary, np.array(terms or range(x.shape[1])), intercept)
    return summary, basis, solve(summary, basis)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("intercept", [True, False])
def test_the_solution_equals_statsmodels(intercept, weights):
    _, basis, solution = fitted(X, weights=weights, intercept=intercept)
    design = sm.add_constant(X) if intercept else X
    truth = sm.WLS(Y, design, 1.0 if weights is None else weights).fit()
    assert_allclose(solution.slopes, truth.params[-4:])
    assert_allclose(solution.intercept, truth.params[0] if intercept else 0)
    assert_allclose(solution.predict(X), truth.fittedvalues)
    assert_allclose(basis.residual_squares, truth.ssr)
    assert basis.parameters == design.shape[1]


def test_terms_that_are_not_asked_for_have_no_slope_and_are_not_aliased():
    _, basis, solution = fitted(X, terms=[0, 2])
    _, first, third = sm.OLS(Y, sm.add_constant(X[:, [0, 2]])).fit().params
    assert_allclose(solution.slopes, [first, 0, third, 0])
    assert not len(basis.aliased)


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
@pytest.mark.parametrize("mix", [[1, 0], [2, -3], [0, 0]], ids=["copy", "sum", "constant"])
def test_a_combination_of_earlier_terms_is_aliased_in_any_units(mix, unit):
    x = np.c_[X[:, :2], unit * (X[:, :2] @ mix + 7), X[:, 2:]]
    _, basis, solution = fitted(x)
    truth = sm.OLS(Y, sm.add_constant(X)).fit()
    assert (list(basis.kept), list(basis.aliased)) == ([0, 1, 3, 4], [2])
    assert_allclose(solution.slopes, np.insert(truth.params[1:], 2, 0))
    assert_allclose(basis.regression_of(2) / unit, [*mix, 0, 0, 0], atol=1e-10)


def test_the_order_of_the_terms_decides_which_is_aliased():
    x = np.c_[X[:, :2], X[:, 0] + X[:, 1]]
    assert list(fitted(x, terms=[2, 1, 0])[1].aliased) == [0]


def test_a_term_that_is_only_nearly_a_combination_is_kept():
    x = np.c_[X[:, 0], X[:, 0] + 1e-9 * X[:, 3]]
    _, basis, solution = fitted(x)
    assert not len(basis.aliased)
    truth = sm.OLS(Y, sm.add_constant(X[:, [0, 3]])).fit()
    assert_allclose(solution.predict(x), truth.fittedvalues, atol=1e-5)


def test_without_an_intercept_a_constant_takes_its_place():
    solution = fitted(sm.add_constant(X), intercept=False)[2]
    assert_allclose(solution.slopes, sm.OLS(Y, sm.add_constant(X)).fit().params)


def test_no_more_terms_are_kept_than_the_rows_can_bear():
    _, basis, solution = fitted(X[:3], Y[:3])
    assert (list(basis.kept), list(basis.aliased)) == ([0, 1], [2, 3])
    assert_allclose(solution.predict(X[:3]), Y[:3])


def test_inflation_is_the_largest_vif():
    truth = [variance_inflation_factor(sm.add_constant(X), column) for column in range(1, 5)]
    assert_allclose(fitted(X)[1].inflation, max(truth))


@pytest.mark.parametrize("aliased", [False, True])
@pytest.mark.parametrize("intercept", [True, False])
def test_whitened_rows_are_orthonormal_and_their_coefficients_map_back(intercept, aliased):
    x = np.insert(X, 1, 2 * X[:, 0], axis=1) if aliased else X
    summary, basis, solution = fitted(x, weights=WEIGHTS, intercept=intercept)
    root = np.sqrt(WEIGHTS)
    rows = whitened(x, solution.centre, basis, summary.weight) * root[:, None]
    truth = sm.OLS(Y * root, (sm.add_constant(X) if intercept else X) * root[:, None]).fit()
    assert_allclose(rows.T @ rows, np.eye(4 + intercept), atol=1e-12)
    assert_allclose((rows**2).sum(axis=1), truth.get_influence().hat_matrix_diag)

    back = unwhitener(basis, summary.weight)
    level, *slopes = back @ rows.T @ (Y * root)
    assert_allclose(level, np.average(Y, weights=WEIGHTS) if intercept else 0)
    assert_allclose(slopes, np.insert(truth.params[-4:], 1, 0) if aliased else truth.params[-4:])
    kept = back[1 + basis.kept]
    assert_allclose(kept @ kept.T, truth.normalized_cov_params[-4:, -4:])


@pytest.mark.parametrize("offset", [0, 1e12])
def test_squared_errors_of_any_rules_equal_those_summed_row_by_row(offset):
    random, x = np.random.default_rng(1), X + offset
    rules = [Solution(x[5], level, random.normal(size=4)) for level in (-3.0, 0.0, 40.0)]
    truth = [WEIGHTS @ (Y - rule.level - (x - x[5]) @ rule.slopes) ** 2 for rule in rules]
    assert_allclose(
        squared_errors(summarise(np.c_[x, Y], WEIGHTS), side_by_side(rules)), truth, 1e-11
    )
