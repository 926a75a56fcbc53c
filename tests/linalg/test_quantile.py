"""Quantile regression against an exact linear programme."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog

from regress_cli.linalg.quantile import fit_quantile

ERRORS = {
    "normal": lambda random, x: random.normal(size=len(x)),
    "heavy tails": lambda random, x: random.standard_cauchy(len(x)),
    "growing spread": lambda random, x: np.exp(x[:, 1]) * random.normal(size=len(x)),
}


def exact(x, y, q):
    """The slopes are the multipliers of the dual programme's constraints."""
    return -linprog(-y, A_eq=x.T, b_eq=np.zeros(x.shape[1]), bounds=(q - 1, q)).eqlin.marginals


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.IterationLimitWarning")
@pytest.mark.parametrize("rows", [201, 6001], ids=["all rows", "pooled rows"])
@pytest.mark.parametrize("q", [0.05, 0.5, 0.8])
@pytest.mark.parametrize("errors", ERRORS)
def test_the_fit_has_the_least_check_loss(errors, q, rows):
    random = np.random.default_rng(0)
    x = np.linalg.qr(np.c_[np.ones(rows), random.normal(size=(rows, 2))])[0] * np.sqrt(rows)
    y = x @ [0.3, -0.5, 0.2] + ERRORS[errors](random, x)

    def loss(slopes):
        residuals = y - x @ slopes
        return residuals @ (q - (residuals < 0))

    (slopes, converged), truth = fit_quantile(x, y, q), exact(x, y, q)
    assert converged
    assert_allclose(loss(slopes), loss(truth), 1e-7)
    assert_allclose(slopes, truth, atol=1e-4)


@pytest.mark.parametrize("rows", [101, 6001])
def test_an_intercept_alone_is_the_sample_quantile(rows):
    y = np.random.default_rng(0).exponential(size=rows)
    slopes, _ = fit_quantile(np.ones((rows, 1)), y, 0.3)
    assert_allclose(slopes, np.quantile(y, 0.3, method="inverted_cdf"), atol=1e-5)
