"""Statistics against statsmodels; no false alarms on clean data; every planted fault caught."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from statsmodels.stats.stattools import jarque_bera
from support import codes, finding, linear_data

import regress_cli as regress


def clean(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "a": random.normal(50, 10, rows),
            "b": random.uniform(0, 1, rows),
            "k": random.integers(1, 7, rows),
            "g": random.choice(["p", "q"], rows),
        }
    )
    signal = 100 + 0.2 * frame.a - 5 * frame.b + 0.5 * frame.k + (frame.g == "q")
    return frame.assign(y=signal + random.normal(size=rows))


@pytest.mark.parametrize(
    ("rows", "runs"), [(30, 200), (100, 100), (1000, 50), (50_000, 5), (1_000_000, 1)]
)
@pytest.mark.parametrize("command", [regress.diagnose, regress.fit], ids=["diagnose", "fit"])
def test_clean_data_seldom_draws_a_warning(command, rows, runs):
    alarms = [codes(command(clean(rows, seed), target="y"), "warning") for seed in range(runs)]
    assert sum(map(bool, alarms)) < 0.1 * runs, [each for each in alarms if each]


def wandering(random, rows):
    return np.convolve(random.normal(size=rows + 4), np.ones(5), "valid")


FAULTS = {
    "nonlinearity": lambda f, r: f.assign(y=f.y + ((f.a - 50) / 10) ** 2),
    "heteroscedasticity": lambda f, r: f.assign(y=f.y + 6 * f.b * r.normal(size=len(f))),
    "non_normal_residuals": lambda f, r: f.assign(y=f.y + 2 * r.lognormal(size=len(f))),
    "autocorrelation": lambda f, r: f.assign(y=f.y + wandering(r, len(f))),
    "collinearity": lambda f, r: f.assign(c=f.a + r.normal(size=len(f))),
    "influential_rows": lambda f, r: f.assign(a=f.a.where(f.index != 9, 400)),
    "target_leak": lambda f, r: f.assign(c=np.log(f.y - f.y.min() + 1)),
    "duplicate_rows": lambda f, r: pd.concat([f, f[:40]]),
    "numeric_labels": lambda f, r: f.assign(y=f.y + 3 * (f.k % 2)),
    "suspected_missing_code": lambda f, r: f.assign(a=f.a.where(f.index % 30 > 0, -999)),
    "too_few_rows": lambda f, r: f[:12],
    "overfitting": lambda f, r: f[:60].join(pd.DataFrame(r.normal(size=(60, 48))).add_prefix("n")),
    "no_better_than_baseline": lambda f, r: f.assign(
        y=np.tile([1, 1, -1, -1], 100), a=np.tile([1, 2], 200)
    )[["a", "y"]],
}


@pytest.mark.parametrize("code", FAULTS)
def test_each_planted_fault_is_caught(code):
    spoilt = (
        FAULTS[code](clean(400, seed), np.random.default_rng(seed + 99)) for seed in range(10)
    )
    assert (
        sum(code in codes(regress.diagnose(frame, target="y"), "warning") for frame in spoilt) >= 9
    )


@pytest.mark.parametrize(
    ("code", "change"),
    [
        ("nonlinearity", FAULTS["nonlinearity"]),
        ("nonlinearity", lambda f, r: f.assign(y=f.y + 0.3 * f.a * (f.g == "q"))),
        *(
            (code, FAULTS[code])
            for code in ("heteroscedasticity", "autocorrelation", "collinearity")
        ),
        *(
            (code, FAULTS[code])
            for code in ("target_leak", "numeric_labels", "suspected_missing_code")
        ),
    ],
)
def test_following_the_advice_clears_the_warning(code, change):
    frame = change(clean(400, 0), np.random.default_rng(1)).rename(columns={"a": "it's a"})
    advice = finding(regress.diagnose(frame, target="y"), code).advice
    name, value = re.search(r"--(\w+) ((?:'[^']*'|\"'\")+|[-\w]+)", advice).groups()
    value = int(value) if name == "hac" else shlex.split(value)[0]
    assert code not in codes(regress.diagnose(frame, target="y", **{name: value}), "warning")


def test_a_log_target_is_suggested_only_where_it_helps():
    frame = clean(500, 0)
    multiplied = regress.diagnose(frame.assign(y=np.exp((frame.y - 100) / 4)), target="y")
    assert "--log-target" in finding(multiplied, "heteroscedasticity").advice
    added = regress.diagnose(
        frame.assign(y=frame.y + 5 * frame.a + 20 * frame.b * np.sin(frame.index**2) - 150),
        target="y",
    )
    assert "--log-target" not in finding(added, "heteroscedasticity").advice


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


def test_time_order_reveals_what_shuffling_hides():
    frame = FAULTS["autocorrelation"](clean(400, 0), np.random.default_rng(0))
    frame = frame.assign(t=frame.index * 3 + 7).sample(frac=1, random_state=0)
    assert "autocorrelation" not in codes(regress.diagnose(frame, target="y", drop="t"))
    assert "autocorrelation" in codes(regress.diagnose(frame, target="y", time="t"))


def test_a_penalised_model_leaves_out_influence_and_says_so():
    result = regress.diagnose(clean(100, 0), target="y", model="lasso")
    assert result.influence.empty
    assert "hold only for OLS" in repr(result)


def test_leaks_by_several_columns_are_named_and_a_trend_is_no_leak():
    frame = clean(100, 0).assign(part=lambda f: f.y * f.b, rest=lambda f: f.y * (1 - f.b))
    for model in ("ols", "ridge"):
        assert finding(regress.fit(frame, "y", model=model), "target_leak").columns == (
            "part",
            "rest",
        )
    years = np.arange(1990, 2020)
    trend = pd.DataFrame({"year": years, "y": years + 0.3 * np.sin(years**2)})
    assert "target_leak" not in codes(regress.fit(trend, "y"))


def test_coarse_data_repeats_without_being_duplicated():
    frame = clean(5000, 0)[["k", "g", "y"]].round()
    assert "duplicate_rows" not in codes(regress.diagnose(frame, target="y"))


def test_a_new_file_is_checked_for_novelty():
    model, new = regress.fit(clean(200, 0), "y"), clean(100, 1)
    assert not codes(regress.diagnose(model, new), "warning")
    result = regress.diagnose(model, new.assign(a=new.a * 3, g="r"))
    assert {"extrapolation", "unseen_level"} <= codes(result, "warning")
    with pytest.raises(regress.GateError, match="extrapolation"):
        regress.diagnose(model, new.assign(a=new.a * 3), fail_on="extrapolation")


def test_one_giant_row_is_no_leak():
    frame = clean(80, 0).assign(y=lambda f: f.y - 100)
    frame.loc[5, ["a", "y"]] = 1e5, 2e4
    assert "target_leak" not in codes(regress.fit(frame, "y", test_size=0))


def test_a_higher_degree_is_suggested_only_where_it_helps():
    def advice(rows, features):
        frame = linear_data(rows, features, noise=0.3).assign(y=lambda f: f.y + (f.y - 20) ** 2 / 3)
        return finding(regress.diagnose(frame, target="y"), "nonlinearity").advice

    assert "--degree 2" in advice(600, 12)
    assert "--degree 2" not in advice(150, 25)
