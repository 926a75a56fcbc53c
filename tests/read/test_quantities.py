"""Units, multipliers and durations are numbers, and a model holds new cells to its own."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from files import column, saved
from numpy.testing import assert_allclose, assert_array_equal
from support import codes, estimates, finding, invoke

import regress_cli as regress

X = np.arange(1, 41)


def table(cells):
    return pd.DataFrame({"x": cells, "y": 3 * X + np.sin(X)})


def described(cells):
    path = saved(table(cells).to_csv(index=False))
    return json.loads(invoke("describe", path, "--json").stdout)["data"]["columns"][0]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12 kg", "0.5 KG", "7", "1,200 kg", ""], [12, 0.5, 7, 1200, np.nan]),
        (["1248 CC", "998 cc"], [1248, 998]),
        (["1 day", "2 days"], [1, 2]),
        (["-3 °C", "4.5 °C"], [-3, 4.5]),
        (["12,5 m²", "7 m²"], [12.5, 7]),
        (["$29.65K", "$1.1M", "$2B", "$950"], [29_650, 1_100_000, 2e9, 950]),
        (["3.75 Lakh", "1.2 crore", "2 million", "76,000"], [375_000, 12e6, 2e6, 76_000]),
        (["26.500 km", "1.024.500 km"], [26_500, 1_024_500]),
        (["US$ 1,200", "US$ -"], [1200, 0]),
        (["43%", "1.5 %", "7"], [43, 1.5, 7]),
        (["1:14:12", "58:40", "26:00:00"], [4452, 3520, 93_600]),
        (["58:40", "1:05"], [211_200, 3900]),
        (["1:23.4", "0:59.9"], [83.4, 59.9]),
        (["2h 50m", "19h", "45m", "1d 2h"], [10_200, 68_400, 2700, 93_600]),
        (["0 days 01:00:00", "2 days 00:00:30"], [3600, 172_830]),
    ],
)
def test_quantities(cells, values):
    assert_array_equal(column(cells), values)


@pytest.mark.parametrize(
    ("early", "late", "values"),
    [("58:40", "1:14:12", [3520, 4452]), ("01/02/30", "13/02/36", [21_946, 24_149])],
)
def test_a_cell_far_down_changes_the_reading_of_all(early, late, values, tiny_blocks):
    assert_array_equal(column([early] * 1500 + [late])[[0, -1]], values)


@pytest.mark.parametrize("seed", range(10))
def test_random_durations_agree_with_pandas(seed):
    seconds = np.random.default_rng(seed).integers(3600, 400_000, 60)
    clocks = [f"{n // 3600}:{n // 60 % 60:02}:{n % 60:02}" for n in seconds]
    spans = [f"{n // 3600}h {n // 60 % 60}m {n % 60}s" for n in seconds]
    for cells in (clocks, spans):
        assert_array_equal(column(cells), pd.to_timedelta(cells).total_seconds())


@pytest.mark.parametrize(
    "cells",
    [
        ["4WD", "2WD"] * 20,
        ["3G", "4G", "5G", "5G"] * 10,
        ["1M", "3M", "6M", "12M"] * 10,
        ["08:00", "12:30", "18:00", "21:15"] * 10,
        [f"{n} {'mW' if n % 2 else 'MW'}" for n in X],
        [f"{n}:{n + 60}" for n in X],
        [f"{n}{'AB'[n % 2]}" for n in X],
        [f"{n}k" if n % 2 else f"{n}m" for n in X],
        ["12 Main St", "48 Main St"] * 20,
        ["2023 Q1", "2023 Q2", "2023 Q3", "2023 Q4"] * 10,
    ],
)
def test_codes_and_mixtures_stay_text(cells):
    assert described(cells)["kind"] == "text"


def test_quantities_are_labels_when_asked():
    frame = table(["36 months", "60 months"] * 20)
    assert list(regress.fit(frame, "y").coefficients.index[1:]) == ["x"]
    for options in ({"categorical": "x"}, {"reference": {"x": "36 months"}}):
        assert list(regress.fit(frame, "y", **options).coefficients.index[1:]) == ["x[60 months]"]


@pytest.mark.parametrize(
    ("spelled", "same", "other"),
    [
        ("{} kg", ["7", "7 KG", "0.007K kg"], ["7 lb", "$7", "7%"]),
        ("{} m", ["7m"], ["7 M", "7k"]),
        ("${}", ["7", "7 USD", "$0.007k"], ["€7", "7%"]),
        ("{}%", ["7", "7.0 %"], ["0.07", "$7"]),
        ("{}", ["7.0", "$7"], ["7 kg"]),
    ],
)
def test_predict_holds_cells_to_the_models_unit(spelled, same, other):
    model = regress.fit(table([spelled.format(n) for n in X]), "y")
    predicted = regress.predict(model, pd.DataFrame({"x": [*same, *other]}))
    assert list(predicted.prediction_status) == ["ok"] * len(same) + ["invalid_input"] * len(other)
    assert_allclose(predicted.iloc[: len(same)].prediction, estimates(model) @ [1, 7])


def test_a_model_of_shares_refuses_percents():
    model = regress.fit(table(X / 50), "y")
    predicted = regress.predict(model, pd.DataFrame({"x": ["0.43", "43%"]}))
    assert list(predicted.prediction_status) == ["ok", "invalid_input"]


def test_the_model_remembers_what_two_parts_mean():
    model = regress.fit(table([f"{'1:' * int(n > 30)}{n:02}:30" for n in X]), "y")
    predicted = regress.predict(model, pd.DataFrame({"x": ["20:00"]})).prediction
    assert_allclose(predicted, estimates(model) @ [1, 1200])


def test_a_bare_fraction_among_percents_is_an_error():
    with pytest.raises(regress.DataError, match=r'row 40.*"0\.43" could be a share'):
        regress.fit(table([*(f"{n}%" for n in X[1:]), "0.43"]), "y")


@pytest.mark.parametrize(
    "cells",
    [
        [f"{n} lb" if n % 10 == 0 else n for n in X],
        [f"{n}B" if n % 10 == 0 else n for n in X],
        ["4K" if n % 10 == 0 else n % 4 for n in X],
        [f"{100 + n}%" if n % 3 else 1 + n / 100 for n in X],
    ],
)
def test_cells_that_may_be_on_another_scale_are_refused(cells):
    with pytest.raises(regress.DataError, match='column "x"'):
        regress.fit(table(list(map(str, cells))), "y")


def test_several_units_are_named_and_numeric_keeps_the_commonest():
    frame = table([f"{n} {'kmpl' if n % 8 else 'km/kg'}" for n in X]).assign(z=np.cos(X))
    mixed = finding(regress.fit(frame, "y"), "mixed_units")
    assert "kmpl (35 rows) and km/kg (5 rows)" in mixed.message
    result = regress.fit(frame, "y", numeric="x", test_size=0)
    twin = frame.assign(x=X)[X % 8 > 0]
    assert_allclose(estimates(result), estimates(regress.fit(twin, "y", test_size=0)))
    assert "5 cells as missing" in finding(result, "mixed_units").message


@pytest.mark.parametrize("name", ["x", "y", "w"])
@pytest.mark.parametrize("odd", [["call us"], ["<1", "ask", "12 or 13"]])
def test_the_advice_for_odd_cells_works_for_each_role(name, odd):
    frame = table(X % 4).assign(w=X % 3 + 1, z=np.cos(X)).astype(str)
    frame.loc[5 : 4 + len(odd), name] = odd
    command = ("fit", saved(frame.to_csv(index=False)), "-t", "y", "--weights", "w", "--no-save")
    error = " ".join(invoke(*command).output.split())
    assert ("first of 3 such cells" in error) == (len(odd) > 1)
    pieces = [each.partition(". ")[0].rstrip(".") for each in error.split("with --")[1:]]
    assert len(pieces) == (3 if name == "x" else 1)
    for advice in pieces:
        assert invoke(*command, *shlex.split(f"--{advice}")).exit_code == 0, advice


def test_a_missing_code_can_be_for_one_column():
    frame = table(np.where(X % 10, X % 5, 9)).assign(kids=X % 11)
    path = saved(frame.to_csv(index=False))
    model = regress.fit(path, "y", na="x=9", test_size=0)
    twin = regress.fit(frame[frame.x != 9], "y", test_size=0)
    assert_allclose(estimates(model), estimates(twin))
    statuses = regress.predict(model, pd.DataFrame({"x": [9, 1], "kids": [1, 9]})).prediction_status
    assert list(statuses) == ["missing_input", "ok"]
    with pytest.raises(regress.UsageError, match='no column "xx"'):
        regress.fit(path, "y", na="xx=9")
    assert "suspected_missing_code" not in codes(model)


@pytest.mark.parametrize("sep", [",", "\t", ";", " "])
def test_hexadecimal_is_no_number_whatever_the_separator(sep):
    frame = table([*map(str, X[1:]), "0x1F"])
    with pytest.raises(regress.DataError, match="0x1F"):
        regress.fit(saved(frame.to_csv(index=False, sep=sep)), "y")


def test_describe_shows_units_and_decisions():
    assert described([f"{n}.5K km" for n in X])["unit"] == "km"
    shown = invoke("describe", saved(table([f"{n + 30}:10" for n in X]).to_csv(index=False))).output
    assert "two parts are h:mm" in shown
