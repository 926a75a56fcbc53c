"""What the Python API returns."""

import pandas as pd
from support import linear_data

import regress_cli as regress


def test_results_display_in_a_notebook_without_markup_from_the_data():
    result = regress.tune(linear_data().rename(columns={"x0": "<b>"}), "y")
    assert "&lt;b&gt;" in result._repr_html_()
    assert "<b>" not in result._repr_html_()
    assert isinstance(result.candidates, pd.DataFrame)
