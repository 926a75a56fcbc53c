"""The search against scripts that use none of our code."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import model_selection as selection
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from support import ALPHAS, TIGHT, linear_data

import regress_cli as regress

REGRESSORS = {"ridge": Ridge(), "lasso": Lasso(**TIGHT), "elasticnet": ElasticNet(**TIGHT)}


@pytest.mark.parametrize("model", REGRESSORS)
def test_the_search_equals_a_plain_scikit_learn_script(model):
    frame = linear_data(150, 3, labels=3, gaps=0.15)
    numbers = make_pipeline(SimpleImputer(), PolynomialFeatures(2, include_bias=False))
    columns = make_column_transformer(
        (OneHotEncoder(sparse_output=False), ["g"]), remainder=numbers
    )
    pipeline = make_pipeline(columns, StandardScaler(), REGRESSORS[model])
    x, x_test, y, _ = selection.train_test_split(
        frame.drop(columns="y"), frame.y, test_size=0.2, random_state=42
    )
    grid = {f"{model}__alpha": ALPHAS}
    truth = selection.GridSearchCV(pipeline, grid, scoring="neg_root_mean_squared_error").fit(x, y)
    ratio = {"l1_ratio": 0.5} if model == "elasticnet" else {}
    result = regress.tune(frame, "y", model=model, alphas=ALPHAS, degree=2, **ratio)
    assert_allclose(result.candidates.score, -truth.cv_results_["mean_test_score"], 1e-6)
    assert_allclose(result.candidates.score_sd, truth.cv_results_["std_test_score"], 1e-5)
    assert_allclose(regress.predict(result, x_test).prediction, truth.predict(x_test), 1e-6)


@pytest.mark.parametrize("rows", [40, 600], ids=["by refitting", "by leverage"])
def test_leave_one_out_pools_its_errors(rows):
    frame = linear_data(rows, 2)
    x, y = frame[["x0", "x1"]].to_numpy(), frame.y.to_numpy()
    errors = y - selection.cross_val_predict(LinearRegression(), x, y, cv=selection.LeaveOneOut())
    result = regress.tune(frame, "y", model="ols", cv="loo", test_size=0)
    assert_allclose(
        [result.metrics.rmse["cv"], result.candidates.score[0]], np.sqrt(np.mean(errors**2))
    )
