"""Leverage and influence, against statsmodels."""

import pandas as pd
import statsmodels.api as sm
from numpy.testing import assert_allclose
from statsmodels.stats.stattools import jarque_bera
from support import clean, finding, linear_data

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


def test_a_row_of_leverage_one_is_named_first():
    frame = linear_data(50, labels=2)
    frame.loc[30, "g"] = "alone"
    result = regress.diagnose(frame, target="y")
    assert (result.influence.index[0], result.influence.leverage.iloc[0]) == (31, 1)
    assert "row 31 (leverage 1" in finding(result, "influential_rows").message


def test_a_penalised_model_leaves_out_influence_and_says_so():
    result = regress.diagnose(clean(100, 0), target="y", model="lasso")
    assert result.influence.empty
    assert "hold only for OLS" in repr(result)
