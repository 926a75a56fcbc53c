"""Chunks, spilling and threads change nothing, and the passes stay few."""

from collections import Counter

import pytest
from numpy.testing import assert_allclose
from support import estimates, linear_data

import regress_cli as regress
from regress_cli import progress
from regress_cli.read.text import delimited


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
    parse, lines = delimited.Delimited._parse, []

    def counting(*arguments):
        cells = parse(*arguments)
        lines.extend(cells.lines)
        return cells

    monkeypatch.setattr(delimited.Delimited, "_parse", counting)
    model = regress.tune(path, "y", memory="1KB")
    assert sorted(lines) == list(range(2, 1202))
    assert passes(regress.predict, model, path) == {"Predicting": 1}


def test_the_passes_do_not_grow_with_candidates_or_folds(path):
    few = passes(regress.tune, path, "y", model="ridge", alphas=[1, 2], cv=3)
    assert few == passes(regress.tune, path, "y", model="ridge,lasso", alphas="0.01:10:40", cv=10)
    # One of each pair is of the target alone, for the mean baseline.
    assert (few["Reading"], few["Summarising"], few["Cross-validating"], few["Scoring"]) == (
        1,
        2,
        2,
        1,
    )
