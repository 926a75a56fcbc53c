"""Saved models on a file."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import linear_data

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


def test_a_model_that_was_refitted_for_its_errors_says_how_to_compare_it():
    frame = linear_data()
    with pytest.raises(regress.DataError, match=r"test_size=0\.2"):
        regress.evaluate(regress.fit(frame, "y", se="hc3"), regress.fit(frame, "y"), frame)


def test_an_equation_may_be_for_the_log_and_not_for_another_column():
    frame = linear_data().assign(y=lambda f: np.exp(1 + 0.1 * f.x0))
    result = regress.evaluate(frame, target="y", equation="log(y) = 1 + 0.1*x0")
    assert_allclose(result.metrics.r2["data"], 1)
    for left in ("x1", "sqrt(y)"):
        with pytest.raises(regress.UsageError, match="--equation"):
            regress.evaluate(frame, target="y", equation=f"{left} = 1 + 0.1*x0")


def test_one_level_of_confidence_is_used_and_shown():
    frame = linear_data(400)
    low, high = (regress.fit(frame, "y", confidence=level) for level in (0.5, 0.99))
    result = regress.evaluate(low, high, frame)
    assert result.models.coverage.dropna().nunique() == 1
    assert "inside their 50% prediction" in repr(result) and "50% prediction" in repr(low)
    moved = regress.diagnose(low, frame, confidence=0.99)
    assert_allclose(moved.coefficients.ci_low, high.coefficients.ci_low)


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
