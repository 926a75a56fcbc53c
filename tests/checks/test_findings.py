"""No false alarms on clean data, every planted fault caught, and advice that helps."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from support import clean, codes, finding, linear_data

import regress_cli as regress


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


def test_time_order_reveals_what_shuffling_hides():
    frame = FAULTS["autocorrelation"](clean(400, 0), np.random.default_rng(0))
    frame = frame.assign(t=frame.index * 3 + 7).sample(frac=1, random_state=0)
    assert "autocorrelation" not in codes(regress.diagnose(frame, target="y", drop="t"))
    assert "autocorrelation" in codes(regress.diagnose(frame, target="y", time="t"))


def test_a_new_file_is_checked_for_novelty():
    model, new = regress.fit(clean(200, 0), "y"), clean(100, 1)
    assert not codes(regress.diagnose(model, new), "warning")
    result = regress.diagnose(model, new.assign(a=new.a * 3, g="r"))
    assert {"extrapolation", "unseen_level"} <= codes(result, "warning")
    with pytest.raises(regress.GateError, match="extrapolation"):
        regress.diagnose(model, new.assign(a=new.a * 3), fail_on="extrapolation")


def test_a_higher_degree_is_suggested_only_where_it_helps():
    def advice(rows, features):
        frame = linear_data(rows, features, noise=0.3).assign(y=lambda f: f.y + (f.y - 20) ** 2 / 3)
        return finding(regress.diagnose(frame, target="y"), "nonlinearity").advice

    assert "--degree 2" in advice(600, 12)
    assert "--degree 2" not in advice(150, 25)
