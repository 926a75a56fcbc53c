"""Test rows and folds."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as selection
from support import linear_data

import regress_cli as regress
from regress_cli.table.split import Splitter


@pytest.mark.parametrize("rows", [23, 100, 101])
def test_splits_equal_scikit_learns(rows):
    everything, groups = np.ones(rows, bool), np.arange(rows) * 7 % 13.0
    timed = Splitter(0, times=np.arange(rows, dtype=float))
    shuffled = selection.KFold(4, shuffle=True, random_state=3)
    for splitter, truth in ((Splitter(3), shuffled), (timed, selection.TimeSeriesSplit(4))):
        split = splitter.assign(rows, *splitter.hold_out(everything, 0), 4)
        for block, (fitted, held) in zip(split.folds, truth.split(everything), strict=True):
            assert list(np.flatnonzero(split.roles == block)) == list(held)
            assert list(np.flatnonzero(split.training(block).mask)) == list(fitted)
    truth = next(
        selection.GroupShuffleSplit(test_size=0.2, random_state=3).split(everything, groups=groups)
    )
    assert list(Splitter(3, groups).hold_out(everything, 0.2)[1]) == list(truth[1])


def test_equal_times_stay_together():
    times = np.random.default_rng(0).integers(0, 12, 100).astype(float)
    splitter = Splitter(0, times=times)
    roles = splitter.assign(100, *splitter.hold_out(np.ones(100, bool), 0.2), 5).roles
    by_time = pd.Series(np.where(roles < 0, 99, roles)).groupby(times)
    assert (by_time.nunique() == 1).all()
    assert by_time.first().is_monotonic_increasing


@pytest.mark.parametrize("options", [{"cv": 20}, {"group": "g", "cv": 5}])
def test_too_few_rows_or_groups_for_the_folds(options):
    with pytest.raises(regress.DataError, match="Too few rows or groups"):
        regress.tune(linear_data(22, labels=3), "y", **options)


def test_by_default_there_are_as_many_folds_as_the_groups_allow():
    assert regress.tune(linear_data(labels=4), "y", group="g").to_dict()["search"]["folds"] == 3
