"""Leverage and influence, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from statsmodels.stats.stattools import jarque_bera
from support import clean, codes, finding, linear_data

import regress_cli as regress


def test_row_statistics_equal_statsmodels(tiny_blocks):
    frame = linear_data(80).assign(name=lambda f: [f"row {i}" for i in f.index])
    frame.loc[17, ["x0", "y"]] = 12, 5
    frame.to_csv("f.csv", index=False)
    truth = sm.OLS(frame.y, sm.add_constant(frame.filter(like="x"))).fit()
    influence = truth.get_influence()
    result = regress.diagnose("f.csv", target="y", row_stats="rows.csv")
    rows = pd.read_csv("rows.csv")
    expected = [
        truth.resid,
        influence.hat_matrix_diag,
        influence.resid_studentized_external,
        influence.cooks_distance[0],
    ]
    assert_allclose(
        rows[["residual", "leverage", "studentized_residual", "cooks_distance"]].T, expected, 1e-7
    )
    assert list(rows.id) == list(frame.name)
    top = result.influence.iloc[0]
    assert (top.name, top.id, top.moves_most) == (
        19,
        "row 17",
        f"x{abs(influence.dfbetas[17, 1:]).argmax()}",
    )
    statistic, p_value, skew, kurtosis = jarque_bera(truth.resid)
    assert_allclose(
        result.checks.loc["jarque_bera", ["statistic", "p_value"]].astype(float),
        [statistic, p_value],
    )
    assert_allclose(result.residuals.loc["train", ["skew", "kurtosis"]], [skew, kurtosis])
    assert_allclose(result.correlations, frame.drop(columns="name").corr())


def test_a_wild_number_that_the_fit_goes_through_is_named_first():
    frame = linear_data(50, labels=2)
    frame.loc[30, "x0"], frame.loc[7, "g"] = 1e9, "alone"
    result = regress.diagnose(frame, target="y")
    assert (result.influence.index[0], result.influence.leverage.iloc[0]) == (31, 1)
    assert finding(result, "influential_rows").message.startswith("1 row far from the rest: row 31")


@pytest.mark.parametrize("rows", [30, 200])
def test_a_rare_label_is_not_far_from_the_rest(rows):
    def is_warned(seed):
        random = np.random.default_rng(seed)
        shares = 0.5 ** np.arange(5 if rows == 30 else 9)
        frame = linear_data(rows, 2, seed).assign(
            g=random.choice(list("abcdefghi")[: len(shares)], rows, p=shares / shares.sum())
        )
        return "influential_rows" in codes(regress.diagnose(frame, target="y"), "warning")

    assert sum(map(is_warned, range(60))) <= 5


def test_a_penalised_model_leaves_out_influence_and_says_so():
    result = regress.diagnose(clean(100, 0), target="y", model="lasso")
    assert result.influence.empty
    assert "hold only for OLS" in repr(result)
