"""Rows that are held out change nothing that is learned."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import model_selection as selection
from support import ALPHAS, linear_data

import regress_cli as regress
from regress_cli.spec.parsing import parse_spec
from regress_cli.table.loading import LocalExecutor
from regress_cli.workflow.reading import read_tables
from regress_cli.workflow.training import train


def test_spoiling_the_test_rows_changes_no_choice():
    frame = linear_data(labels=4, gaps=0.2)
    spoilt = frame.copy()
    test = selection.train_test_split(frame, test_size=0.2, random_state=42)[1]
    spoilt.loc[test.index, ["x0", "x2", "y"]] *= -1000
    spoilt.loc[test.index, "g"] = "a new label"
    clean, other = (regress.tune(each, "y") for each in (frame, spoilt))
    assert clean.candidates.equals(other.candidates)
    assert clean.coefficients.equals(other.coefficients)


@pytest.mark.parametrize("missing", ["mean", "median"])
def test_spoiling_a_fold_changes_no_fit_made_without_it(missing):
    request = parse_spec("tune", {"target": "y", "alphas": ALPHAS, "missing": missing})
    frame = linear_data(labels=3, gaps=0.2)
    clean = train(request, read_tables(request, frame, LocalExecutor(1, 1e9)))
    spoilt, fold = frame.copy(), clean.split.roles == 2
    spoilt.loc[fold, ["x0", "x1", "y"]] *= 50
    spoilt.loc[fold, "g"] = "l2"
    other = train(request, read_tables(request, spoilt, LocalExecutor(1, 1e9)))
    for ours, theirs in zip(clean.searched.entries, other.searched.entries, strict=True):
        assert_allclose(theirs.solutions[2].slopes, ours.solutions[2].slopes, atol=1e-9)
        assert not np.allclose(theirs.solutions[1].slopes, ours.solutions[1].slopes)
