"""Fitting log(y), and predicting y."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.base import clone
from support import finding, linear_data

import regress_cli as regress
from regress_cli.linalg.smearing import Ratios


def test_a_log_target_predicts_duans_mean_and_scores_in_its_own_units():
    frame = linear_data().assign(y=lambda f: np.exp(f.y / 4))
    truth = sm.OLS(np.log(frame.y), sm.add_constant(frame.drop(columns="y"))).fit()
    expected = np.exp(truth.fittedvalues) * np.exp(truth.resid).mean()
    result = regress.fit(frame, "y", log_target=True, test_size=0)
    rows = regress.predict(result, frame, interval=0.9)
    assert_allclose(rows.prediction, expected)
    assert_allclose(
        rows[["prediction_low", "prediction_high"]],
        np.exp(truth.get_prediction().conf_int(True, 0.1)),
    )
    assert_allclose(result.metrics.mae["train"], abs(frame.y - expected).mean())


def with_typos(lines):
    frame = linear_data(200, 2).assign(y=lambda f: np.exp(f.y / 8))
    frame.loc[lines, "y"] *= 10.0 ** np.arange(3, 3 + len(lines))
    return frame


@pytest.mark.parametrize("lines", [[7], [7, 150, 151]])
def test_a_typo_is_left_out_of_the_smearing_factor_and_named(lines, tiny_blocks):
    frame = with_typos(lines)
    frame.to_csv("f.csv", index=False)
    truth = sm.OLS(np.log(frame.y), sm.add_constant(frame.drop(columns="y"))).fit()
    result = regress.fit("f.csv", "y", log_target=True, test_size=0)
    assert_allclose(result.model.smearing, np.exp(truth.resid.drop(lines)).mean())
    assert finding(result, "influential_rows").lines == tuple(line + 2 for line in lines)
    assert f"smearing factor, {result.model.smearing:.4f}" in " ".join(repr(result).split())
    refitted = clone(result.pipeline).fit(frame, frame.y)
    assert_allclose(refitted.predict(frame), regress.predict(result, frame).prediction)


def test_both_engines_leave_the_same_rows_out():
    options = {"log_target": True, "model": "ridge", "alphas": [1, 100], "metric": "mae"}
    quick, slow = (
        regress.tune(with_typos([7, 9]), "y", search=each, **options) for each in ("auto", "grid")
    )
    assert_allclose(quick.candidates.score, slow.candidates.score)


@pytest.mark.parametrize("seed", range(30))
def test_the_factor_follows_its_rule_on_any_residuals(seed):
    random = np.random.default_rng(seed)
    rows = random.integers(8, 300)
    residuals, weights = random.standard_t(3, (rows, 4)), random.uniform(0.5, 2, rows)
    halves = (slice(0, rows // 3), slice(rows // 3, rows))
    first, second = (Ratios.of(residuals[s], weights[s], np.arange(rows)[s]) for s in halves)
    for factor, own in zip((first + second).factors()[0], residuals.T, strict=True):
        order = np.argsort(weights * np.exp(own))
        r, w = own[order], weights[order]
        for _ in range(min(8, rows // 4)):
            mean = np.average(r[:-1], weights=w[:-1])
            t = (r[-1] - mean) * np.sqrt(w[-1] * (rows - 2) / (w[:-1] @ (r[:-1] - mean) ** 2))
            moves = np.average(np.exp(r), weights=w) / np.average(np.exp(r[:-1]), weights=w[:-1])
            if moves <= 1.15 or 2 * rows * stats.t.sf(t, rows - 2) >= 0.05:
                break
            r, w = r[:-1], w[:-1]
        assert_allclose(factor, np.average(np.exp(r), weights=w))
