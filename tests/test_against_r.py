"""Values from R. tests/reference/r_values.R makes them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import ROOT, SALES, estimates

import regress_cli as regress

R = pd.read_csv(ROOT / "tests/reference/r_values.csv").groupby("name").value.apply(np.array)
NEW = {"tv": 100, "radio": 20, "print": 30, "region": "south"}
INTERVAL = ["prediction", "prediction_low", "prediction_high"]


def fit(**options):
    return regress.fit(SALES, "sales", test_size=0, **options)


def test_information_criteria_and_generalised_vif():
    result = fit()
    assert_allclose([result.inference.aic, result.inference.bic], R["aic_bic"])
    assert_allclose(result.vif.vif, R["gvif"])


@pytest.mark.parametrize(
    "options", [*({"se": f"hc{k}"} for k in range(4)), {"cluster": "region"}, {"hac": 4}]
)
def test_sandwich_errors(options, tiny_blocks):
    result = fit(**options)
    assert_allclose(result.coefficients.std_error, R[result.inference.se])


def test_hac_follows_time_order(sales):
    shuffled = sales.assign(day=range(len(sales))).sample(frac=1, random_state=0)
    result = regress.fit(shuffled, "sales", test_size=0, hac=4, time="day")
    assert_allclose(result.coefficients.std_error, R["hac"])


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


def test_a_formula_and_its_f_tests():
    result = fit(formula="sales ~ poly(tv, 2) + radio * region + log(print)")
    terms = ["(Intercept)", "tv", "tv^2", "log(print)", "radio:region[south]"]
    assert_allclose(result.coefficients.estimate[terms], R["formula"])
    tests = {each.term: each.f for each in result.inference.terms}
    assert_allclose([tests["tv"], tests["radio:region"], tests["radio"]], R["formula_f"])


def test_without_an_intercept_the_first_labels_are_all_kept():
    rows = pd.read_csv(SALES).dropna()
    result = regress.fit(rows, formula="sales ~ region + tv - 1", test_size=0)
    assert_allclose(estimates(result), R["origin"])
    assert_allclose(
        [result.inference.r2, result.inference.adj_r2, result.inference.f], R["origin_fit"]
    )


@pytest.mark.parametrize("kind", ["prediction", "mean"])
def test_intervals(kind):
    row = regress.predict(fit(), set=NEW, interval=0.9, interval_kind=kind)
    assert_allclose(row[INTERVAL].iloc[0], R[kind])


def test_residual_checks(tiny_blocks):
    statistics = regress.diagnose(SALES, target="sales").checks.statistic
    assert_allclose(
        statistics[["reset", "breusch_pagan", "durbin_watson", "breusch_godfrey"]], R["checks"]
    )


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_robust_fits_in_any_units(sales, unit):
    frame = sales.assign(sales=sales.sales * unit)
    huber = regress.fit(frame, "sales", model="huber", test_size=0)
    assert_allclose(estimates(huber) / unit, R["huber"], 1e-4)
    quantile = regress.fit(
        frame, "sales", model="quantile", quantile=0.8, test_size=0, drop="region"
    )
    assert_allclose(estimates(quantile) / unit, R["quantile"], 1e-5, 1e-6)
    assert_allclose(quantile.coefficients.std_error / unit, R["quantile_se"], 1e-4)
