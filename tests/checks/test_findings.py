"""No false alarms on clean data, every planted fault caught, and advice that helps."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from faults import FAULTS, wandering
from support import clean, codes, finding, linear_data

import regress_cli as regress


@pytest.mark.parametrize(
    ("rows", "runs"), [(30, 200), (100, 100), (1000, 50), (50_000, 5), (1_000_000, 1)]
)
@pytest.mark.parametrize("command", [regress.diagnose, regress.fit], ids=["diagnose", "fit"])
def test_clean_data_seldom_draws_a_warning(command, rows, runs):
    alarms = [codes(command(clean(rows, seed), target="y"), "warning") for seed in range(runs)]
    assert sum(map(bool, alarms)) < 0.1 * runs, [each for each in alarms if each]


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
    name, value = re.search(r"--(\w+) ((?:'[^']*'|\"'\")+|[-\w=]+)", advice).groups()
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


@pytest.mark.parametrize("around", ["a", "b"], ids=["the fit", "a feature with no effect"])
def test_spread_that_grows_towards_both_ends_is_caught(around):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.uniform(-2, 2, (600, 2)), columns=["a", "b"])
    frame["y"] = 3 * frame.a + frame[around] * random.normal(size=600)
    result = regress.diagnose(frame, target="y")
    assert "heteroscedasticity" in codes(result, "warning")
    assert list(result.checks.verdict[["breusch_pagan", "white"]]) == ["steady", "changing"]


def panel(seed, units, times, own=0.0, shared=0.0):
    """Errors that linger in each unit, or in all at once."""
    random = np.random.default_rng(seed)
    frame = clean(units * times, seed).drop(columns="g")
    frame["u"], frame["t"] = np.divmod(frame.index, times)
    lingering = np.concatenate([wandering(random, times) for _ in range(units)])
    frame["y"] += own * lingering + shared * wandering(random, times)[frame.t]
    return frame.assign(u="unit " + frame.u.astype(str)).sample(frac=1, random_state=seed)


@pytest.mark.parametrize(
    ("shape", "options", "advice"),
    [
        ((20, 60, 0, 1), {"drop": "u"}, "--hac 3"),
        ((40, 30, 1, 0), {}, "--cluster u"),
        ((40, 30, 1, 0), {"cluster": "u"}, "allow for it"),
        ((80, 4), {}, None),
        ((20, 60), {"drop": "u"}, None),
    ],
)
def test_repeated_times_are_compared_by_unit_or_by_period(shape, options, advice):
    for seed in range(5):
        result = regress.diagnose(panel(seed, *shape), target="y", time="t", **options)
        assert ("autocorrelation" in codes(result)) == bool(advice)
        assert not advice or advice in finding(result, "autocorrelation").advice


def test_a_shock_to_a_whole_period_is_no_autocorrelation():
    frame = panel(0, 20, 60)
    frame["y"] += np.random.default_rng(1).normal(size=60)[frame.t]
    assert "autocorrelation" not in codes(regress.diagnose(frame, target="y", time="t", drop="u"))


@pytest.mark.parametrize("stores", [8, 45, 400])
def test_fit_notices_a_code_taken_as_a_quantity_and_not_a_curve(stores):
    frame, random = clean(4000, 0), np.random.default_rng(1)
    store = random.integers(0, stores, 4000)
    frame = frame.assign(zip=98000 + 7 * store, age=random.integers(18, 70, 4000))
    frame["y"] += 2 * random.normal(size=stores)[store] + ((frame.age - 40) / 15) ** 2
    assert finding(regress.fit(frame, "y"), "numeric_labels")["columns"] == ("zip",)


def test_fit_notices_a_nine_on_a_scale_and_not_in_a_count():
    def is_suspected(values):
        return "suspected_missing_code" in codes(regress.fit(clean(200, 0).assign(k=values), "y"))

    random = np.random.default_rng(0)
    assert all(
        is_suspected(np.r_[random.integers(1, top + 1, 200 - n), [9] * n])
        for top in (5, 7)
        for n in (1, 12)
    )
    assert not is_suspected(random.choice([0, 3, 6, 9], 200))
    assert sum(is_suspected(np.r_[random.poisson(2.5, 199).clip(max=8), 9]) for _ in range(30)) <= 1


def test_a_missing_code_is_named_only_in_the_group_that_has_it():
    frame = clean(400, 0)
    frame.loc[frame.index[frame.g == "q"][:5], "b"] = 99
    found = regress.diagnose(regress.fit(frame, "y", by="g"), frame).findings
    message = " ".join(found.message[found.code == "suspected_missing_code"])
    assert "5 rows" in message
    assert "0 rows" not in message


def test_one_huge_target_is_named_on_either_side_of_the_split():
    order = np.random.RandomState(42).permutation(200)
    for row in order[0], order[-1]:
        frame = clean(200, 0)
        frame.loc[row, "y"] *= 3000
        result = regress.fit(frame, "y")
        assert finding(result, "influential_rows").lines == (row + 1,)
        assert "overfitting" not in codes(result)


@pytest.mark.parametrize("seed", range(10))
def test_blanks_that_hide_labels_are_told_from_a_label_of_their_own(seed):
    random = np.random.default_rng(seed)
    is_yes, is_blank = random.random(2000) < 0.5, random.random(2000) < 0.06
    frame = pd.DataFrame(
        {"f": np.where(is_yes, "yes", "no"), "z": is_yes + random.normal(size=2000)}
    )
    frame.loc[is_blank, "f"] = ""
    noise = random.normal(size=2000)
    hidden = regress.fit(frame.assign(y=4 * is_yes + noise), "y")
    assert "gaps_filled" in codes(hidden, "warning")
    own = regress.fit(frame.assign(y=4 * (is_yes & ~is_blank) - is_blank + noise), "y")
    assert "gaps_filled" in codes(own, "note")


def test_a_file_sorted_by_its_target_has_no_autocorrelation():
    result = regress.diagnose(clean(400, 0).sort_values("y"), target="y")
    assert "autocorrelation" not in codes(result)


def test_clusters_allow_only_for_links_within_them():
    random = np.random.default_rng(0)
    frame = clean(600, 0).assign(firm=np.arange(600) // 10, year=np.arange(600) % 10)
    frame["y"] += 2 * random.normal(size=60)[frame.firm]
    found = {
        name: finding(regress.diagnose(frame, formula="y~a+b", cluster=name), "autocorrelation")
        for name in ("firm", "year")
    }
    assert (found["firm"].severity, found["year"].severity) == ("note", "warning")
    grouped = regress.diagnose(frame, formula="y~a+b", group="firm")
    assert "--cluster firm" in finding(grouped, "autocorrelation").advice


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"cluster": "k"}, "only 6 clusters"),
        ({"time": "t", "hac": 9}, "only 20 periods, for a lag of 9"),
        ({"cluster": "t", "categorical": "t"}, "Each term of t rests on one cluster"),
    ],
)
def test_standard_errors_that_rest_on_little_say_so(options, said):
    frame = clean(400, 0).assign(t=np.arange(400) % 20)
    assert said in " ".join(regress.fit(frame, "y", **options).findings.message)


@pytest.mark.parametrize(
    ("shape", "term"),
    [
        (np.log, "log(x)"),
        (lambda x: ((x - 10) / 10) ** 2, "poly(x, 2)"),
        (lambda x: np.minimum(x, np.median(x)) / 3, "spline(x, 2)"),
    ],
)
def test_the_curve_that_is_advised_is_the_one_that_predicts_best(shape, term):
    random = np.random.default_rng(0)
    x = random.lognormal(2, 0.7, 2000)
    frame = pd.DataFrame({"x": x, "y": shape(x) + random.normal(0, 0.2, 2000) - 9})
    advice = finding(regress.diagnose(frame, target="y"), "nonlinearity").advice
    assert f"--formula 'y ~ {term}'" in advice
    before, after = (regress.fit(frame, formula=f"y ~ {each}") for each in ("x", term))
    assert after.metrics.rmse["test"] < before.metrics.rmse["test"]


def test_a_curve_that_does_worse_on_the_test_rows_is_not_advised():
    random = np.random.default_rng(0)
    x = random.uniform(0, 4, 1000)
    frame = pd.DataFrame({"x": x, "y": x + 0.3 * x**2 + random.normal(0, 0.5, 1000)})
    assert "poly" in finding(regress.diagnose(frame, target="y"), "nonlinearity").advice
    far = np.random.RandomState(42).permutation(1000)[0]
    frame.loc[far] = 12, 25
    result = regress.diagnose(regress.fit(frame, "y"), frame)
    assert "poly" not in finding(result, "nonlinearity").advice
