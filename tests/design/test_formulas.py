"""Formulas, against statsmodels and R."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from r_reference import R, fit
from support import SALES, codes, linear_data

import regress_cli as regress


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("y ~ x0 * x1 * g", "y ~ x0 * x1 * g"),
        ("y ~ (x0 + x1 + g)^2 - x0:g", "y ~ (x0 + x1 + g)**2 - x0:g"),
        ("y ~ g + x0:g", "y ~ g + x0:g"),
        ("y ~ . - day - k + C(k) * g - 1", "y ~ x0 + x1 + C(k) * g - 1"),
        ("log(y) ~ sqrt(k) + log1p(k):x0", "np.log(y) ~ np.sqrt(k) + np.log1p(k):x0"),
        ("y ~ month(day) + weekday(day)", "y ~ C(day.dt.month) + C(day.dt.weekday)"),
        ("y ~ poly(log(k), 2) * g", "y ~ (np.log(k) + I(np.log(k)**2)) * g"),
    ],
)
def test_formulas_equal_statsmodels(ours, theirs):
    frame = linear_data(400, 2, labels=3)
    frame = frame.assign(k=2 + frame.index % 4, day=pd.date_range("2023-01-01", periods=400))
    result, truth = regress.fit(frame, formula=ours, test_size=0), smf.ols(theirs, frame).fit()
    assert result.inference.df_resid == truth.df_resid
    assert_allclose(result.inference.sigma**2, truth.scale)
    assert "aliased_term" not in codes(result)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x0^2", "poly"),
        ("y ~ x0 * x0", r"poly\(x0, 2\)"),
        ("y ~ x0:g:x0", "itself"),
        ("y ~ (x0 - x0)/x1", "no term is left"),
        ("y ~ " + "(" * 60 + "x0" + ")" * 60, "operators"),
        ("y ~ . - typo", "typo"),
        ("y ~ __import__('os')", "__import__"),
        ("y ~ {x0 + 1}", "no column"),
        ("y ~ x0 +", "operators"),
        ("y ~ (x0", "operators"),
        ("y ~ x0 x1", "backticks"),
        ("sqrt(y) ~ x0", "left side"),
        ("y ~ y + x0", "target"),
        ("y ~ log(g)", "labels"),
        ("y ~ month(x0)", "dates"),
        ("y ~ poly(x0, 99)", "degree"),
        ("x0 + x1", "~"),
    ],
)
def test_bad_formulas(formula, message):
    with pytest.raises(regress.UsageError, match=message):
        regress.fit(linear_data(labels=2), formula=formula)


def test_a_formula_and_its_f_tests():
    result = fit(formula="sales ~ poly(tv, 2) + radio * region + log(print)")
    terms = ["(Intercept)", "tv", "tv^2", "log(print)", "radio:region[south]"]
    assert_allclose(result.coefficients.estimate[terms], R["formula"])
    tests = {each.term: each.f for each in result.inference.terms}
    assert_allclose([tests["tv"], tests["radio:region"], tests["radio"]], R["formula_f"])


@pytest.mark.parametrize("formula", [name for name in R.index if "~" in name])
def test_operators_and_label_coding_are_rs(formula):
    frame = pd.read_csv(SALES).dropna().assign(big=lambda f: np.where(f.tv > 150, "yes", "no"))
    result = regress.fit(frame, formula=formula.replace(";", ","), test_size=0)
    assert_allclose([result.inference.sigma, len(result.coefficients)], R[formula])
    assert "aliased_term" not in codes(result)


def test_drop_takes_a_column_out_of_every_term():
    dropped = fit(formula="sales ~ tv * region + poly(radio, 2) + print", drop="region,radio")
    assert dropped.coefficients.equals(fit(formula="sales ~ tv + print").coefficients)
