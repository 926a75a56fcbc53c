"""Models that a release saved keep opening."""

import joblib
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import ROOT

import regress_cli as regress
from regress_cli.spec.kinds import KINDS

STORED = ROOT / "tests" / "stored_models"


@pytest.mark.parametrize(
    "path", sorted(STORED.glob("*/*.joblib")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_a_stored_model_opens_whole(path):
    rows, expected = pd.read_csv(path.with_name("rows.csv")), pd.read_csv(path.with_suffix(".csv"))
    predicted = regress.predict(path, rows, interval=0.9)
    assert_allclose(predicted[expected.columns[:3]], expected.iloc[:, :3], 1e-12)
    assert list(predicted.prediction_status) == list(expected.prediction_status)
    assert_allclose(joblib.load(path).predict(rows), expected.prediction, 1e-10)
    assert "Coefficients" in repr(regress.load(path))
    assert regress.evaluate(path, path.with_name("training.csv")).metrics.rows["test"] == 40


def test_every_kind_has_a_stored_model():
    assert {regress.load(path).model.kind for path in STORED.glob("*/*.joblib")} == set(KINDS)
