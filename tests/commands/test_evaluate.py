"""Saved models on a file."""

import numpy as np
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
