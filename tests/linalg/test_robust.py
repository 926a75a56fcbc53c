"""Huber's fit and its streamed median, against statsmodels and NumPy."""

from functools import reduce
from operator import add

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from regress_cli.linalg.least_squares import find_basis
from regress_cli.linalg.median import Histogram
from regress_cli.linalg.robust import LOSSES, measure, solve_robust
from regress_cli.linalg.summary import summarise


def fit(loss, x, y, weights=None, intercept=True):
    """In three chunks. Returns the solution and the number of passes."""
    matrix, passes = np.column_stack([x, y]), []
    prior = np.ones(len(y)) if weights is None else weights
    summary = summarise(matrix.copy(), weights)
    basis = find_basis(summary, np.arange(x.shape[1]), intercept)

    def make_pass(moving):
        passes.append(moving[0])
        chunks = np.array_split(np.arange(len(y)), 3)
        sums = (measure(loss, moving[0], matrix[c], prior[c]) for c in chunks)
        return {0: reduce(add, sums)}

    return solve_robust([(summary, basis)], make_pass)[0], len(passes)


def coefficients(solution):
    return np.append(solution.intercept, solution.slopes)


@pytest.mark.parametrize("guess", [1e-8, 0.3, 1e8])
@pytest.mark.parametrize("rows", [1, 2, 7, 1000, 100_001])
@pytest.mark.parametrize("decimals", [1, 15])
def test_the_streamed_median_becomes_exact(rows, guess, decimals):
    sizes = (0.1 + abs(np.random.default_rng(rows).standard_cauchy(rows))).round(decimals)
    for _ in range(6):
        parts = np.array_split(sizes, min(rows, 4))
        guess = reduce(add, (Histogram.of(part, guess) for part in parts)).median
    assert guess == np.median(sizes)


@pytest.mark.parametrize("seed", range(60))
def test_huber_equals_statsmodels(seed):
    random = np.random.default_rng(seed)
    rows, terms = random.choice([15, 40, 300]), random.integers(1, 5)
    x = random.normal(size=(rows, terms)) * random.lognormal(size=(rows, 1))
    x[:, 0] = random.random(rows) < 0.4 if seed % 4 == 0 else x[:, 0]
    y = 3 + x.sum(axis=1) + random.standard_t(random.choice([1, 3, 30]), rows)
    weights = random.uniform(0.2, 5, rows) if seed % 3 == 0 else np.ones(rows)
    root = np.sqrt(weights)
    truth = sm.RLM(y * root, sm.add_constant(x) * root[:, None]).fit(
        conv="coefs", tol=1e-13, maxiter=5000
    )
    solution, _ = fit(LOSSES["huber"], x, y, weights)
    assert solution.converged
    assert_allclose(coefficients(solution), truth.params, 1e-6, 1e-6)
    assert_allclose(np.linalg.norm(solution.root[1:], axis=1), truth.bse[1:], 1e-6)


def test_huber_on_many_rows_takes_few_passes():
    random = np.random.default_rng(0)
    x = random.normal(size=(50_000, 5))
    assert fit(LOSSES["huber"], x, x.sum(axis=1) + random.standard_t(3, len(x)))[1] <= 12


@pytest.mark.parametrize("spoilt", [0, 5])
def test_huber_finds_a_line_that_most_rows_lie_on_exactly(spoilt):
    x = np.arange(40.0)[:, None]
    y = 2 + 3 * x[:, 0] + 1e6 * (np.arange(40) % 8 == 3) * bool(spoilt)
    solution, _ = fit(LOSSES["huber"], x, y)
    assert solution.converged
    assert_allclose(coefficients(solution), [2, 3], 1e-6)


@pytest.mark.parametrize("outlier", [1e12, 1e15, 9.97e36, -1e100])
def test_huber_does_not_care_how_far_out_an_outlier_is(outlier):
    random = np.random.default_rng(0)
    x = random.normal(size=(100, 1))
    y = 1 + 2 * x[:, 0] + random.normal(size=100)
    y[7] = 1000 * np.sign(outlier)
    truth = sm.RLM(y, sm.add_constant(x)).fit(conv="coefs", tol=1e-13, maxiter=500)
    y[7] = outlier
    solution, _ = fit(LOSSES["huber"], x, y)
    assert_allclose(coefficients(solution), truth.params, 1e-7)
    assert_allclose(np.linalg.norm(solution.root[1:], axis=1), truth.bse[1:], 1e-6)


@pytest.mark.parametrize("usual", [0, 5])
@pytest.mark.parametrize("others", [5, 20, 32])
def test_huber_on_a_mostly_constant_target_is_that_constant_and_has_no_covariance(usual, others):
    y = usual + 1.0 * (np.arange(100) < others)
    solution, _ = fit(LOSSES["huber"], np.empty((100, 0)), y)
    assert solution.converged
    assert solution.intercept == pytest.approx(usual, abs=1e-10)
    assert solution.root is None


def test_squared_error_is_the_case_of_one_iteration():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(50, 3)), random.normal(size=50)
    solution, passes = fit(LOSSES["squared"], x, y)
    truth = sm.OLS(y, sm.add_constant(x)).fit()
    assert passes == 1
    assert_allclose(coefficients(solution), truth.params)
    assert_allclose(np.linalg.norm(solution.root[1:], axis=1), truth.bse[1:])
