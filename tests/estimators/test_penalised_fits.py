"""Ridge and lasso against scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso, Ridge
from sklearn.model_selection import KFold, train_test_split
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


@pytest.mark.parametrize("folds", [5, 8])
def test_folds_kept_counts_the_folds_whose_lasso_keeps_a_term(folds):
    frame = linear_data(80, 12)
    result = regress.tune(frame, "y", model="lasso", alphas=[0.08, 5], cv=folds)
    train = train_test_split(frame, test_size=0.2, random_state=42)[0]
    lasso, kept = make_pipeline(StandardScaler(), Lasso(0.08, **TIGHT)), np.zeros(12)
    for rows, _ in KFold(folds).split(train):
        kept += lasso.fit(train.iloc[rows, :-1], train.y.iloc[rows])[-1].coef_ != 0
    assert len(set(kept)) > 2
    assert result.model.alpha == 0.08
    assert list(result.coefficients.folds_kept[1:]) == list(kept)


def test_folds_kept_is_absent_where_nothing_is_dropped():
    result = regress.tune(linear_data(), "y", model="ridge")
    assert result.coefficients.folds_kept.isna().all()
