"""Ridge and lasso against scikit-learn."""

import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import TIGHT, estimates, linear_data

import regress_cli as regress


@pytest.mark.parametrize("shape", [(300, 120), (130, 300)])
def test_ridge_on_many_terms_equals_scikit_learn(shape):
    frame = linear_data(*shape)
    truth = make_pipeline(StandardScaler(), Ridge(3)).fit(frame.drop(columns="y"), frame.y)
    result = regress.fit(frame, "y", model="ridge", alpha=3, test_size=0)
    assert_allclose(result.coefficients.standardized[1:], truth[-1].coef_, atol=1e-9)


def test_an_unscaled_lasso_does_not_lose_a_small_column_beside_a_huge_one():
    frame = linear_data(features=2).assign(x0=lambda f: f.x0 * 1e11, x1=lambda f: f.x1 / 1000)
    truth = Lasso(1e-4, **TIGHT).fit(frame[["x0", "x1"]], frame.y)
    result = regress.fit(frame, "y", model="lasso", alpha=1e-4, no_scale=True, test_size=0)
    assert_allclose(estimates(result)[1:], truth.coef_, 1e-6)
