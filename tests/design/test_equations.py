"""Equations that are typed in, as rules to score."""

import pytest
from numpy.testing import assert_allclose
from support import linear_data

import regress_cli as regress


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("20", lambda f: 20),
        ("y = -1.5e1 + 2 x0 - x0^2/4", lambda f: -15 + 2 * f.x0 - f.x0**2 / 4),
        ("x0*-3 + a b:x0 + .5*`a b`", lambda f: -3 * f.x0 + f["a b"] * (f.x0 + 0.5)),
        ("2*g[l1] + x0:g[l2]", lambda f: 2 * (f.g == "l1") + f.x0 * (f.g == "l2")),
        ("y = 20 + max(x0, 3)/(1 + (g = 'l1'))", lambda f: 20 + f.x0.clip(3) / (1 + f.g.eq("l1"))),
        ("20 + (x0 >= 3) + (g == 'l1')", lambda f: 20 + (f.x0 >= 3) + (f.g == "l1")),
    ],
)
def test_equations(text, rule):
    frame = linear_data(labels=3).rename(columns={"x1": "a b"})
    metrics = regress.evaluate(frame, target="y", equation=text).metrics
    assert_allclose(
        metrics.mse[["data", "baseline"]],
        [((frame.y - rule(frame)) ** 2).mean(), frame.y.var(ddof=0)],
    )


@pytest.mark.parametrize("text", ["", "2 +", "x0 x1", "typo", "g", "g == 'l9'", "lag(x0, 1)"])
def test_bad_equations(text):
    with pytest.raises(regress.UsageError):
        regress.evaluate(linear_data(labels=3), target="y", equation=[text])


def test_the_printed_equation_is_a_rule_that_scores_like_its_model():
    frame = linear_data(200, 2, labels=2)
    model = regress.fit(frame, "y")
    equation = next(line for line in repr(model).splitlines() if line.startswith("  y = "))
    scores = regress.evaluate(model, frame, equation=equation).models.xs("test", level="set")
    assert_allclose(scores.rmse, model.metrics.rmse["test"], 5e-3)


def test_a_rule_with_no_value_names_the_row():
    with pytest.raises(regress.DataError, match=r"row 1: .* no value"):
        regress.evaluate(linear_data(), target="y", equation="x0/0")


def test_a_power_of_zero_is_one():
    frame = linear_data()
    result = regress.evaluate(frame, target="y", equation="19 + x0^0")
    assert_allclose(result.metrics.mae["data"], abs(frame.y - 20).mean())
