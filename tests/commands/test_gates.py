"""--require and --fail-on."""

from pathlib import Path

import pytest
from support import linear_data

import regress_cli as regress


def test_a_gate_on_a_check_that_is_not_run_cannot_pass():
    with pytest.raises(regress.UsageError, match="diagnose"):
        regress.fit(linear_data(), "y", fail_on="heteroscedasticity")


def test_gates():
    frame = linear_data()
    r2 = regress.fit(frame, "y").metrics.r2["test"]
    regress.fit(frame, "y", require=[f"r2>={r2 - 1e-9}", "cv.rmse < 2", "train.mae>0"])
    with pytest.raises(regress.GateError, match=r"test\.r2"):
        regress.fit(frame, "y", require=f"r2>={r2 + 1e-9}", out="m.joblib")
    with pytest.raises(regress.UsageError, match="cannot be computed"):
        regress.fit(frame, "y", require="r2>0", test_size=0, out="m.joblib")
    with pytest.raises(regress.GateError, match="too_few_rows"):
        regress.fit(frame[:8], "y", fail_on="warning", out="m.joblib")
    assert not Path("m.joblib").exists()
