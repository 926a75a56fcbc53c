"""Chunks, spilling and threads change nothing, and the passes stay few."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import estimates, linear_data

import regress_cli as regress
from regress_cli import progress
from regress_cli.read import dates
from regress_cli.read.text import delimited
from regress_cli.table import chunk


@pytest.fixture
def path():
    frame = linear_data(1200, 4, labels=5, gaps=0.1).round(3)
    frame.assign(day=[f"2024-01-{1 + i % 28:02}" for i in frame.index]).to_csv("f.csv", index=False)
    return "f.csv"


@pytest.mark.parametrize(
    "options", [{}, {"time": "day", "metric": "mae"}, {"group": "day", "missing": "median"}]
)
def test_many_spilled_chunks_give_the_one_chunk_answer(path, options, request):
    whole = regress.tune(path, "y", alphas=[0.01, 1], **options)
    request.getfixturevalue("tiny_blocks")
    pieces = regress.tune(path, "y", alphas=[0.01, 1], memory="5KB", jobs=3, **options)
    assert_allclose(pieces.candidates.score, whole.candidates.score, 1e-9)
    assert_allclose(estimates(pieces), estimates(whole), 1e-7)
    assert_allclose(pieces.metrics, whole.metrics, 1e-9)
    assert (
        regress.tune(path, "y", alphas=[0.01, 1], jobs=1, **options).to_dict() == pieces.to_dict()
    )


def passes(command, *arguments, **options):
    started = Counter()
    token = progress.listener.set(lambda activity, done, _: started.update([activity] * (not done)))
    try:
        command(*arguments, **options)
    finally:
        progress.listener.reset(token)
    del started["Fitting"]
    return started


def test_the_text_is_parsed_once(path, tiny_blocks, monkeypatch):
    parse, lines = delimited.Delimited.parse, []

    def counting(*arguments):
        cells = parse(*arguments)
        lines.extend(cells.lines)
        return cells

    monkeypatch.setattr(delimited.Delimited, "parse", counting)
    model = regress.tune(path, "y", memory="1KB")
    assert sorted(lines) == list(range(2, 1202))
    assert passes(regress.predict, model, path) == {"Predicting": 1}


def test_the_passes_do_not_grow_with_candidates_or_folds(path):
    few = passes(regress.tune, path, "y", model="ridge", alphas=[1, 2], cv=3)
    assert few == passes(regress.tune, path, "y", model="ridge,lasso", alphas="0.01:10:40", cv=10)
    assert set(few.values()) == {1}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"missing": "drop", "log_target": True},
        {"se": "hc3", "weights": "w"},
        {"cluster": "g", "group": "w"},
        {"formula": "y ~ poly(x0, 2) * g + log(w) + weekday(day)", "time": "day", "hac": 2},
    ],
    ids=str,
)
def test_an_ols_fit_makes_at_most_five_passes_after_parsing(path, options):
    frame = pd.read_csv(path)
    frame.assign(
        w=1 + frame.index % 9,
        shop_id=frame.index * 7,
        x2=frame.x2.where(frame.index % 50 > 0, -999),
    ).to_csv(path, index=False)
    made = passes(regress.fit, path, "y", test_size=0.2, **options)
    assert made.pop("Reading") == 1
    assert made.total() <= 5, made


def test_spilled_dates_and_labels_are_converted_once(path, tiny_blocks, monkeypatch):
    converted = Counter()

    def counting(module, name, size):
        function = getattr(module, name)
        monkeypatch.setattr(
            module,
            name,
            lambda *given: converted.update({name: size(given[0])}) or function(*given),
        )

    counting(dates, "to_moments", len)
    counting(chunk, "tidy", lambda cell: 1)
    options = {"formula": "y ~ x0 + day + g", "memory": "1KB"}
    regress.fit(path, **options)
    by_fit = converted.copy()
    regress.tune(path, metric="mae", log_target=True, **options)
    assert 0 < by_fit["to_moments"] <= 1200
    assert converted == by_fit + by_fit  # though the search made more passes


def test_a_late_cell_that_settles_the_order_of_dates_settles_it_for_all(tiny_blocks):
    days = pd.date_range("2024-01-01", periods=1500, freq="15min")
    frame = pd.DataFrame({"day": days.strftime("%m/%d/%Y %H:%M"), "y": 2.0 * np.arange(1500)})
    frame.to_csv("f.csv", index=False)
    assert_allclose(estimates(regress.fit("f.csv", "y", features="day"))[1], 2 * 96)


@pytest.mark.parametrize(("repeats", "is_id"), [(0.07, True), (0.13, False)])
@pytest.mark.parametrize("rows", [300, 100_000])
def test_ids_are_counted_as_the_file_is_parsed(rows, repeats, is_id):
    frame = linear_data(rows, 1)
    ids = np.random.default_rng(0).permutation(rows) % round(rows * (1 - repeats))
    result = regress.fit(frame.assign(order_id=1000 + ids), "y")
    assert ("order_id" not in result.coefficients.index) == is_id
