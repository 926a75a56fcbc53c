"""Poisson, gamma and binomial fits, against R, statsmodels and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from agreement import assert_all_agree
from family_data import drawn
from numpy.testing import assert_allclose
from r_reference import INTERVAL, NEW, R
from scipy import special, stats
from sklearn import metrics
from sklearn.base import clone
from sklearn.linear_model import PoissonRegressor
from sklearn.model_selection import GridSearchCV, KFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import SALES, STATSMODELS, codes, drawn_target, estimates, finding, linear_data

import regress_cli as regress

NAMES = list(STATSMODELS)


def made():
    frame = pd.read_csv(SALES).dropna().reset_index(drop=True)
    row = frame.index + 1
    return frame.assign(
        poisson=np.exp(frame.sales / 8) // 2,
        gamma=np.exp(frame.sales / 8),
        binomial=1 * (frame.sales + 5 * np.sin(row) > 15),
        shop=row % 12,
    )


def as_in_r(name, command=regress.fit, **options):
    options |= {} if name == "binomial" else {"exposure": "print"}
    return command(
        made(), target=name, features="tv,radio,region", family=name, test_size=0, **options
    )


def with_exposure(name):
    return {"family": name, **({"drop": "e"} if name == "binomial" else {"exposure": "e"})}


@pytest.mark.parametrize("name", NAMES)
def test_a_fit_equals_rs(name):
    result = as_in_r(name)
    table, inference = result.coefficients, result.inference
    assert_allclose(
        table[["estimate", "std_error", "p_value"]].T,
        R[f"{name} coefficients"].reshape(3, -1),
        1e-5,
    )
    assert_allclose(table.ratio, np.exp(table.estimate))
    figures = [inference.deviance, inference.null_deviance, inference.dispersion]
    assert_allclose(figures, R[f"{name} deviances"], 1e-7)
    linear, error = R[f"{name} mean"]
    margin = error * (
        stats.norm.ppf(0.95) if name == "binomial" else stats.t.ppf(0.95, inference.df_resid)
    )
    expected = (special.expit if name == "binomial" else np.exp)(linear + margin * np.r_[0, -1, 1])
    ours = regress.predict(result, set=NEW, interval=0.9, interval_kind="mean")
    assert_allclose(ours[INTERVAL].iloc[0], expected, 1e-7)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("kind", ["hc0", "hc1", "hc3", "cluster", "hac"])
def test_robust_errors_equal_sandwichs(name, kind):
    option = {"cluster": {"cluster": "shop"}, "hac": {"hac": 3}}.get(kind, {"se": kind})
    assert_allclose(as_in_r(name, **option).coefficients.std_error, R[f"{name} {kind}"], 1e-6)


@pytest.mark.parametrize("name", NAMES)
def test_diagnose_has_the_familys_residuals_and_only_its_checks(name):
    result = as_in_r(name, regress.diagnose)
    columns = ["leverage", "cooks_distance", "pearson_residual", "deviance_residual"]
    assert_allclose(result.row_stats[columns][:3].T, R[f"{name} rows"].reshape(4, 3), 1e-6)
    checked = result.to_dict()["checked"]
    assert "non_normal_residuals" not in checked
    assert ("heteroscedasticity" in checked) == (name != "binomial")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("formula", ["y ~ poly(x0, 2) * g + x1", "y ~ x0 + x2 - 1", "y ~ 1"])
def test_weighted_formulas_equal_statsmodels(name, formula):
    frame = drawn(name).assign(x0=lambda f: f.x0 + 20 * ("poly" in formula))
    ours = regress.fit(frame, formula=formula, weights="w", test_size=0, **with_exposure(name))
    truth = smf.glm(
        formula.replace("poly(x0, 2)", "(x0 + I(x0**2))"),
        frame,
        family=STATSMODELS[name],
        var_weights=frame.w,
        exposure=None if name == "binomial" else frame.e,
    ).fit(scale=None if name == "binomial" else "X2", tol=1e-13, maxiter=300)
    assert_allclose(np.sort(estimates(ours)), np.sort(truth.params), 1e-5)
    assert_allclose(np.sort(ours.coefficients.std_error), np.sort(truth.bse), 1e-5)
    assert_allclose(ours.inference.deviance, truth.deviance)


@pytest.mark.parametrize("name", NAMES)
def test_scores_equal_scikit_learns(name):
    frame = drawn(name).drop(columns="e")
    result = regress.fit(frame, "y", family=name, weights="w")
    train, test = train_test_split(frame, test_size=0.2, random_state=42)
    constant = np.full(len(test), np.average(train.y, weights=train.w))
    for rows, predicted in (
        ("test", regress.predict(result, test).prediction),
        ("baseline", constant),
    ):
        pair, weighted, ours = (
            (test.y, predicted),
            {"sample_weight": test.w},
            result.metrics.loc[rows],
        )
        if name == "binomial":
            expected = (
                2 * metrics.log_loss(*pair, **weighted),
                metrics.d2_log_loss_score(*pair, **weighted),
            )
            assert_allclose(ours.auc, metrics.roc_auc_score(*pair, **weighted))
        else:
            weighted["power"] = 1 + (name == "gamma")
            expected = [
                f(*pair, **weighted)
                for f in (metrics.mean_tweedie_deviance, metrics.d2_tweedie_score)
            ]
            assert np.isnan(ours.auc)
        assert_allclose([ours.deviance, ours.d2], expected)


def test_tenths_are_of_the_held_out_rows_by_their_predicted_rate():
    frame = drawn("poisson", 1000)
    result = regress.fit(frame, "y", drop="w", **with_exposure("poisson"))
    test = regress.predict(result, train_test_split(frame, test_size=0.2, random_state=42)[1])
    means = test.groupby(pd.qcut(test.prediction / test.e, 10))[["prediction", "y"]].mean()
    assert_allclose(result.tenths[["expected", "actual"]], means)


def test_a_ridge_search_equals_grid_search_over_scikit_learns_own():
    frame, alphas = drawn("poisson")[["x0", "x1", "x2", "y"]], np.array([1, 30, 1000])
    result = regress.tune(frame, "y", family="poisson", model="ridge", alphas=alphas, test_size=0)
    search = GridSearchCV(
        make_pipeline(StandardScaler(), PoissonRegressor(solver="newton-cholesky", tol=1e-12)),
        {"poissonregressor__alpha": alphas / 320},
        scoring="neg_mean_poisson_deviance",
        cv=KFold(5, shuffle=True, random_state=42),
    ).fit(frame.drop(columns="y"), frame.y)
    assert_allclose(result.candidates.score, -search.cv_results_["mean_test_score"], 1e-7)


@pytest.mark.parametrize(
    ("name", "metric"),
    [
        ("poisson", None),
        ("poisson", "d2"),
        ("gamma", "mae"),
        ("binomial", None),
        ("binomial", "auc"),
    ],
)
def test_the_engines_agree(name, metric):
    frame = drawn(name, 200, gaps=0.1)
    options = {"alphas": [0.003, 0.05], "l1_ratio": 0.5, "weights": "w", "metric": metric}
    quick, grid = (
        regress.tune(frame, "y", search=each, **options, **with_exposure(name))
        for each in ("auto", "grid")
    )
    assert_allclose(
        quick.candidates[["score", "train_score"]], grid.candidates[["score", "train_score"]], 1e-6
    )
    scores = quick.candidates.score
    assert quick.to_dict()["search"]["best"]["score"] == (max if metric in ("d2", "auc") else min)(
        scores
    )


@pytest.mark.parametrize("name", NAMES)
def test_the_default_grid_starts_at_the_alpha_that_removes_every_term(name):
    frame = drawn(name)
    frame["y"] *= 1 if name == "binomial" else 1000
    path = regress.tune(frame, "y", model="lasso", **with_exposure(name)).candidates
    assert list(path.nonzero[-2:] > 0) == [True, False]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("options", [{}, {"model": "lasso", "alpha": 0.01}, {"by": "g"}])
def test_every_route_gives_the_same_predictions(name, options):
    frame = drawn(name, 600).drop(columns="w")
    result = regress.fit(frame, "y", test_size=0, **options, **with_exposure(name))
    new = frame.assign(e=frame.e.where(frame.index != 2, 0))
    ours = assert_all_agree(result, new, has_intervals=name != "binomial")
    assert_allclose(clone(result.pipeline).fit(frame, frame.y).predict(new), ours.prediction, 1e-6)
    for command in (regress.evaluate, regress.diagnose):
        again = command("agreed.joblib", frame, report="page.html" if not options else None)
        assert_allclose(again.metrics.deviance["train"], result.metrics.deviance["train"])
    assert max(map(len, repr(result).splitlines())) <= 80


def test_a_start_from_a_sample_and_a_small_budget_change_nothing():
    frame = drawn("poisson", 110_000)[["x0", "x1", "e", "y"]]
    frame["rare"] = 1.0 * (frame.index < 4)
    frame.loc[7, "x0"] = 40
    x = sm.add_constant(frame[["x0", "x1", "rare"]])
    truth = sm.GLM(frame.y, x, STATSMODELS["poisson"], exposure=frame.e).fit(tol=1e-12)
    for memory in ("1GB", "100KB"):
        ours = regress.fit(frame, "y", test_size=0, memory=memory, **with_exposure("poisson"))
        assert_allclose(estimates(ours), truth.params, 1e-7)


def test_exposure_is_needed_to_predict_and_rows_without_it_are_dropped():
    frame = drawn("poisson")
    frame.loc[:1, "e"] = 0, np.nan
    result = regress.fit(frame, "y", features="x0", **with_exposure("poisson"))
    assert result.data.rows_dropped == 2
    rows = regress.predict(result, pd.DataFrame({"x0": 3, "e": [1, 0.5, 0, np.nan, -1]}))
    assert_allclose(rows.prediction / rows.prediction[0], [1, 0.5, 0, np.nan, np.nan])
    assert list(rows.prediction_status[3:]) == ["missing_input", "invalid_input"]
    with pytest.raises(regress.DataError, match='"e"'):
        regress.predict(result, set={"x0": 3})


def test_two_labels_are_a_target_whose_second_is_the_event():
    frame = drawn("binomial")[["x0", "g", "y"]]
    labelled = frame.assign(y=frame.y.map({0: "kept", 1: "lost"}))
    labelled.loc[0, "y"], labelled.loc[1, "y"] = "NA", labelled.y[1].upper()
    result, plain = (regress.fit(f, "y", family="binomial") for f in (labelled, frame[1:]))
    assert (result.model.target, result.model.event) == ("y", "lost")
    assert 'the odds of y "lost"' in result.to_dict()["reading"]
    assert result.coefficients.equals(plain.coefficients)
    assert_allclose(regress.evaluate(result, labelled, target="y").metrics, result.metrics)
    assert_allclose(
        *(
            clone(r.pipeline).fit(f, f.y).predict(f)
            for r, f in ((result, labelled[1:]), (plain, frame[1:]))
        )
    )
    with pytest.raises(regress.DataError, match="--family binomial"):
        regress.fit(labelled, "y")
    labelled.loc[5, "y"] = "paused"
    with pytest.raises(regress.DataError, match=r"row 6: .* neither"):
        regress.evaluate(result, labelled)
    with pytest.raises(regress.DataError, match=r'"paused" \(1 row'):
        regress.fit(labelled, "y", family="binomial")
    with pytest.raises(regress.UsageError, match="--interval-kind mean"):
        regress.predict(result, frame, interval=0.9)


@pytest.mark.parametrize(
    ("name", "value"), [("poisson", -1), ("gamma", 0), ("binomial", 0.5), ("binomial", 2)]
)
def test_a_target_outside_the_range_names_its_row(name, value):
    frame = drawn(name)
    frame.loc[8, "y"] = value
    with pytest.raises(regress.DataError, match=f"row 9: .* a {name} target must be"):
        regress.fit(frame, "y", family=name)


@pytest.mark.parametrize("name", ["poisson", "binomial"])
@pytest.mark.parametrize("label", ["l1", "l2", "a reference"])
def test_a_label_with_only_zeros_is_named(name, label):
    frame = drawn(name).drop(columns=["e", "w"])
    frame.loc[:9, "g"] = label
    frame.loc[frame.g == label, "y"] = 0
    result = regress.fit(frame, "y", family=name, test_size=0)
    rows = (frame.g == label).sum()
    assert finding(result, "separation").message.endswith(f"row of g[{label}] ({rows} rows).")
    rest = regress.fit(frame[frame.g != label], "y", family=name, test_size=0)
    assert_allclose(estimates(result)[1:4], estimates(rest)[1:4], 1e-6)
    assert "separation" not in codes(regress.tune(frame, "y", family=name, model="ridge,lasso"))


def test_a_fit_that_stops_short_says_so(monkeypatch):
    monkeypatch.setattr("regress_cli.linalg.glm._MOST_PASSES", 2)
    assert "not_converged" in codes(regress.fit(drawn("poisson"), "y", family="poisson"), "warning")


def skewed(kind, rows, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=rows)
    mean = np.exp(2 + 0.8 * x)
    draws = {
        "overdispersed": lambda: random.poisson(mean * random.gamma(1, 1, rows)),
        "many zeros": lambda: random.poisson(mean) * (random.random(rows) < 0.3),
        "rare": lambda: random.poisson(mean / 200),
        "costs with zeros": lambda: random.gamma(2, 50 * mean) * (random.random(rows) < 0.2),
        "costs": lambda: random.lognormal(np.log(mean), 0.8),
    }
    return pd.DataFrame({"x": x, "y": draws[kind]()})


@pytest.mark.parametrize(
    "kind", ["overdispersed", "many zeros", "rare", "costs with zeros", "costs"]
)
@pytest.mark.parametrize("options", [{}, {"model": "ridge", "alpha": 1}])
def test_prediction_intervals_cover_each_fifth(kind, options):
    family = "gamma" if kind == "costs" else "poisson"
    model = regress.fit(skewed(kind, 3000, 0), "y", family=family, **options)
    rows = regress.predict(model, skewed(kind, 20_000, 1), interval=0.9)
    inside = rows.y.between(rows.prediction_low, rows.prediction_high)
    by_fifth = inside.groupby(pd.qcut(rows.prediction, 5)).mean()
    assert by_fifth.min() > 0.85
    assert by_fifth.max() < {"costs": 0.95, "rare": 1.01}.get(kind, 0.98)
    assert (rows.prediction_low >= 0).all()


@pytest.mark.parametrize("name", NAMES)
def test_a_gaussian_fit_is_told_of_the_family_that_does_better(name):
    random = np.random.default_rng(0)
    x = random.normal(size=1500)
    frame = pd.DataFrame(
        {"x": x, "y": drawn_target(name, x * (3 if name == "binomial" else 1), random)}
    )
    assert (
        f"--family {name} lowers"
        in finding(regress.diagnose(frame, target="y"), "wrong_family").advice
    )
    assert not codes(regress.diagnose(frame, target="y", family=name), "warning")
    straight = frame.assign(y=random.poisson(40 + 8 * x.clip(-4, 4)))
    assert "wrong_family" not in codes(regress.diagnose(straight, target="y"))


def test_a_quantile_is_judged_by_its_own_loss_against_its_own_constant():
    frame = linear_data(300).assign(y=lambda f: f.y + (f.x0 - 3) ** 2)
    result = regress.tune(frame, "y", model="quantile", quantile=0.9, degree="1,2")
    train, test = train_test_split(frame, test_size=0.2, random_state=42)
    constant = np.full(len(test), np.quantile(train.y, 0.9, method="inverted_cdf"))
    for rows, predicted in (
        ("test", regress.predict(result, test).prediction),
        ("baseline", constant),
    ):
        expected = metrics.mean_pinball_loss(test.y, predicted, alpha=0.9)
        assert_allclose(result.metrics.pinball[rows], expected)
        assert_allclose(regress.evaluate(result, frame).metrics.pinball[rows], expected)
    assert (result.to_dict()["search"]["metric"], result.model.degree) == ("pinball", 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"family": "poisson", "model": "huber"}, "loss of its own"),
        ({"family": "gamma", "log_target": True}, "own link"),
        ({"family": "gamma", "formula": "log(y) ~ x0"}, "own link"),
        ({"family": "poisson", "solver": "gd"}, "exact solver"),
        ({"exposure": "e"}, "poisson or gamma"),
        ({"family": "poisson", "model": "ridge", "metric": "auc"}, "binomial"),
    ],
)
def test_what_is_not_built_is_refused(options, message):
    with pytest.raises(regress.UsageError, match=message):
        regress.fit(drawn("gamma"), "y", **options)


@pytest.mark.parametrize("words", [(0, 1), (False, True), ("N", "Y")])
def test_new_data_may_say_yes_and_no_in_other_words(words):
    frame = drawn("binomial")[["x1", "y"]]
    said = frame.assign(y=np.where(frame.y, "Yes", "no"))
    result = regress.fit(said[:300], "y", family="binomial")
    assert result.model.event == "Yes"
    other = frame.assign(y=np.array(words)[frame.y.astype(int)])
    assert regress.evaluate(result, other[300:]).metrics.equals(
        regress.evaluate(result, said[300:]).metrics
    )
    tested = regress.fit(said, formula='x1 ~ I(y == "Yes")')
    assert_allclose(*(regress.predict(tested, each).prediction for each in (other, said)))
    for where, kept in (('y != "Yes"', frame.y == 0), ('y == "Yes"', frame.y == 1)):
        some = regress.fit(said[:300], formula="x1 ~ 1", where=where, test_data=other[300:])
        assert some.metrics.rows["test"] == kept[300:].sum()
        assert regress.evaluate(some, other[300:]).data.rows_used == kept[300:].sum()
    rule = {"target": "y", "equation": "0.3", "family": "binomial"}
    loss = 2 * metrics.log_loss(frame.y, [0.3] * len(frame))
    assert_allclose(regress.evaluate(said, **rule).metrics.deviance["data"], loss)


def test_the_cost_of_claims_is_a_leak_and_claims_without_exposure_are_counted():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=3000), "e": random.uniform(0.1, 1, 3000)})
    frame["y"] = random.poisson(0.05 * frame.e)
    frame["cost"] = (frame.y * random.gamma(1, 9000, 3000)).round()
    frame.loc[:4, ["e", "y"]] = [[0, 0], [0, 2], [0, 0], [0, 1], [0, 0]]
    result = regress.fit(frame, "y", family="poisson", exposure="e")
    assert finding(result, "target_leak").columns == ("cost",)
    assert "numeric_labels" not in codes(result)
    assert [f["lines"] for f in result.to_dict()["findings"] if "above 0" in f["message"]] == [
        [2, 4]
    ]


def test_a_wild_test_row_is_told_apart_from_the_others():
    frame = drawn("poisson")[["x1", "y"]]
    old, new = frame[:300], frame[300:].copy()
    others = regress.fit(old, "y", family="poisson", test_data=new[1:]).metrics.deviance["test"]
    new.loc[300, "x1"] = 1000
    result = regress.fit(old, "y", family="poisson", test_data=new)
    assert f"from {others:.4g} to" in finding(result, "influential_rows").message
