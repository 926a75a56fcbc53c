"""Labels that are never expanded give the answers of those that are."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from agreement import assert_all_agree
from label_data import both_ways, labelled, sparse_above
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import ElasticNet, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import TIGHT, finding

import regress_cli as regress
from regress_cli.spec import limits

FORMULAS = ["y ~ g + x + k", "y ~ x + g + C(h) + z", "y ~ z * g + C(h):k", "y ~ 0 + g + z", "y ~ g"]


def predicted(result, frame, **options):
    result.save("labels.joblib")
    return regress.predict("labels.joblib", frame, **options).filter(regex="^prediction(_l|_h|$)")


def with_unseen(frame):
    return frame[:60].assign(g=lambda f: f.g.mask(f.c < 3, "new"))


def assert_same(dense, sparse, columns, tolerance=1e-7):
    assert sorted(dense.index) == sorted(sparse.index)
    assert_allclose(sparse.loc[dense.index, columns], dense[columns], tolerance, tolerance / 10)


@pytest.mark.parametrize("seed", range(30))
def test_a_penalised_fit_is_the_dense_one(seed):
    random, frame = np.random.default_rng(seed), labelled(seed)
    model = ["ridge", "lasso", "elasticnet"][seed % 3]
    options = {"formula": FORMULAS[seed % 5], "model": model, "no_scale": random.random() < 0.3}
    options |= {"alpha": 10 ** random.uniform(-4, 3 if model == "ridge" else -0.5)}
    options |= {"weights": "w"} if seed % 2 else {}
    dense, sparse = both_ways(regress.fit, frame, test_size=0, **options)
    assert sparse.model.converged
    assert_allclose(predicted(sparse, frame), predicted(dense, frame), 1e-6)
    if model != "lasso":  # whose split among columns that repeat each other is arbitrary
        assert_same(dense.coefficients, sparse.coefficients, ["estimate", "standardized"], 1e-4)
        new = with_unseen(frame)
        assert_allclose(*(predicted(each, new, interval=0.9) for each in (sparse, dense)), 1e-5)


@pytest.mark.parametrize(
    ("model", "regressor"), [("ridge", Ridge(0.02)), ("elasticnet", ElasticNet(0.02, **TIGHT))]
)
def test_a_penalised_fit_is_scikit_learns_on_dummies(model, regressor):
    frame = labelled(0, 2000, (250, 220))
    dummies = pd.get_dummies(frame[["x", "g", "h"]], columns=["g", "h"], dtype=float)
    expected = make_pipeline(StandardScaler(), regressor).fit(dummies, frame.y).predict(dummies)
    result = regress.fit(frame, formula="y ~ x + g + C(h)", model=model, alpha=0.02, test_size=0)
    assert_allclose(predicted(result, frame).prediction, expected, 1e-7)


ERRORS = [{}, {"se": "hc1"}, {"se": "hc3"}, {"cluster": "c"}, {"cluster": "g"}]


@pytest.mark.parametrize("seed", range(20))
def test_an_unpenalised_fit_has_the_dense_ones_errors_and_intervals(seed):
    family = ["gaussian", "gaussian", "poisson", "gamma"][seed % 4]
    frame = labelled(seed, 500, (25, 8), family).groupby("g").filter(lambda rows: len(rows) > 3)
    formula = ["y ~ poly(x, 2) + g + k", "y ~ 0 + g + z * k", "y ~ g + C(h) + z"][seed % 3]
    options = {"formula": formula, "family": family, "test_size": 0} | ERRORS[seed % 5]
    options |= {"weights": "w"} if seed % 2 else {}
    options |= {"reference": f"g={frame.g.iloc[0]}"} if seed % 3 == 2 else {}
    dense, sparse = both_ways(regress.fit, frame, **options)
    assert_same(
        dense.coefficients, sparse.coefficients, ["estimate", "std_error", "standardized"], 1e-6
    )
    assert_same(dense.vif, sparse.vif, ["vif", "df"])
    tests = [
        pd.DataFrame(
            [(t.df, t.f) for t in r.inference.terms],
            [t.term for t in r.inference.terms],
            dtype=float,
        )
        for r in (dense, sparse)
    ]
    if not ERRORS[seed % 5]:
        assert_same(*tests, [0, 1], 1e-6)
        assert sparse.inference.f == pytest.approx(dense.inference.f)
    assert sparse.inference.df_resid == dense.inference.df_resid
    for kind in ("mean", "prediction"):
        ours, theirs = (
            predicted(r, frame, interval=0.9, interval_kind=kind) for r in (sparse, dense)
        )
        assert_allclose(ours, theirs, 1e-6)


@pytest.mark.parametrize("seed", range(9))
def test_a_penalised_family_is_the_dense_one(seed):
    family, model = (
        ["poisson", "gamma", "binomial"][seed % 3],
        ["ridge", "lasso", "elasticnet"][seed // 3],
    )
    frame, formula = labelled(seed, family=family), FORMULAS[seed % 5]
    options = {"model": model, "family": family, "alpha": 3 if model == "ridge" else 0.01}
    dense, sparse = both_ways(regress.fit, frame, formula=formula, test_size=0, **options)
    assert_allclose(predicted(sparse, frame), predicted(dense, frame), 1e-5)


@pytest.mark.parametrize(
    "options",
    [
        {"l1_ratio": 0.5},
        {"model": "ridge", "metric": "mae", "weights": "w", "log_target": True},
        {"model": "ols,ridge", "missing": "mean", "time": "c"},
        {"model": "ridge,elasticnet", "l1_ratio": 0.5, "family": "poisson"},
    ],
)
def test_a_search_has_the_dense_ones_grid_and_scores(options):
    frame = labelled(1, sizes=(60, 8)).assign(
        z=lambda f: f.z.mask(f.w > 1.9), y=lambda f: f.y.round()
    )
    dense, sparse = both_ways(regress.tune, frame, formula="y ~ g + x + z", **options)
    columns = ["alpha", "score", "train_score"]
    assert_allclose(sparse.candidates[columns], dense.candidates[columns], 1e-4)


@pytest.mark.parametrize("formula", FORMULAS[1:4])
@pytest.mark.parametrize("options", [{"weights": "w"}, {"family": "poisson"}])
def test_grid_search_over_the_pipeline_gives_the_same_scores(formula, options):
    frame = labelled(2).assign(y=lambda f: f.y.round())
    options = options | {"model": "ridge,elasticnet", "l1_ratio": 0.5, "alphas": "0.01,0.1"}
    with sparse_above(10):
        ours, grid = (
            regress.tune(frame, formula=formula, search=s, **options) for s in ("auto", "grid")
        )
    assert_allclose(ours.candidates.score, grid.candidates.score, 1e-5)


@pytest.mark.parametrize("solver", ["gd", "sgd"])
@pytest.mark.parametrize(
    "options", [{}, {"model": "ridge", "alpha": 30}, {"model": "lasso", "alpha": 0.05}]
)
def test_descent_reaches_the_exact_fit(solver, options):
    frame, options = labelled(3, 1500, (250, 8)), {"formula": "y ~ x + g", "test_size": 0} | options
    exact, descended = (regress.fit(frame, solver=way, **options) for way in ("exact", solver))
    assert descended.model.converged
    assert descended.model.distance_from_exact < 1e-3
    assert_allclose(predicted(descended, frame), predicted(exact, frame), 1e-3)
    assert list(descended.coefficients.index) == list(exact.coefficients.index)


@pytest.mark.parametrize(
    "options", [{}, {"weights": "w"}, {"family": "poisson"}, {"model": "ridge"}]
)
def test_a_diagnosis_is_the_dense_one(options):
    frame = labelled(4, 600, (30, 8)).assign(y=lambda f: f.y.round())
    dense, sparse = both_ways(regress.diagnose, frame, formula="y ~ g + x + z", **options)
    assert_same(dense.checks, sparse.checks, ["statistic", "p_value"], 1e-5)
    columns = dense.row_stats.select_dtypes("number").columns
    assert_allclose(sparse.row_stats[columns], dense.row_stats[columns], 1e-5, 1e-7)
    assert_allclose(sparse.correlations, dense.correlations)


def test_a_feature_that_the_labels_explain_is_said_to_be_so():
    frame = labelled(5, 1500, (250, 8))
    frame["size"] = frame.g.str[1:].astype(int)
    result = regress.fit(frame.assign(near=frame["size"] + frame.z), formula="y ~ x + near + g")
    assert "near most by g" in finding(result, "collinearity").message
    result = regress.fit(frame, formula="y ~ size + x + g")
    assert "size varies only with g" in finding(result, "aliased_term").message


def test_a_label_with_no_count_is_separated():
    frame = labelled(6, 600, (30, 8), "poisson").assign(y=lambda f: f.y * (f.g != "g7"))
    dense, sparse = both_ways(
        regress.fit, frame, formula="y ~ x + g", family="poisson", test_size=0
    )
    assert finding(sparse, "separation").message == finding(dense, "separation").message
    assert_allclose(sparse.coefficients.std_error.x, dense.coefficients.std_error.x, 1e-5)
    new = with_unseen(frame)
    assert_allclose(predicted(sparse, new), predicted(dense, new), 1e-5, 1e-8)


@pytest.mark.parametrize(
    "options",
    [
        {"formula": "y ~ x + g + k"},
        {"formula": "log(y) ~ z * g + C(h)", "model": "ridge", "alpha": 50},
        {"formula": "y ~ 0 + g + k:C(h)", "model": "elasticnet", "alpha": 0.01, "no_scale": True},
        {"formula": "y ~ x + g", "model": "ridge", "alpha": 9, "family": "gamma", "exposure": "w"},
    ],
)
def test_the_command_the_pipeline_and_sql_agree(options):
    frame = labelled(7, 2000, (260, 230)).assign(g=lambda f: f.g.mask(f.g == "g1", ""))
    result, new = regress.fit(frame, test_size=0, **options), with_unseen(frame)
    ours = assert_all_agree(result, new).prediction
    assert_allclose(clone(result.pipeline).fit(frame, frame.y).predict(new), ours, 1e-5)


@pytest.mark.parametrize(
    "options",
    [{"absorb": "id"}, {"categorical": "id", "model": "lasso", "alphas": "0.01,0.001"}],
)
def test_a_model_file_takes_under_100_bytes_a_label_and_opens_whole(options):
    sizes = []
    for labels in (11_000, 22_000):
        frame = labelled(8, 70_000).assign(id=9 * 10**18 + np.arange(70_000) % labels)
        result = regress.fit(frame, "y", features="x,id", test_size=0, **options)
        result.save("m.joblib")
        sizes.append(Path("m.joblib").stat().st_size)
    assert sizes[1] - sizes[0] < 100 * 11_000
    pd.testing.assert_frame_equal(regress.load("m.joblib").coefficients, result.coefficients)


def test_each_kind_of_fit_has_its_limit_of_labels(monkeypatch):
    monkeypatch.setattr(limits, "LABELS", 20)
    frame = labelled(9)
    with pytest.raises(regress.DataError, match=r"over 20 labels(.|\n)*--absorb g(.|\n)*ridge"):
        regress.fit(frame, formula="y ~ x + g")
    tuned = regress.tune(frame, formula="y ~ x + g", model="ols,ridge")
    assert "more than 20 labels" in " ".join(tuned.to_dict()["notes"])
    monkeypatch.setattr(limits, "MANY_LABELS", 30)
    for options in ({"absorb": "g"}, {"model": "ridge"}):
        with pytest.raises(regress.DataError, match="over 30 labels"):
            regress.fit(frame, formula="y ~ x + g", **options)


@pytest.mark.parametrize(
    ("labels", "options", "advice"),
    [
        (300, {}, ["--absorb g", "--categorical g"]),
        (1500, {}, ["--absorb g", "--model ridge --categorical g"]),
        (1500, {"model": "lasso", "alpha": 0.1}, ["To use it, add --categorical g."]),
        (10**6, {}, []),
    ],
)
def test_text_with_many_labels_is_set_aside_with_advice_that_works(labels, options, advice):
    frame = labelled(0, 9000, (labels, 8))[["g", "x", "y"]]
    given = finding(regress.fit(frame, "y", **options), "column_set_aside").advice
    assert all(each in given for each in advice)
    assert bool(given) == bool(advice)
