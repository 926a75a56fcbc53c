"""A chart as a PNG image."""

import io
import warnings
from itertools import cycle
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from regress_cli.results.charts import Chart
from regress_cli.wording import brief, printable

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_BLUE, _GREY = "#0072B2", "#6b7280"
_LINES = ("#D55E00", _BLUE, "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999933")
_STYLE: Any = {
    "text.parse_math": False,  # a $ in a column's name is a dollar
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 11,
    "font.size": 9,
    "legend.frameon": False,
}


def png(chart: Chart) -> bytes:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as a glyph that the font lacks
        height = 5.0 if chart.cells else max(3.8, 0.24 * len(chart.row_names))
        figure = Figure(figsize=(5.8, height), layout="constrained")
        FigureCanvasAgg(figure)  # whatever backend the user has set
        axes = figure.add_subplot()
        axes.set(
            title=_short(chart.title, 60),
            xlabel=_short(chart.x_label, 70),
            ylabel=_short(chart.y_label, 45),
        )
        (_heat_map if chart.cells else _layers)(axes, chart)
        image = io.BytesIO()
        figure.savefig(
            image,
            format="png",
            dpi=150,
            metadata={"Software": None},
            pil_kwargs={"compress_level": 3},
        )
    return image.getvalue()


def _short(text: str, most: int) -> str:
    text = printable(text)
    return text if len(text) <= most else text[: most - 1] + "…"


def _layers(axes: Any, chart: Chart) -> None:
    colours, named = cycle(_LINES), {}
    for series in chart.series:
        x, y = series.x, series.y
        if series.style == "points":
            many = len(x) > 500
            (drawn,) = axes.plot(
                x, y, "o", color=_BLUE, ms=2.8 if many else 4, mew=0, alpha=0.35 if many else 0.65
            )
        elif series.style == "bars":
            drawn = axes.bar(x, y, 0.94 * (x[1] - x[0]), color=_BLUE, alpha=0.55)
        elif series.style == "ranges":
            drawn = axes.hlines(y[::2], x[::2], x[1::2], color=_BLUE, lw=2, alpha=0.55)
        elif series.style == "marks":
            (drawn,) = axes.plot(x, y, "o", color=_BLUE, ms=5.5)
        elif series.style == "guide":
            (drawn,) = axes.plot(x, y, "--", color=_GREY, lw=1)
        else:
            (drawn,) = axes.plot(x, y, color=next(colours), lw=1.8)
        if series.label:
            named[_short(series.label, 26)] = drawn
    if chart.log_x:
        axes.set_xscale("log")
        axes.minorticks_off()
    axes.locator_params(axis="y" if chart.log_x else "both", nbins=5)
    if chart.x_label in ("degree", "step"):
        axes.locator_params(axis="x", integer=True)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: brief(value, 7)))
    if chart.row_names:
        axes.set_yticks(range(len(chart.row_names)), [_short(name, 30) for name in chart.row_names])
    axes.grid(color="#e5e7eb", lw=0.6)
    axes.set_axisbelow(True)
    if named:
        beside = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if len(named) > 3 else {}
        axes.legend(named.values(), named.keys(), **beside)


def _heat_map(axes: Any, chart: Chart) -> None:
    cells, names = np.array(chart.cells), [_short(name, 22) for name in chart.row_names]
    image = axes.imshow(cells, cmap="RdBu", vmin=-1, vmax=1)
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    axes.figure.colorbar(image, shrink=0.7).outline.set_visible(False)
    for (row, column), r in np.ndenumerate(cells if len(names) <= 10 else []):
        if np.isfinite(r):
            colour = "white" if abs(r) > 0.6 else "black"
            axes.text(
                column,
                row,
                f"{round(r, 2) + 0.0:.2f}",
                ha="center",
                va="center",
                color=colour,
                size=7.5,
            )
