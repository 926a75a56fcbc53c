"""A GAM finds what is there, and nothing that is not."""

import numpy as np
import pandas as pd
import pytest
from agreement import assert_all_agree
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import Ridge
from support import codes, drawn_target, finding, invoke

import regress_cli as regress
from regress_cli.gam import sample
from regress_cli.model.frames import chunk_of

CURVES = {
    "wave": lambda x: np.sin(2 * x),
    "bowl": lambda x: x**2 / 2,
    "step": lambda x: 1.5 * np.tanh(6 * x),
    "line": lambda x: 0.7 * x,
}


def curved(seed, rows=1500, noise=0.5):
    """A curve for each of four numbers, an effect for labels, one pair, and a useless column."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.uniform(-2, 2, (rows, 5)), columns=[*CURVES, "idle"])
    frame["g"] = random.choice(["p", "q", "r"], rows)
    signal = sum(curve(frame[name]) for name, curve in CURVES.items())
    signal += (frame.g == "q") + 0.4 * frame.wave * frame.bowl
    return frame.assign(y=signal + noise * random.normal(size=rows))


def gam(frame, **options):
    return regress.fit(
        frame, **{"model": "gam"} | ({} if "formula" in options else {"target": "y"}) | options
    )


def predicted(result, frame, **options):
    result.save("gam.joblib")
    return regress.predict("gam.joblib", frame, **options)


@pytest.mark.parametrize("seed", range(3))
def test_known_curves_are_recovered(seed):
    result = gam(curved(seed))
    shapes = result.shapes
    for name, curve in CURVES.items():
        truth = curve(np.array(shapes.at[name, "values"]))
        assert np.std(shapes.effects[name] - truth) < 0.1
    assert result.model.pairs == ("wave:bowl",)
    assert shapes.words["bowl"].startswith("falls to a low at")
    assert shapes.words["step"].startswith("rises, mostly between -0.")
    assert shapes.words["wave"].startswith("up and down")
    assert '"q"' in shapes.words["g"]
    assert result.metrics.rmse["test"] < 0.56 < 1 < result.metrics.rmse["linear"]


def test_a_line_is_a_line_and_noise_is_dropped_in_most_samples():
    kinds, pairs = [], 0
    for seed in range(10):
        frame = curved(seed, 400)
        frame["y"] = (
            3 + 2 * frame.line - frame.step + np.random.default_rng(seed + 99).normal(size=400)
        )
        result = gam(frame, test_size=0)
        kinds.append(result.shapes.kind)
        pairs += len(result.model.pairs)
        assert result.coefficients.estimate.get("line", 2) == pytest.approx(2, abs=0.2)
    kinds = pd.DataFrame(kinds)
    assert (kinds[["line", "step"]] == "line").mean(axis=None) >= 0.9
    assert (kinds[["wave", "bowl", "idle", "g"]] == "dropped").mean(axis=None) >= 0.8
    assert pairs <= 1


def test_an_exact_line_is_printed_as_one():
    frame = curved(0, 200).assign(y=lambda f: 3 + 2 * f.line)
    result = gam(frame)
    assert_allclose(result.coefficients.estimate, [3, 2], 1e-6)
    assert "y = 3 + 2*line" in repr(result)


def test_pure_noise_gives_a_model_that_still_predicts():
    frame = curved(1, 300).assign(y=np.random.default_rng(5).normal(size=300))[["idle", "g", "y"]]
    result = gam(frame)
    assert set(result.shapes.kind) == {"dropped"}
    assert "no_better_than_baseline" in codes(result)
    assert assert_all_agree(result, frame).prediction.nunique() == 1


@pytest.mark.parametrize("scale", ["plain", "log", "poisson"])
def test_the_scale_is_the_one_that_made_the_data(scale):
    frame, random = curved(2, 2500, noise=0), np.random.default_rng(7)
    targets = {
        "plain": 20 + frame.y + random.normal(size=2500),
        "log": np.exp(frame.y / 2 + 0.1 * random.normal(size=2500)),
        "poisson": drawn_target("poisson", frame.y / 2, random),
    }
    result = gam(frame.assign(y=targets[scale]))
    assert (result.model.link == "identity") == (scale == "plain")
    assert scale != "poisson" or result.model.family == "poisson"
    assert result.metrics.deviance["test"] == result.metrics.mse["test"]
    assert "The model chose" in " ".join(repr(result).split())
    assert not gam(frame.assign(y=targets[scale]), family="gaussian").model.chose_scale


def test_the_slopes_are_scikit_learns_ridge_over_the_learned_terms():
    frame = curved(3).assign(w=lambda f: 1 + f.idle**2)
    step = gam(frame, weights="w", test_size=0).pipeline[-1]
    design = step.design_
    matrix = design.matrix(design.values(chunk_of(frame, design, ()))) / design.penalty_factors
    expected = Ridge(1).fit(matrix, frame.y, frame.w).predict(matrix)
    assert_allclose(step.predict(frame), expected, atol=1e-7)


def awkward(seed, rows=1200):
    """With gaps that mean something, dates, codes, a skewed number and many labels."""
    frame, random = curved(seed, rows), np.random.default_rng(seed + 50)
    days, shop = random.integers(1000, size=rows), random.integers(250, size=rows)
    frame["day"] = (pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")).strftime("%F")
    frame["shop"], frame["zip"] = (
        [f"s{each}" for each in shop],
        9800 + random.integers(20, size=rows),
    )
    frame["size"], is_gap = random.lognormal(size=rows), random.random(rows) < 0.1
    frame["y"] += (
        20 + days / 500 + (days % 7 == 3) + np.sin(shop) + np.sin(frame.zip**2) + 3 * is_gap
    )
    frame["y"] += np.log(frame["size"]) * (1 + (frame.g == "r"))
    return frame.assign(line=frame.line.mask(is_gap), w=random.uniform(1, 2, rows))


def test_it_uses_gaps_dates_codes_and_many_labels_by_default():
    result = gam(awkward(0, 3000), drop="w")
    words = result.shapes.words
    assert "a gap, +" in words["line"]
    assert "a year" in words["day"]
    assert '"Sat"' in words["weekday(day)"]
    assert result.shapes.kind[["zip", "shop"]].eq("labels").all()
    assert "g:size" in result.model.pairs
    assert result.metrics.rmse["test"] < 0.75


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"log_target": True, "weights": "w"},
        {"family": "gamma", "exposure": "w"},
        {"by": "g", "pairs": 0},
        {"formula": "y ~ wave + log(size) + g * step + spline(bowl, 3) + I(idle * 2) + line"},
    ],
)
def test_the_command_the_pipeline_and_sql_agree(options):
    frame = awkward(1)
    result = gam(frame, test_size=0, **options)
    new = awkward(2, 150).assign(
        wave=lambda f: 3 * f.wave, g=lambda f: f.g.mask(f.idle > 1.8, "new")
    )
    new = new[new.g != "new"] if "by" in options else new
    ours = assert_all_agree(result, new).prediction
    weights = {"regressor__sample_weight": frame.w} if "weights" in options else {}
    if "by" not in options:  # a group's Pipeline has the default features of that group
        assert_allclose(
            clone(result.pipeline).fit(frame, frame.y, **weights).predict(new), ours, 1e-6
        )


def test_lags_stay_lines_and_reach_sql():
    frame = curved(4, 400).assign(t=range(400))
    frame["y"] = (frame.y + 1).cumsum()
    result = gam(frame, formula="y ~ lag(y, 1) + bowl", time="t", family="gaussian")
    assert result.coefficients.estimate["lag(y, 1)"] == pytest.approx(1, abs=0.01)
    assert result.metrics.rmse["test"] < 3
    assert_all_agree(result, frame)


@pytest.mark.parametrize("family", ["poisson", "binomial"])
def test_a_family_is_near_its_optimum_from_a_sample(family, monkeypatch):
    frame = curved(5, 6000, noise=0)
    truth = frame.y / 2
    frame["y"] = drawn_target(family, truth, np.random.default_rng(0))
    monkeypatch.setattr(sample, "_FEWEST_ROWS", 2000)
    monkeypatch.setattr(sample, "_ROWS", 2000)
    result = gam(frame, family=family, test_size=0)
    means = predicted(result, frame).prediction
    assert result.model.rows == 6000
    assert means.sum() == pytest.approx(frame.y.sum(), rel=0.01)
    assert np.std(np.log(means if family == "poisson" else means / (1 - means)) - truth) < 0.25


def test_a_formula_keeps_its_terms_and_lets_plain_numbers_bend():
    result = gam(curved(6), formula="y ~ bowl + idle + step:g", pairs=0)
    assert result.shapes.kind["bowl"] == "curve"
    assert result.shapes.kind["idle"] != "dropped"
    assert "step:g[p]" in result.coefficients.index


@pytest.mark.parametrize("most", [0, 1])
def test_pairs_are_capped(most):
    frame = curved(7).assign(y=lambda f: f.y + f.line * f.idle)
    assert gam(frame, pairs=most).model.pairs == ("line:idle",)[:most]


def test_beyond_the_training_range_a_curve_levels_off():
    frame = curved(8)
    far = predicted(gam(frame), pd.concat([frame[:1].assign(bowl=x) for x in (2.5, 20, 2000)]))
    assert set(far.prediction_status) == {"extrapolated"}
    assert np.ptp(far.prediction) < 1e-9


def test_test_rows_teach_nothing_and_the_same_input_gives_the_same_model():
    frame = awkward(3)
    test = np.random.RandomState(42).permutation(len(frame))[:240]
    spoilt = frame.copy()
    spoilt.loc[test, ["y", "wave", "size"]] = (
        spoilt.loc[test[::-1], ["y", "wave", "size"]].to_numpy() * -9
    )
    assert_allclose(*(gam(each).pipeline.predict(frame) for each in (frame, spoilt)), 0)


@pytest.mark.parametrize("options", [{}, {"group": "zip", "weights": "w"}, {"time": "idle"}])
def test_each_fold_learns_afresh_as_under_grid_search(options):
    frame, options = (
        awkward(4, 400).drop(columns=["day", "shop"]),
        options | {"model": "ols,gam", "cv": 3},
    )
    ours, grid = (regress.tune(frame, "y", search=way, **options) for way in ("auto", "grid"))
    assert_allclose(ours.candidates.score, grid.candidates.score, 1e-6)
    assert ours.model.kind == "gam" or "time" in options


def test_rows_of_one_person_do_not_pass_for_evidence():
    random = np.random.default_rng(0)
    people = curved(9, 150)[["wave", "bowl", "idle", "line"]].assign(who=range(150))
    frame = people.assign(y=people.line + random.normal(size=150)).loc[np.repeat(range(150), 12)]
    frame["y"] += 0.1 * random.normal(size=len(frame))
    scores = gam(frame.reset_index(drop=True), group="who", test_size=0.4).metrics.rmse
    assert scores["test"] < 1.05 * scores["linear"]


def test_people_are_told_of_it():
    frame = curved(0, 600)
    assert "--model gam" in repr(regress.tune(frame, "y"))
    assert "--model gam" in finding(regress.diagnose(frame, target="y"), "nonlinearity").advice


def test_every_command_takes_a_saved_gam():
    awkward(5).to_csv("f.csv", index=False)
    assert invoke("fit", "f.csv", "-t", "y", "-m", "gam", "--report", "page.html").exit_code == 0
    for command in (
        ["show"],
        ["evaluate", "f.csv"],
        ["diagnose", "f.csv"],
        ["export", "--to", "json"],
    ):
        done = invoke(command[0], "model.joblib", *command[1:])
        assert done.exit_code == 0
        assert command[0] == "export" or "[wave" not in done.output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "ols", "pairs": 2}, "--pairs is for"),
        ({"alpha": 1}, "has no alpha"),
        ({"degree": 2}, "finds its own"),
        ({"no_intercept": True}, "always has an intercept"),
        ({"formula": "y ~ 0 + line"}, "always has an intercept"),
        ({"solver": "sgd"}, "exact solver only"),
        ({"se": "hc1"}, "is for OLS"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(regress.UsageError, match=message):
        gam(curved(0, 50), **options)
