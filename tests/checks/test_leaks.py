"""Leaks and duplicated rows, and what only looks like them."""

import numpy as np
import pandas as pd
from support import clean, codes, finding

import regress_cli as regress


def test_leaks_by_several_columns_are_named_and_a_trend_is_no_leak():
    frame = clean(100, 0).assign(part=lambda f: f.y * f.b, rest=lambda f: f.y * (1 - f.b))
    for model in ("ols", "ridge"):
        assert finding(regress.fit(frame, "y", model=model), "target_leak").columns == (
            "part",
            "rest",
        )
    years = np.arange(1990, 2020)
    trend = pd.DataFrame({"year": years, "y": years + 0.3 * np.sin(years**2)})
    assert "target_leak" not in codes(regress.fit(trend, "y"))


def test_coarse_data_repeats_without_being_duplicated():
    frame = clean(5000, 0)[["k", "g", "y"]].round()
    assert "duplicate_rows" not in codes(regress.diagnose(frame, target="y"))


def test_one_giant_row_is_no_leak():
    frame = clean(80, 0).assign(y=lambda f: f.y - 100)
    frame.loc[5, ["a", "y"]] = 1e5, 2e4
    assert "target_leak" not in codes(regress.fit(frame, "y", test_size=0))
