"""I(), the calendar and splines, against fits to columns that pandas worked out."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from agreement import assert_all_agree
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import KFold
from support import codes, estimates, finding, linear_data

import regress_cli as regress

FRAME = linear_data(400, 3, labels=3).assign(
    k=lambda f: 1 + f.index % 7, day=pd.date_range("2022-01-01", periods=400, freq="53h")
)


def pieces(x, knots):
    """By differences of hinges, which is not how the product makes them."""
    hinges = [x, *(np.maximum(x - knot, 0) for knot in knots), 0 * x]
    return -np.diff(hinges, axis=0).T


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("I(y/k*100) ~ x0 + I(x1 > 3) + log(I(k/2))", "I(y/k*100) ~ x0 + I(x1 > 3) + np.log(k/2)"),
        ("log(I(y*k)) ~ . - day - g", "np.log(y*k) ~ x0 + x1 + x2"),
        ("y ~ I(x0^2) + abs(x1) * g + log(k + 1)", "y ~ I(x0**2) + abs(x1) * g + np.log(k + 1)"),
        ("y ~ I(g == 'l1') : x0 + factor(k)", "y ~ I((g == 'l1') * x0) + C(k)"),
        ("y ~ C(max(k, 4)) + poly(x0/k, 2)", "y ~ C(k.clip(4)) + I(x0/k) + I((x0/k)**2)"),
        ("y ~ year(day) + quarter(day)", "y ~ day.dt.year + C(day.dt.quarter)"),
        ("y ~ hour(day) + C(year(day))", "y ~ C(day.dt.hour) + C(day.dt.year)"),
        ("y ~ I(day >= '2023-01-01') * x0", "y ~ I(day >= '2023-01-01') * x0"),
    ],
)
def test_derived_terms_equal_statsmodels(ours, theirs):
    result, truth = regress.fit(FRAME, formula=ours, test_size=0), smf.ols(theirs, FRAME).fit()
    assert result.inference.df_resid == truth.df_resid
    assert_allclose(result.inference.sigma**2, truth.scale)
    assert_all_agree(result, FRAME)
    assert "data" not in regress.evaluate(result, FRAME).metrics.index


@pytest.mark.parametrize(
    ("term", "x", "knots"),
    [
        ("spline(x1, [9, -2.5])", FRAME.x1, [-2.5, 9]),
        ("spline(x1, 4)", FRAME.x1, FRAME.x1.quantile([0.25, 0.5, 0.75])),
        ("spline(log(k), 2)", np.log(FRAME.k), [np.log(4)]),
        ("spline(day, ['2023-01-01'])", FRAME.index * 53 / 24 + 18993, [19358]),
    ],
)
def test_a_splines_coefficients_are_its_slopes(term, x, knots):
    result = regress.fit(FRAME, formula=f"y ~ {term}", test_size=0)
    truth = sm.OLS(FRAME.y, sm.add_constant(pieces(np.array(x), knots))).fit()
    assert_allclose(estimates(result), truth.params, 1e-7)
    assert_allclose(result.coefficients.std_error, truth.bse, 1e-7)
    assert_allclose(*result.model.knots.values(), knots)
    assert_all_agree(result, FRAME)


def test_pieces_are_named_by_their_ranges():
    result = regress.fit(FRAME, formula="y ~ spline(x1, [0, 7.5]) + spline(day, ['2023-01-01'])")
    names = ["x1[<0]", "x1[0 to 7.5]", "x1[>7.5]", "day[<2023-01-01]", "day[>2023-01-01]"]
    assert list(result.coefficients.index[1:]) == names
    assert result.vif.df.to_dict() == {"x1": 3, "day": 2}


def test_knots_are_learned_inside_each_fold():
    frame = FRAME.assign(x1=np.exp(FRAME.x0), y=FRAME.y + np.cos(2 * FRAME.x0))
    errors = []
    for train, held in KFold(5, shuffle=True, random_state=42).split(frame):
        x = sm.add_constant(pieces(frame.x1.values, frame.x1[train].quantile([1 / 3, 2 / 3])))
        errors += list(frame.y[held] - sm.OLS(frame.y[train], x[train]).fit().predict(x[held]))
    result = regress.evaluate(frame, formula="y ~ spline(x1, 3)", test_size=0)
    assert_allclose(result.metrics.mse["cv"], np.mean(np.square(errors)))


@pytest.mark.parametrize("missing", ["drop", "mean"])
def test_the_engines_agree_and_the_pipeline_refits(missing):
    frame = linear_data(300, 3, labels=3, gaps=0.1)
    options = {"formula": "y ~ spline(x0, 4) * g + I(x1/(1 + abs(x2)))", "missing": missing}
    options |= {"model": "ols,ridge", "alphas": [0.1, 10], "test_size": 0}
    quick, grid = (regress.tune(frame, search=each, **options) for each in ("auto", "grid"))
    assert_allclose(quick.candidates.score, grid.candidates.score, 1e-7)
    ours = assert_all_agree(quick, frame).dropna(subset="prediction")
    rows = frame.loc[ours.index]
    assert_allclose(clone(quick.pipeline).fit(rows, rows.y).predict(rows), ours.prediction)


def test_knots_that_tie_are_reported():
    frame = FRAME.assign(x0=FRAME.x0.clip(3.5))
    result = regress.fit(frame, formula="y ~ spline(x0, 6)")
    assert "aliased_term" in codes(result)
    assert result.coefficients.index.is_unique
    assert_all_agree(result, frame)


def test_a_division_by_zero_is_never_taken_for_a_gap():
    with pytest.raises(regress.DataError, match=r"row 1: I\(x0/\(k - 1\)\) has no value"):
        regress.fit(FRAME, formula="y ~ I(x0/(k - 1))")
    model = regress.fit(FRAME, formula="y ~ I(x0/(k - 1))", where="k > 1", missing="mean")
    new = pd.DataFrame({"x0": [3, 3, np.nan], "k": [2, 1, 2]})
    statuses = assert_all_agree(model, new).prediction_status
    assert list(statuses) == ["ok", "invalid_input", "imputed"]


def test_explain_counts_an_expression_of_one_column_towards_that_column():
    model = regress.fit(FRAME, formula="y ~ x0 + I(x0 > 3) + spline(x1, 2) + I(x2/k)")
    columns = regress.predict(model, FRAME, explain=True).filter(like="contribution_")
    assert [name.partition("_")[2] for name in columns] == ["base", "x0", "x1", "I(x2/k)"]


def test_advice_to_drop_a_derived_term_runs():
    formula = "y ~ x0 + x1 + max(x0, -99)"
    advice = finding(regress.fit(FRAME, formula=formula), "aliased_term").advice
    assert "--drop 'max(x0, -99)'" in advice
    for drop, kept in (("max(x0, -99),x1", ["x0"]), ("x0", ["x1"])):
        assert list(regress.fit(FRAME, formula=formula, drop=drop).coefficients.index[1:]) == kept


def test_the_printed_equation_scores_like_its_model():
    model = regress.fit(FRAME, formula="I(y/2) ~ I(x0 > 3) + log(k) + quarter(day)")
    equation = repr(model).partition("\n  I(y/2) = ")[2].partition("With the")[0]
    scores = regress.evaluate(model, FRAME, equation=f"I(y/2) = {equation}").models
    assert_allclose(scores.xs("test", level="set").rmse, model.metrics.rmse["test"], 5e-3)


def test_users_text_stays_text_in_sql():
    label, name = "'); DROP TABLE data; -- {0}", 'a"{b}'
    frame = FRAME.assign(g=FRAME.g.replace("l1", label)).rename(columns={"x0": name})
    formula = f'y ~ I(g == "{label}") + I(`{name}`^2 - -1)'
    assert_all_agree(regress.fit(frame, formula=formula), frame)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ I(y > 20)", "target"),
        ("y ~ I(x0 + xx1)", r"character 12 .*Did you mean"),
        ("y ~ I(g == 'l7')", "no row has g"),
        ("y ~ I(g)", "holds labels"),
        ("y ~ spline(g, 3)", "labels"),
        ("y ~ spline(x0, 1)", "from 2 to 50"),
        ("y ~ spline(x0)", "number of pieces"),
        ("y ~ spline(day, [2023])", "dates in quotes"),
        ("y ~ log(spline(x0, 3))", "whole term"),
        ("y ~ splin(x0, 3)", "Did you mean spline"),
        ("y ~ x0 > 3", r"I\(\) around"),
    ],
)
def test_bad_terms(formula, message):
    with pytest.raises(regress.UsageError, match=message):
        regress.fit(FRAME, formula=formula)
