"""OLS against statsmodels, scikit-learn and exact arithmetic."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.model_selection import train_test_split
from statsmodels.stats.outliers_influence import variance_inflation_factor
from support import codes, estimates, finding, linear_data

import regress_cli as regress
from regress_cli.linalg.summary import compress, merge, summarise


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


def test_vif_equals_statsmodels_and_ignores_requested_powers():
    frame = linear_data()
    x = frame.drop(columns="y").assign(one=1.0).to_numpy()
    for degree in (1, 3):
        result = regress.fit(frame, "y", test_size=0, degree=degree)
        assert_allclose(result.vif.vif, [variance_inflation_factor(x, i) for i in range(4)])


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


@pytest.mark.parametrize("rows", [40, 30_000])
@pytest.mark.parametrize(
    ("column", "relation"),
    [
        (lambda f: f.x0 + f.x1, "z = x0 + x1"),
        (lambda f: 1.8 * f.x0 + 32, "z = 1.8*x0 + 32"),
        (lambda f: 0 * f.x0 + 7, "z = 7"),
    ],
)
def test_exact_collinearity_is_named_and_changes_nothing_else(column, relation, rows):
    frame = linear_data(rows, 2)
    result = regress.fit(frame.assign(z=column), "y", features="x0,x1,z")
    assert finding(result, "aliased_term").message.endswith(f": {relation}.")
    assert_allclose(estimates(result), [*estimates(regress.fit(frame, "y")), np.nan], 1e-9)


def test_a_duration_between_two_timestamps_is_redundant():
    frame = linear_data(60, 2)
    frame = frame.assign(start=1.7e9 + 1000 * frame.x0, duration=frame.x1.abs())
    frame["end"] = frame.start + frame.duration
    assert "aliased_term" in codes(regress.fit(frame, "y", features="start,end,duration"))


@pytest.mark.parametrize("seed", range(12))
def test_merged_summaries_hold_the_weighted_cross_product(seed):
    random = np.random.default_rng(seed)
    rows, columns = random.choice([5, 60, 6000]), random.choice([3, 40])
    data = random.normal(size=(rows, columns)) * 10.0 ** random.integers(-5, 5, columns)
    data[:, 1], data[:, 2] = 4.2, 3 * data[:, 0]
    weights = random.uniform(0.5, 2, rows)
    parts = zip(np.array_split(data, 3), np.array_split(weights, 3), strict=True)
    summary = merge(*(summarise(part.copy(), own) for part, own in parts))
    scale = np.where(summary.varies, summary.sd, 1)
    truth = np.cov((data / scale).T, aweights=weights, ddof=0)
    unit = summary.factor / scale
    assert_allclose(unit.T @ unit / weights.sum(), truth, atol=1e-12)
    assert not summary.factor[:, 1].any()


def test_the_quick_factorisation_keeps_what_cross_products_would_lose():
    random = np.random.default_rng(0)
    data = random.normal(size=(20_000, 12))
    data[:, 5] = data[:, 0] + 1e-9 * random.normal(size=len(data))
    quick, slow = (np.linalg.svd(each, compute_uv=False) for each in (compress(data), data))
    assert_allclose(quick, slow, 1e-5)


def test_a_model_may_have_only_an_intercept():
    frame = linear_data()
    result = regress.fit(frame, formula="y ~ 1", test_size=0)
    assert_allclose(
        result.coefficients[["estimate", "std_error"]], [[frame.y.mean(), frame.y.sem()]]
    )


def test_refit_scores_on_the_split_and_saves_the_fit_to_all_rows():
    frame = linear_data()
    result = regress.fit(frame, "y", refit=True)
    assert_allclose(estimates(result), estimates(regress.fit(frame, "y", test_size=0)))
    assert result.metrics.equals(regress.fit(frame, "y").metrics)
    assert list(regress.evaluate(result, frame).metrics.index) == ["train", "baseline"]


def test_test_data_is_scored_and_never_learned_from():
    train, test = linear_data(gaps=0.2, labels=3), linear_data(30, seed=1, gaps=0.2, labels=5)
    result = regress.fit(train, "y", test_data=test[test.columns[::-1]].rename(columns=str.upper))
    alone = regress.fit(train, "y", test_size=0)
    assert_allclose(estimates(result), estimates(alone))
    errors = regress.predict(alone, test).prediction - test.y
    assert_allclose(result.metrics.mae["test"], errors.abs().mean())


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


def test_gaps_in_the_test_data_alone_are_filled_and_scored():
    result = regress.fit(linear_data(), "y", test_data=linear_data(30, seed=1, gaps=0.2))
    assert result.metrics.rows["test"] == 30
    assert_allclose(estimates(result), estimates(regress.fit(linear_data(), "y", test_size=0)))


def test_the_sentence_reads_an_interaction_at_the_means():
    frame = linear_data(200, 1, labels=2).assign(x0=lambda f: f.x0 - f.x0.mean() + 30)
    frame["y"] = (frame.g == "l1") * (frame.x0 - 20)
    reading = regress.fit(frame, formula="y ~ x0 * g", test_size=0).to_dict()["reading"]
    assert 'g "l1" in place of "l0" goes with y being 10 higher' in reading
