"""OLS against statsmodels, scikit-learn and exact arithmetic."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from r_reference import INTERVAL, NEW, R, fit
from sklearn import metrics
from sklearn.model_selection import train_test_split
from support import SALES, estimates, linear_data

import regress_cli as regress


def exact_least_squares(columns, y):
    """The normal equations in rational arithmetic."""
    rows = [[sum(map(Fraction.__mul__, a, b)) for b in (*columns, y)] for a in columns]
    for i, pivot in enumerate(rows):
        pivot[:] = [value / pivot[i] for value in pivot]
        for row in (each for each in rows if each is not pivot):
            row[:] = [value - row[i] * other for value, other in zip(row, pivot, strict=True)]
    return [float(row[-1]) for row in rows]


@pytest.mark.parametrize("seed", range(4))
def test_the_whole_report_equals_statsmodels_on_scikit_learns_split(seed):
    frame = linear_data(seed=seed, labels=3)
    train, test = train_test_split(frame, test_size=0.25, random_state=seed)
    truth = smf.ols("y ~ x0 + x1 + x2 + x3 + g", train).fit()
    result = regress.fit(frame, "y", test_size=0.25, seed=seed, confidence=0.9)
    table = result.coefficients.rename(lambda n: n.replace("[", "[T.").strip("()"))
    table = table.loc[truth.params.index, ["estimate", "std_error", "p_value", "ci_low", "ci_high"]]
    assert_allclose(table, np.c_[truth.params, truth.bse, truth.pvalues, truth.conf_int(0.1)], 1e-8)
    fit = result.inference
    assert_allclose(
        [fit.adj_r2, fit.f, fit.f_p_value], [truth.rsquared_adj, truth.fvalue, truth.f_pvalue]
    )
    for name, guess in (("test", truth.predict(test)), ("baseline", [train.y.mean()] * len(test))):
        scorers = metrics.mean_absolute_error, metrics.mean_squared_error, metrics.r2_score
        assert_allclose(
            result.metrics.loc[name, ["mae", "mse", "r2"]], [f(test.y, guess) for f in scorers]
        )
    assert_allclose(result.coefficients.standardized["x1"], truth.params.x1 * train.x1.std(ddof=0))
    assert_allclose(result.model.intercept_at_means, train.y.mean())


@pytest.mark.parametrize(("start", "degree", "noise"), [(0, 5, 2e7), (-9, 10, 0.01), (2000, 5, 1)])
def test_ill_conditioned_polynomials_keep_nine_digits(start, degree, noise):
    random = np.random.default_rng(degree)
    x = start + np.arange(41) * (0.125 if start < 0 else 0.5)
    y = np.sin(x) + noise * random.normal(size=len(x))
    powers = [[Fraction(value) ** k for value in x] for k in range(degree + 1)]
    result = regress.fit(pd.DataFrame({"x": x, "y": y}), "y", degree=degree, test_size=0)
    assert_allclose(estimates(result), exact_least_squares(powers, list(map(Fraction, y))), 1e-9)


@pytest.mark.parametrize("degree", [1, 2])
@pytest.mark.parametrize(("scale", "offset"), [(2.0**-40, 0), (2.0**40, 0), (1, 1.7e12)])
def test_predictions_do_not_depend_on_units_or_offset(scale, offset, degree):
    frame = linear_data().round({"x2": 0})
    moved = frame.assign(x2=frame.x2 * scale + offset)
    plain, other = (regress.predict(regress.fit(f, "y", degree=degree), f) for f in (frame, moved))
    assert_allclose(other.prediction, plain.prediction, 1e-10)


def test_a_model_may_have_only_an_intercept():
    frame = linear_data()
    result = regress.fit(frame, formula="y ~ 1", test_size=0)
    assert_allclose(
        result.coefficients[["estimate", "std_error"]], [[frame.y.mean(), frame.y.sem()]]
    )


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("y ~ z + poly(a, 2)", "y ~ z + I(a**2)"),
        ("y ~ C(year) + year * a", "y ~ C(year) + a + year:a"),
    ],
)
def test_a_redundant_term_inside_a_product_leaves_the_others_right(ours, theirs):
    frame = linear_data().assign(
        a=lambda f: f.x0 + 20, z=lambda f: 2 * f.a, year=lambda f: 2001 + f.index % 3
    )
    table = regress.fit(frame, formula=ours, test_size=0).coefficients
    truth = smf.ols(theirs, frame).fit()
    assert table.estimate.isna().sum() == 1
    assert_allclose(
        table.dropna(subset="estimate")[["estimate", "std_error"]],
        np.c_[truth.params, truth.bse],
        1e-6,
    )


def test_information_criteria_and_generalised_vif():
    result = fit()
    assert_allclose([result.inference.aic, result.inference.bic], R["aic_bic"])
    assert_allclose(result.vif.vif, R["gvif"])


def test_weights(tiny_blocks):
    result = fit(weights="print")
    assert_allclose(estimates(result), R["weighted"])
    assert_allclose(result.coefficients.std_error, R["weighted_se"])
    assert_allclose(
        [result.inference.r2, result.inference.sigma, result.inference.aic], R["weighted_fit"]
    )
    assert_allclose(fit(weights="print", se="hc3").coefficients.std_error, R["weighted_hc3"])
    assert_allclose(
        regress.predict(result, set=NEW, interval=0.9)[INTERVAL].iloc[0], R["weighted_interval"]
    )
    assert_allclose(
        regress.diagnose(result, SALES).influence.cooks_distance.max(), R["weighted_cooks"]
    )


def test_without_an_intercept_the_first_labels_are_all_kept():
    rows = pd.read_csv(SALES).dropna()
    result = regress.fit(rows, formula="sales ~ region + tv - 1", test_size=0)
    assert_allclose(estimates(result), R["origin"])
    assert_allclose(
        [result.inference.r2, result.inference.adj_r2, result.inference.f], R["origin_fit"]
    )


def test_effects_at_the_means_equal_a_centred_fit():
    frame = linear_data(200, 2, labels=2)
    effects = regress.fit(frame, formula="y ~ x0 * x1 + x0 * g", test_size=0).to_dict()[
        "effects_at_means"
    ]
    centred = (
        frame.assign(g=frame.g == "l1").astype(float).apply(lambda column: column - column.mean())
    )
    truth = smf.ols("y ~ x0 * x1 + x0 * g", centred).fit()
    assert_allclose(
        [[e["estimate"], e["std_error"]] for e in effects],
        np.c_[truth.params, truth.bse][[1, 2, 4]],
    )


def test_a_zero_weight_is_a_dropped_row():
    frame = linear_data().assign(w=lambda f: f.index % 5)
    results = [regress.fit(f, "y", weights="w", test_size=0) for f in (frame, frame[frame.w > 0])]
    assert results[0].coefficients.equals(results[1].coefficients)
