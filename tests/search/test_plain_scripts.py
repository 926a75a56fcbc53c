"""The search against scripts that use none of our code."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from sklearn import model_selection as selection
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, QuantileRegressor, Ridge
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


def ols(x, y, _):
    return LinearRegression().fit(x, y).predict


def huber(x, y, _):
    fit = sm.RLM(y, sm.add_constant(x)).fit(conv="coefs", tol=1e-12, maxiter=500)
    return lambda new: fit.params[0] + new @ fit.params[1:]


def median(x, y, _):
    return QuantileRegressor(alpha=0).fit(x, y).predict


def scaled(regressor):
    def fit(x, y, weights):
        scaler = StandardScaler().fit(x, sample_weight=weights)
        regressor.fit(scaler.transform(x), y, sample_weight=weights)
        return lambda new: regressor.predict(scaler.transform(new))

    return fit


def smeared(fit):
    """Duan's estimate of y's mean from a fit to log(y)."""

    def fit_logs(x, y, weights):
        predict = fit(x, np.log(y), weights)
        factor = np.average(y / np.exp(predict(x)), weights=weights)
        return lambda new: factor * np.exp(predict(new))

    return fit_logs


def assert_search_equals(frame, candidates, **options):
    """Each candidate is a degree, and a function from (x, y, weights) to one that predicts."""
    train, test = selection.train_test_split(frame, test_size=0.2, random_state=42)
    power = 1 if options.get("metric") == "mae" else 2

    def terms(rows, degree):
        numbers = PolynomialFeatures(degree, include_bias=False).fit_transform(rows[["x0", "x1"]])
        if "g" not in rows:
            return numbers
        # A penalised fit keeps every label, and any other leaves out the first.
        labels = ["l0", "l1", "l2"] if "alphas" in options else ["l1", "l2"]
        return np.column_stack([numbers, *(rows.g == label for label in labels)])

    def weights(rows):
        return rows.w.to_numpy() if "weights" in options else None

    def predictions(degree, fit, known, new):
        return fit(terms(known, degree), known.y.to_numpy(), weights(known))(terms(new, degree))

    def score(candidate, known, new):
        errors = abs(new.y - predictions(*candidate, known, new))
        return np.average(errors**power, weights=weights(new)) ** (1 / power)

    folds = [(train.iloc[a], train.iloc[b]) for a, b in selection.KFold(5).split(train)]
    scores = np.array([[score(each, *fold) for fold in folds] for each in candidates])
    best = candidates[scores.mean(axis=1).argmin()]

    result = regress.tune(frame, "y", features=list(frame.filter(regex="x|g")), jobs=1, **options)
    assert_allclose(result.candidates.score, scores.mean(axis=1), 1e-5)
    assert_allclose(result.candidates.score_sd, scores.std(axis=1), 1e-4)
    assert_allclose(regress.predict(result, test).prediction, predictions(*best, train, test), 1e-5)


@pytest.fixture
def frame():
    frame = linear_data(151, 2, labels=3).assign(w=lambda f: 1 + f.index % 4)
    frame.loc[::15, "y"] += 8
    return frame


@pytest.mark.parametrize(("model", "fit"), [("ols", ols), ("huber", huber)], ids=["ols", "huber"])
def test_a_search_over_degrees_equals_a_plain_script(frame, model, fit):
    assert_search_equals(frame, [(1, fit), (2, fit)], model=model, degree=[1, 2])


@pytest.mark.parametrize("metric", ["rmse", "mae"])
def test_a_search_over_medians_equals_a_plain_script(frame, metric):
    frame = frame.drop(columns="g")  # a label with an even number of rows has no one median
    candidates = [(1, median), (2, median)]
    assert_search_equals(frame, candidates, model="quantile", degree=[1, 2], metric=metric)


@pytest.mark.parametrize("model", ["ridge", "lasso"])
@pytest.mark.parametrize(
    "options",
    [
        {"metric": "mae"},
        {"weights": "w"},
        {"log_target": True},
        {"weights": "w", "log_target": True},
    ],
    ids=str,
)
def test_a_search_over_alphas_equals_a_plain_script(frame, model, options):
    fits = [scaled(clone(REGRESSORS[model]).set_params(alpha=alpha)) for alpha in ALPHAS]
    candidates = [(1, smeared(fit) if "log_target" in options else fit) for fit in fits]
    assert_search_equals(frame, candidates, model=model, alphas=ALPHAS, **options)
