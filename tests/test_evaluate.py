"""Saved models and equations on a file, and gates."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import codes, linear_data

import regress_cli as regress


@pytest.mark.parametrize("options", [{}, {"group": "who"}, {"time": "who"}, {"missing": "drop"}])
def test_a_model_knows_its_file_in_any_dialect_and_with_rows_appended(options):
    frame = linear_data(150, labels=3, gaps=0.1).assign(who=lambda f: f.index % 30)
    model = regress.fit(frame[:120], "y", **options)
    frame.to_csv("more.csv", index=False, sep=";", decimal=",")
    metrics = regress.evaluate(model, "more.csv").metrics
    assert_allclose(metrics.loc[["train", "test"]], model.metrics.loc[["train", "test"]])
    errors = (regress.predict(model, frame[120:]).prediction - frame.y[120:]).dropna()
    assert_allclose(metrics.loc["data", ["rows", "mae"]], [len(errors), errors.abs().mean()])


@pytest.mark.parametrize(
    "change", [lambda f: f.sort_values("y"), lambda f: f[1:], lambda f: f.drop(columns="who")]
)
def test_training_rows_that_cannot_be_kept_apart_are_noticed(change):
    frame = linear_data().assign(who=lambda f: f.index % 30)
    model = regress.fit(frame, "y", group="who")
    assert "duplicate_rows" in codes(regress.evaluate(model, change(frame)), "warning")
    assert "duplicate_rows" not in codes(regress.evaluate(model, linear_data(seed=1)))


def test_a_gate_on_a_check_that_is_not_run_cannot_pass():
    with pytest.raises(regress.UsageError, match="diagnose"):
        regress.fit(linear_data(), "y", fail_on="heteroscedasticity")


def test_models_are_compared_on_rows_that_none_trained_on():
    frame = linear_data(400)
    models = [regress.fit(frame, "y", seed=seed, test_size=0.5) for seed in (1, 2)]
    tests = [set(np.random.RandomState(seed).permutation(400)[:200]) for seed in (1, 2)]
    common = frame.loc[sorted(tests[0] & tests[1])]
    scores = regress.evaluate(*models, frame).models.xs("test", level="set")
    assert_allclose(
        scores.mae, [abs(regress.predict(m, common).prediction - common.y).mean() for m in models]
    )
    with pytest.raises(regress.DataError, match="none of them trained on"):
        regress.evaluate(models[0], regress.fit(frame, "y", test_size=0), frame)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("20", lambda f: 20),
        ("y = -1.5e1 + 2 x0 - x0^2/4", lambda f: -15 + 2 * f.x0 - f.x0**2 / 4),
        ("x0*-3 + a b:x0 + .5*`a b`", lambda f: -3 * f.x0 + f["a b"] * (f.x0 + 0.5)),
        ("2*g[l1] + x0:g[l2]", lambda f: 2 * (f.g == "l1") + f.x0 * (f.g == "l2")),
    ],
)
def test_equations(text, rule):
    frame = linear_data(labels=3).rename(columns={"x1": "a b"})
    metrics = regress.evaluate(frame, target="y", equation=text).metrics
    assert_allclose(
        metrics.mse[["data", "baseline"]],
        [((frame.y - rule(frame)) ** 2).mean(), frame.y.var(ddof=0)],
    )


@pytest.mark.parametrize("text", ["", "2 +", "x0 x1", "1/x0", "log(x0)", "typo", "g", "x0/0"])
def test_bad_equations(text):
    with pytest.raises(regress.UsageError):
        regress.evaluate(linear_data(labels=3), target="y", equation=[text])


def test_the_printed_equation_is_a_rule_that_scores_like_its_model():
    frame = linear_data(200, 2, labels=2)
    model = regress.fit(frame, "y")
    equation = next(line for line in repr(model).splitlines() if line.startswith("  y = "))
    scores = regress.evaluate(model, frame, equation=equation).models.xs("test", level="set")
    assert_allclose(scores.rmse, model.metrics.rmse["test"], 5e-3)


def test_gates():
    frame = linear_data()
    r2 = regress.fit(frame, "y").metrics.r2["test"]
    regress.fit(frame, "y", require=[f"r2>={r2 - 1e-9}", "cv.rmse < 2", "train.mae>0"])
    with pytest.raises(regress.GateError, match=r"test\.r2"):
        regress.fit(frame, "y", require=f"r2>={r2 + 1e-9}", out="m.joblib")
    with pytest.raises(regress.UsageError, match="cannot be computed"):
        regress.fit(frame, "y", require="r2>0", test_size=0, out="m.joblib")
    with pytest.raises(regress.GateError, match="too_few_rows"):
        regress.fit(frame[:8], "y", fail_on="warning", out="m.joblib")
    assert not Path("m.joblib").exists()


def test_results_display_in_a_notebook_without_markup_from_the_data():
    result = regress.tune(linear_data().rename(columns={"x0": "<b>"}), "y")
    assert "&lt;b&gt;" in result._repr_html_()
    assert "<b>" not in result._repr_html_()
    assert isinstance(result.candidates, pd.DataFrame)
