"""One instant is one number, however it is written."""

from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest
from files import column
from numpy.testing import assert_allclose, assert_array_equal
from support import estimates

import regress_cli as regress

EPOCH = datetime(1970, 1, 1)


def days(moments):
    return (pd.to_datetime(list(moments)) - EPOCH) / timedelta(1)


@pytest.mark.parametrize(
    ("cell", "start"),
    [
        ("1998 Q1", date(1998, 1, 1)),
        ("1998q4", date(1998, 10, 1)),
        ("Q3 2020", date(2020, 7, 1)),
        ("1987 Jan", date(1987, 1, 1)),
        ("1989 W28", date.fromisocalendar(1989, 28, 1)),
        ("2021-W01", date.fromisocalendar(2021, 1, 1)),
        ("2020-W53", date.fromisocalendar(2020, 53, 1)),
    ],
)
def test_a_period_is_its_first_day(cell, start):
    assert_array_equal(column([cell]), days([start]))


@pytest.mark.parametrize(
    "form",
    [
        "%m/%d/%Y %I:%M:%S %p",
        "%d.%m.%Y %H:%M:%S",
        "%d-%b-%Y %I:%M:%S%p",
        "%B %d, %Y %H:%M:%S",
        "%Y%m%dT%H%M%S",
        "%Y/%m/%d %H:%M:%S.%f",
    ],
)
def test_random_moments_come_back_from_strftime(form, tiny_blocks):
    seconds = np.random.default_rng(len(form)).integers(-(10**9), 3 * 10**9, 80).tolist()
    moments = [EPOCH + timedelta(seconds=each) for each in [0, 43_200, *seconds]]
    assert_allclose(column([each.strftime(form) for each in moments]), days(moments), 0, 1e-9)


def test_offsets_move_the_instant_and_not_the_clock():
    random = np.random.default_rng(0)
    instants = [datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=7 * n) for n in range(200)]
    zones = [timezone(timedelta(minutes=30 * int(n))) for n in random.integers(-20, 24, 200)]
    local = list(map(datetime.astimezone, instants, zones))
    written = [each.isoformat() for each in local]
    assert_allclose(column(written), [each.timestamp() / 86_400 for each in instants], 0, 1e-9)

    frame = pd.DataFrame({"t": written, "h": [each.weekday() for each in local]})
    frame["y"] = frame.h + random.normal(size=200)
    model = regress.fit(frame, formula="y ~ weekday(t)")
    twin = regress.fit(frame, formula="y ~ C(h)")
    assert_allclose(
        regress.predict(model, frame).prediction, regress.predict(twin, frame).prediction
    )


@pytest.mark.parametrize(
    ("first", "last"), [(1950, 2004), (1938, 1965), (1995, 2024), (2020, 2055), (1925, 1990)]
)
@pytest.mark.parametrize("form", ["%d/%m/%y", "%d-%b-%y"])
def test_two_digit_years_are_one_span(first, last, form):
    moments = pd.date_range(str(first), str(last), 300).floor("D")
    shuffled = np.random.default_rng(0).permutation(moments)
    assert_array_equal(column(pd.to_datetime(shuffled).strftime(form)), days(shuffled))


def test_the_model_remembers_its_century():
    born = pd.date_range("1940", "2000", 90).floor("D")
    frame = pd.DataFrame({"born": born.strftime("%d/%m/%y"), "y": days(born) + np.sin(range(90))})
    model = regress.fit(frame, formula="y ~ born")
    predicted = regress.predict(model, pd.DataFrame({"born": ["01/02/50"]})).prediction
    assert_allclose(predicted, estimates(model) @ [1, days([date(1950, 2, 1)])[0]])


def test_the_rows_order_shows_that_years_come_first():
    moments = pd.date_range("2021-01-01", periods=500)
    assert_array_equal(column(moments.strftime("%y-%m-%d")), days(moments))
    assert_array_equal(column(moments.strftime("%d-%m-%y")), days(moments))
    shuffled = np.random.default_rng(0).permutation(moments.strftime("%y-%m-%d"))
    with pytest.raises(regress.DataError, match="day or year comes first"):
        column(shuffled)
    assert_array_equal(np.sort(column(shuffled, date_format="%y-%m-%d")), days(moments))
