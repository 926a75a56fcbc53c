"""Absorbed effects, against fixest and against the same model with dummies."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from agreement import assert_all_agree
from label_data import labelled
from numpy.testing import assert_allclose
from sklearn.base import clone
from support import ROOT, STATSMODELS, codes, finding

import regress_cli as regress

PANEL = pd.read_csv(ROOT / "tests/reference/panel.csv")
FIXEST = pd.read_csv(ROOT / "tests/reference/fixest_values.csv").groupby("name").value.apply(list)
POISSON = {"family": "poisson"}
FITS = {
    "one": ("y ~ x + z | worker", {}),
    "three": ("y ~ x + z | worker + firm + year", {}),
    "hc1": ("y ~ x + z | worker + firm", {"se": "hc1"}),
    "clustered": ("y ~ x + z | worker + firm + year", {"cluster": "worker"}),
    "nested": ("y ~ x + z | worker + year", {"cluster": "team"}),
    "nested_and_absorbed": ("y ~ x + z | worker + team", {"cluster": "team"}),
    "crossed": ("y ~ x + z", {"absorb": "worker", "cluster": "firm"}),
    "two_way": ("y ~ x + z | worker + year", {"cluster": "firm,year"}),
    "two_way_alone": ("y ~ x + z", {"cluster": ["worker", "firm"]}),
    "two_way_clipped": ("y ~ x + z + C(year)", {"cluster": "firm,year"}),
    "weighted": ("y ~ x + z | worker + firm", {"weights": "w", "cluster": "firm"}),
    "driscoll_kraay": ("y ~ x + z | worker", {"hac": 1, "time": "year"}),
    "poisson": ("n ~ x + z | worker + firm + year", POISSON | {"cluster": "worker"}),
    "poisson_hc1": ("n ~ x + z | worker", POISSON | {"weights": "w", "se": "hc1"}),
    "poisson_exposure": (
        "n ~ x + z | worker + firm",
        POISSON | {"exposure": "w", "cluster": "firm,year"},
    ),
}


def fit(frame, formula, **options):
    return regress.fit(frame, formula=formula, **{"test_size": 0} | options)


def predicted(result, frame, **options):
    result.save("absorbed.joblib")
    return regress.predict("absorbed.joblib", frame, **options)


def was_fitted(predictions):
    """A negative prediction of a target that never was is `extrapolated` too."""
    status = predictions.prediction_status
    return (status == "ok") | ((status == "extrapolated") & (predictions.prediction < 0))


@pytest.mark.parametrize("name", FITS)
def test_rows_estimates_errors_and_predictions_are_fixests(name):
    formula, options = FITS[name]
    result = regress.fit(PANEL, formula=formula, **options)
    rows, within_r2, *table = FIXEST[name][:8]
    assert result.model.rows == rows
    assert_allclose(np.array(result.inference.within_r2, float), within_r2, 1e-9)
    ours = result.coefficients.loc[["x", "z"], ["estimate", "std_error", "p_value"]]
    assert_allclose(ours.to_numpy().T.ravel(), table, 1e-5 if "family" in options else 1e-7)
    predictions = predicted(result, PANEL)
    fitted = predictions.prediction[was_fitted(predictions)]
    assert len(fitted) == rows
    assert_allclose(fitted[:3], FIXEST[name][8:], 1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_an_absorbed_fit_is_the_fit_with_dummies(seed):
    family, absorbed = (
        ["gaussian", "poisson"][seed % 2],
        [["g"], ["g", "h"], ["h", "k", "g"]][seed % 3],
    )
    frame, weights = labelled(seed, 600, family=family), {"weights": "w"} if seed % 4 > 1 else {}
    result = fit(frame, "y ~ x * z", absorb=absorbed, family=family, **weights)
    predictions = predicted(result, frame)
    kept = frame[was_fitted(predictions)]
    formula = "y ~ x * z + " + " + ".join(f"C({name})" for name in absorbed)
    settings = {"family": STATSMODELS.get(family), "var_weights": kept.w if weights else None}
    dummies = smf.glm(formula, kept, **settings).fit(scale="X2", tol=1e-12)
    terms = ["x", "z", "x:z"]
    assert list(result.coefficients.index) == terms
    assert result.inference.df_resid == dummies.df_resid
    assert_allclose(result.coefficients.estimate, dummies.params[terms], 1e-6)
    assert_allclose(result.coefficients.std_error, dummies.bse[terms], 1e-6)
    assert_allclose(predictions.prediction[kept.index], dummies.fittedvalues, 1e-7)


@pytest.mark.parametrize("se", ["hc0", "hc2", "hc3"])
def test_one_absorbed_column_has_the_leverages_of_its_dummies(se):
    frame = labelled(3).groupby("g").filter(lambda rows: len(rows) > 1)
    dummies = smf.wls("y ~ x + z + g", frame, weights=frame.w).fit(cov_type=se.upper())
    result = fit(frame, "y ~ x + z | g", weights="w", se=se)
    assert_allclose(result.coefficients.std_error, dummies.bse[["x", "z"]], 1e-9)


def test_a_chain_of_firms_with_one_mover_between_each_two_is_solved():
    random, firms = np.random.default_rng(0), 300
    worker = np.repeat(np.arange(4 * firms), 3)
    firm = np.minimum(worker // 4 + (np.arange(len(worker)) % 12 == 11), firms - 1)
    levels = random.normal(size=4 * firms)[worker] + firm / 10
    x = levels + random.normal(size=len(worker))
    frame = pd.DataFrame({"worker": worker, "firm": firm, "x": x, "y": 2 * x + levels, "v": levels})
    result = fit(frame, "y ~ x + v | worker + firm")
    assert_allclose(result.coefficients.estimate, [2, np.nan], 1e-10)
    assert result.model.converged
    assert_allclose(predicted(result, frame).prediction, frame.y, atol=1e-7)


def test_singletons_are_dropped_until_none_is_left_and_are_counted():
    frame = labelled(1, sizes=(10, 8))
    chain = pd.DataFrame({"g": ["a", "a", "b", "b"], "h": [1, 2, 2, 1000], "x": 1.0, "y": 1.0})
    result = fit(pd.concat([frame, chain]), "y ~ x | g + h")
    assert (result.data.rows_used, result.inference.singletons) == (400, 4)
    assert [(each.name, each.levels) for each in result.inference.absorbed] == [("g", 10), ("h", 8)]
    assert "4 singletons" in finding(result, "rows_dropped").message
    with pytest.raises(regress.DataError, match="fit every training row exactly"):
        fit(frame.assign(row=range(400)), "y ~ x | row")


def test_labels_with_no_count_are_dropped_from_training_and_never_from_the_test_rows():
    result = fit(PANEL, "n ~ x | worker", test_size=0.3, **POISSON)
    gaussian = fit(PANEL, "y ~ x | worker", test_size=0.3)
    assert result.data.test_rows == gaussian.data.test_rows
    assert result.data.train_rows < gaussian.data.train_rows
    assert "whose n is all 0" in finding(result, "rows_dropped").message
    assert np.isfinite(result.metrics.deviance["test"])


@pytest.mark.parametrize("options", [{}, {"test_size": 0}, {"test_size": 0.3, **POISSON}])
def test_a_saved_model_knows_which_rows_of_its_file_it_was_fitted_on(options):
    result = regress.fit(PANEL, formula="n ~ x | worker + firm", **options)
    result.save("m.joblib")
    again = regress.diagnose("m.joblib", PANEL)
    assert again.data.train_rows == result.model.rows
    if options:
        assert_allclose(again.metrics.rmse, result.metrics.rmse)


@pytest.mark.parametrize(
    ("term", "relation"),
    [("team", "team varies only with worker"), ("I(x + year)", "= 1*x + effects of year")],
)
def test_a_term_that_the_effects_swallow_is_aliased(term, relation):
    result = fit(PANEL, f"y ~ x + {term} | worker + year")
    assert_allclose(
        result.coefficients.estimate,
        [fit(PANEL, "y ~ x | worker + year").coefficients.estimate.x, np.nan],
    )
    assert relation.replace("1*", "") in finding(result, "aliased_term").message.replace("1*", "")


def test_a_row_that_joins_two_unconnected_sets_is_flagged():
    frame = labelled(2, sizes=(10, 6))
    both = pd.concat([frame, frame.assign(g=frame.g + "b", h=-frame.h, y=frame.y + frame.z)])
    new = pd.DataFrame({"x": 100, "g": ["g1", "g1b", "g1", "new"], "h": [1003, -1003, -1003, 1003]})
    result = fit(both, "y ~ x | g + h", test_data=new.assign(y=10.0), test_size=None)
    statuses = predicted(result, new).prediction_status
    assert list(statuses) == ["ok", "ok", "unseen_level", "unseen_level"]
    assert any("1 held-out row with labels of" in each for each in result.findings.message)


def test_an_unseen_label_gets_the_average_effect():
    frame = labelled(4, sizes=(10, 6))
    result, rows = fit(frame, "y ~ x | g + h"), frame.assign(x=100, h=1003)
    average = predicted(result, rows).prediction.mean()
    assert_allclose(predicted(result, rows[:1].assign(g="new")).prediction, average)


@pytest.mark.parametrize("options", [{}, {"log_target": True}, {"exposure": "w", **POISSON}])
def test_the_command_the_pipeline_and_sql_agree(options):
    frame = labelled(5, 3000, (300, 250))
    frame["g"] = frame.g.map(lambda g: "".join(chr(ord(c) + 49) for c in g[1:]) + "son")
    frame["y"] = frame.y.clip(1).round()
    result = fit(frame, "y ~ x + k | g + h", **options)
    new = frame[:200].assign(g=lambda f: f.g.mask(f.c < 3, "new").mask(f.c > 20, f.g.str.upper()))
    ours = assert_all_agree(result, new.assign(h=new.h.mask(new.c == 7, 5)))
    assert {"ok", "unseen_level"} <= {*ours.prediction_status}
    kept = frame[predicted(result, frame).prediction_status != "unseen_level"]
    refitted = clone(result.pipeline).fit(kept, kept.y)
    assert_allclose(refitted.predict(new), result.pipeline.predict(new), 1e-7)


def test_intervals_cover_new_rows_of_labels_that_have_few():
    random, labels = np.random.default_rng(0), 3000
    frame = pd.DataFrame({"g": np.tile(np.arange(labels), 3), "x": random.normal(size=3 * labels)})
    frame["y"] = frame.x + 3 * random.normal(size=labels)[frame.g] + random.normal(size=3 * labels)
    result, new = fit(frame[:-labels], "y ~ x | g"), frame[-labels:]
    bounds = predicted(result, new, interval=0.9)
    assert new.y.between(bounds.prediction_low, bounds.prediction_high).mean() == pytest.approx(
        0.9, abs=0.02
    )
    with pytest.raises(regress.UsageError, match="each label's standard error"):
        predicted(result, new, interval=0.9, interval_kind="mean")
    assert "overfitting" not in codes(regress.fit(frame, formula="y ~ x | g"))


def test_ids_of_19_digits_stay_apart():
    frame = labelled(6, sizes=(10, 6))
    frame.assign(h=9_000_000_000_000_000_000 + frame.h).to_csv("long.csv", index=False)
    long, short = (fit(data, "y ~ x | h", cluster="h") for data in ("long.csv", frame))
    assert long.inference.clusters == 6
    assert_allclose(long.coefficients.std_error, short.coefficients.std_error)
    assert_allclose(predicted(long, "long.csv").prediction, predicted(short, frame).prediction)


def test_spellings_of_one_label_are_one_effect_and_a_gap_drops_its_row():
    frame = labelled(7)
    typed = frame.assign(k=frame.k.mask(frame.c < 5, " " + frame.k.str.title()).mask(frame.c > 22))
    assert_allclose(
        fit(typed, "y ~ x | k + g").coefficients.std_error,
        fit(frame[frame.c <= 22], "y ~ x | k + g").coefficients.std_error,
    )


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_cross_validation_is_that_of_grid_search(family):
    frame = labelled(8, family=family).assign(y=lambda f: f.y * (f.g != "g3"))
    options = {"absorb": "g,h", "features": "x", "model": "ols", "degree": "1,2", "family": family}
    ours, grid = (regress.tune(frame, "y", search=way, **options) for way in ("auto", "grid"))
    assert_allclose(ours.candidates.score, grid.candidates.score, 1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"absorb": "g", "model": "ridge"}, "Only --model ols absorbs"),
        ({"formula": "y ~ x | g", "family": "gamma"}, "Only --model ols absorbs"),
        ({"absorb": "g", "solver": "sgd"}, "Only the exact solver"),
        ({"formula": "y ~ x - 1 | g"}, "hold the intercept"),
        ({"formula": "y ~ x | g^h"}, "columns to absorb, joined by"),
        ({"formula": "y ~ x | g +"}, "columns to absorb, joined by"),
        ({"formula": "y ~ x | nothing"}, 'no column "nothing"'),
        ({"absorb": "y"}, "is the target"),
        ({"absorb": "g,h", "se": "hc3"}, "one absorbed column only"),
        ({"cluster": "g,h,c"}, "one column or two"),
        ({"absorb": "g", "drop": "g"}, "is absorbed"),
        ({"absorb": "g", "reference": "g=g1"}, "is absorbed"),
        ({"formula": "y ~ x | g[z]"}, "a slope for each label"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(regress.UsageError, match=message):
        regress.fit(labelled(0), "y", **options)


def test_a_label_of_zeros_is_predicted_as_low_as_any():
    result = fit(PANEL, "n ~ x | worker + year", **POISSON)
    rows = PANEL.groupby("worker").n.agg(["sum", "size"]).query("size > 1").reset_index()
    predictions = predicted(result, rows.assign(x=0, year=2004))
    zeros, others = (predictions[(rows["sum"] == 0) == side] for side in (True, False))
    assert_allclose(zeros.prediction, others.prediction.min())
    assert set(zeros.prediction_status) == {"extrapolated"}


def test_a_target_that_varies_only_with_the_effects_is_refused():
    with pytest.raises(regress.DataError, match="varies only with worker"):
        fit(PANEL, "team ~ x | worker")


def test_ids_that_a_float_has_rounded_are_refused():
    frame = labelled(6, sizes=(10, 6))
    frame["h"] += 9 * 10**18
    with pytest.raises(regress.DataError, match="lost their last"):
        fit(frame.astype({"h": float}), "y ~ x | h")
    with pytest.raises(ValueError, match="lost their last"):
        fit(frame, "y ~ x | h").pipeline.predict(frame.astype({"h": float}))


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_a_date_is_one_label_as_text_and_as_a_timestamp(zone):
    frame = labelled(9, sizes=(10, 6))
    stamped = frame.assign(h=pd.to_datetime(frame.h, unit="D").dt.tz_localize(zone))
    written = stamped.assign(h=stamped.h.dt.strftime("%FT%TZ" if zone else "%F"))
    expected = predicted(fit(frame, "y ~ x | h"), frame).prediction
    for training, new in ((stamped, written), (written, stamped)):
        assert_allclose(assert_all_agree(fit(training, "y ~ x | h"), new).prediction, expected)
