"""The search against GridSearchCV, the two engines against each other, and leakage."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import model_selection as selection
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from support import codes, estimates, finding, linear_data

import regress_cli as regress
from regress_cli.commands.fit import train
from regress_cli.linalg import lasso_path
from regress_cli.spec.kinds import Estimator
from regress_cli.spec.parsing import parse_spec
from regress_cli.table.loading import LocalExecutor
from regress_cli.table.split import Splitter

ALPHAS = [0.003, 0.05, 0.7]
TIGHT = {"tol": 1e-12, "max_iter": 100_000}
REGRESSORS = {"ridge": Ridge(), "lasso": Lasso(**TIGHT), "elasticnet": ElasticNet(**TIGHT)}


def constant_in_a_fold(seed):
    frame = linear_data(60, seed=seed).assign(rare=1000.1)
    frame.loc[
        selection.train_test_split(frame, random_state=42, test_size=0.2)[0].index[3], "rare"
    ] += 1
    return frame


SHAPES = {
    "tall": lambda seed: linear_data(300, 6, seed),
    "wide": lambda seed: linear_data(30, 45, seed),
    "collinear": lambda seed: linear_data(80, 4, seed).assign(z=lambda f: f.x0 + f.x1),
    "categorical": lambda seed: linear_data(70, 3, seed, labels=9),
    "gappy": lambda seed: linear_data(80, 4, seed, labels=2, gaps=0.2),
    "constant": constant_in_a_fold,
}


def assert_engines_agree(frame, **options):
    options = {"alphas": ALPHAS[1:], "l1_ratio": 0.5, "jobs": 1} | options
    quick, slow = (regress.tune(frame, "y", search=each, **options) for each in ("auto", "grid"))
    assert [each.to_dict()["search"]["engine"] for each in (quick, slow)] == ["shortcut", "grid"]
    scores = ["score", "score_sd", "train_score", "r2", "train_r2"]
    assert_allclose(quick.candidates[scores], slow.candidates[scores], rtol=1e-5, atol=1e-6)
    assert quick.model == slow.model


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", SHAPES)
def test_the_engines_agree_on_every_shape(shape, seed):
    assert_engines_agree(SHAPES[shape](seed))


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "mae"},
        {"log_target": True},
        {"weights": "w"},
        {"weights": "w", "log_target": True, "metric": "mae"},
        {"missing": "median"},
        {"no_intercept": True},
        {"no_scale": True},
        {"degree": [1, 2]},
        {"group": "who"},
        {"time": "who"},
        {"formula": "y ~ x0 * g + x1"},
        {"cv": "loo", "model": "ols,ridge", "l1_ratio": None},
    ],
    ids=str,
)
def test_the_engines_agree_under_every_option(options):
    frame = linear_data(40 if "cv" in options else 90, 3, labels=3, gaps=0.1)
    frame = frame.assign(w=1 + frame.index % 4, who=frame.index % 17)
    assert_engines_agree(frame, **options)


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


@pytest.mark.parametrize("few_terms", [0, 1200], ids=["sweeps", "newton"])
@pytest.mark.parametrize("shape", [(900, 400), (60, 400), (50, 8)])
def test_every_route_along_the_lasso_path_equals_scikit_learn(shape, few_terms, monkeypatch):
    monkeypatch.setattr(lasso_path, "_FEW_TERMS", few_terms)
    frame = linear_data(*shape)
    x, y = StandardScaler().fit_transform(frame.drop(columns="y")), frame.y - frame.y.mean()
    alphas, root = np.array([0.1, 0.02, 0.002]), np.sqrt(len(y))
    path, converged = lasso_path.descend_path(x / root, y.to_numpy() / root, alphas, 0 * alphas)
    truth = [Lasso(alpha, **TIGHT).fit(x, y).coef_ for alpha in alphas]
    assert converged.all()
    assert_allclose(path.T, truth, atol=1e-6)


@pytest.mark.parametrize("shape", [(300, 120), (130, 300)])
def test_ridge_on_many_terms_equals_scikit_learn(shape):
    frame = linear_data(*shape)
    truth = make_pipeline(StandardScaler(), Ridge(3)).fit(frame.drop(columns="y"), frame.y)
    result = regress.fit(frame, "y", model="ridge", alpha=3, test_size=0)
    assert_allclose(result.coefficients.standardized[1:], truth[-1].coef_, atol=1e-9)


def test_spoiling_the_test_rows_changes_no_choice():
    frame = linear_data(labels=4, gaps=0.2)
    spoilt = frame.copy()
    test = selection.train_test_split(frame, test_size=0.2, random_state=42)[1]
    spoilt.loc[test.index, ["x0", "x2", "y"]] *= -1000
    spoilt.loc[test.index, "g"] = "a new label"
    clean, other = (regress.tune(each, "y") for each in (frame, spoilt))
    assert clean.candidates.equals(other.candidates)
    assert clean.coefficients.equals(other.coefficients)


@pytest.mark.parametrize("missing", ["mean", "median"])
def test_spoiling_a_fold_changes_no_fit_made_without_it(missing):
    request = parse_spec("tune", {"target": "y", "alphas": ALPHAS, "missing": missing})
    frame = linear_data(labels=3, gaps=0.2)
    clean = train(request, frame, LocalExecutor(1, 1e9)).trainer
    spoilt, fold = frame.copy(), clean.task.split.roles == 2
    spoilt.loc[fold, ["x0", "x1", "y"]] *= 50
    spoilt.loc[fold, "g"] = "l2"
    other = train(request, spoilt, LocalExecutor(1, 1e9)).trainer
    for candidate in (Estimator(), Estimator("ridge", 0.05), Estimator("lasso", 0.05)):
        assert_allclose(
            other.solution(candidate, 2).slopes, clean.solution(candidate, 2).slopes, atol=1e-9
        )
        assert not np.allclose(
            other.solution(candidate, 1).slopes, clean.solution(candidate, 1).slopes
        )


@pytest.mark.parametrize("rows", [23, 100, 101])
def test_splits_equal_scikit_learns(rows):
    everything, groups = np.ones(rows, bool), np.arange(rows) * 7 % 13.0
    timed = Splitter(0, times=np.arange(rows, dtype=float))
    shuffled = selection.KFold(4, shuffle=True, random_state=3)
    for splitter, truth in ((Splitter(3), shuffled), (timed, selection.TimeSeriesSplit(4))):
        split = splitter.assign(rows, *splitter.hold_out(everything, 0), 4)
        for block, (fitted, held) in zip(
            split.folds.validated, truth.split(everything), strict=True
        ):
            assert list(np.flatnonzero(split.roles == block)) == list(held)
            assert list(np.flatnonzero(split.folds.training(split.roles, block))) == list(fitted)
    truth = next(
        selection.GroupShuffleSplit(test_size=0.2, random_state=3).split(everything, groups=groups)
    )
    assert list(Splitter(3, groups).hold_out(everything, 0.2)[1]) == list(truth[1])


def test_equal_times_stay_together():
    times = np.random.default_rng(0).integers(0, 12, 100).astype(float)
    splitter = Splitter(0, times=times)
    roles = splitter.assign(100, *splitter.hold_out(np.ones(100, bool), 0.2), 5).roles
    by_time = pd.Series(np.where(roles < 0, 99, roles)).groupby(times)
    assert (by_time.nunique() == 1).all()
    assert by_time.first().is_monotonic_increasing


@pytest.mark.parametrize("rows", [40, 600], ids=["by refitting", "by leverage"])
def test_leave_one_out_pools_its_errors(rows):
    frame = linear_data(rows, 2)
    x, y = frame[["x0", "x1"]].to_numpy(), frame.y.to_numpy()
    errors = y - selection.cross_val_predict(LinearRegression(), x, y, cv=selection.LeaveOneOut())
    result = regress.tune(frame, "y", model="ols", cv="loo", test_size=0)
    assert_allclose(
        [result.metrics.rmse["cv"], result.candidates.score[0]], np.sqrt(np.mean(errors**2))
    )


@pytest.mark.parametrize("model", ["ridge", "lasso"])
def test_the_default_grid_suits_any_units(model):
    frame = linear_data(60, 20)
    scores = [
        regress.tune(frame * unit, "y", model=model).metrics.r2["test"] for unit in (1e-8, 1, 1e8)
    ]
    assert_allclose(scores, scores[0], 1e-6)


def test_the_grid_widens_and_names_its_true_ends():
    exact = regress.tune(linear_data(noise=0), "y", model="lasso")
    assert "no penalty is needed" in finding(exact, "alpha_at_edge").message
    assert exact.model.alpha < 1e-6
    noise = linear_data().assign(y=np.random.default_rng(1).normal(size=120))
    assert "no signal" in finding(regress.tune(noise, "y", model="lasso"), "alpha_at_edge").message


def test_one_standard_error_picks_the_largest_alpha_within_it():
    result = regress.tune(linear_data(80, 10), "y", model="lasso", rule="1se")
    table = result.candidates
    best = table.loc[table.score.idxmin()]
    assert (
        result.model.alpha
        == table.alpha[table.score <= best.score + best.score_sd / 2].max()
        > best.alpha
    )


def test_ties_go_to_the_lower_degree_and_sweeps_are_marked():
    x = np.linspace(-3, 3, 40)
    frame = pd.DataFrame({"x": x, "y": x**2})
    assert regress.tune(frame, "y", model="ols", degree=[4, 3, 2]).model.degree == 2
    frame["y"] += np.random.default_rng(0).normal(size=40)
    degrees = regress.tune(frame, "y", model="ols", degree=[1, 2, 18]).to_dict()["search"][
        "degrees"
    ]
    assert [each["verdict"] for each in degrees] == ["underfit", "best", "overfit"]


def test_ols_is_left_out_of_wide_data_with_a_note():
    result = regress.tune(linear_data(30, 40), "y", model="ols,ridge")
    assert set(result.candidates.model) == {"ridge"}
    assert "OLS" in result.to_dict()["notes"][0]


def test_robust_models_win_on_outliers():
    frame = linear_data(200)
    frame.loc[::10, "y"] += 60
    assert regress.tune(frame, "y", model="ols,huber,quantile", metric="mae").model.kind != "ols"


def test_non_convergence_is_one_finding(monkeypatch):
    monkeypatch.setattr(lasso_path, "_ROUNDS", 1)
    result = regress.tune(linear_data(), "y", model="lasso", alphas=ALPHAS)
    assert "not_converged" in codes(result, "warning")
    assert not result.model.converged


def test_fit_without_alpha_is_the_same_search():
    frame = linear_data()
    assert_allclose(*(estimates(f(frame, "y", model="lasso")) for f in (regress.fit, regress.tune)))


@pytest.mark.parametrize("options", [{"cv": 20}, {"group": "g"}])
def test_too_few_rows_or_groups_for_the_folds(options):
    with pytest.raises(regress.DataError, match="Too few rows or groups"):
        regress.tune(linear_data(22, labels=3), "y", **options)


def test_an_unscaled_lasso_does_not_lose_a_small_column_beside_a_huge_one():
    frame = linear_data(features=2).assign(x0=lambda f: f.x0 * 1e11, x1=lambda f: f.x1 / 1000)
    truth = Lasso(1e-4, **TIGHT).fit(frame[["x0", "x1"]], frame.y)
    result = regress.fit(frame, "y", model="lasso", alpha=1e-4, no_scale=True, test_size=0)
    assert_allclose(estimates(result)[1:], truth.coef_, 1e-6)


def test_the_engines_agree_when_a_fold_has_no_terms():
    frame = linear_data(60).assign(g=["a"] * 20 + ["a", "b"] * 20, t=range(60))
    assert_engines_agree(frame, features="g", time="t")
