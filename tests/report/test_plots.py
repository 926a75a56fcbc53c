"""Plots, as images and in a terminal."""

from pathlib import Path

import numpy as np
import pytest
from support import SALES, linear_data

import regress_cli as regress
from regress_cli.report.text_plots import draw
from regress_cli.results.charts import Chart, Series

ROW_PLOTS = {"residuals", "qq", "histogram", "predicted"}


@pytest.mark.parametrize(
    ("command", "options", "expected"),
    [
        (regress.diagnose, {}, {"leverage", "correlations", "coefficients", "feature-1"}),
        (regress.fit, {"features": "tv", "degree": 2, "solver": "sgd"}, {"fitted-line", "descent"}),
        (regress.tune, {"degree": [1, 2]}, {"cv-curve", "coefficient-path", "degree-curve"}),
    ],
)
def test_plots(command, options, expected):
    command(SALES, target="sales", plots="plots", **options)
    images = list(Path("plots").iterdir())
    assert {path.stem for path in images} >= ROW_PLOTS | expected
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in images)


def test_a_large_files_plot_is_a_sample_with_the_extremes():
    frame = linear_data(30_000, 1)
    frame.loc[12_345, "y"] = 500
    charts = regress.diagnose(frame, target="y", report="r.html")._report.charts
    residuals = next(chart for chart in charts if chart.name == "residuals")
    points = next(series for series in residuals.series if series.style == "points")
    assert len(points.y) < 3000
    assert np.max(points.y) > 450


def test_a_terminal_plot_reaches_its_extreme_points():
    points = Series("marks", [-3.9, 0, 3.9], [-3.9, 0, 3.9])
    assert draw(Chart("", "", "", series=(points,)), 60, ascii_only=True).count("O") == 3
