"""A chart as characters."""

import math

import plotext

from regress_cli.results.charts import Chart
from regress_cli.wording import brief, printable

_HEIGHT = 13
_ASCII_FRAME = str.maketrans("─│┌┐└┘┬┴├┤┼█•", "-|+++++++++#*")


def draw(chart: Chart, width: int, ascii_only: bool) -> str:
    figure = plotext.figure
    figure.clear()
    plotext.terminal.limit(False, False)
    figure.plot_size(width, _HEIGHT)
    fine = "." if ascii_only else "braille"
    markers = {"points": fine, "line": "•", "guide": ".", "marks": "O", "bars": "█"}
    across, up = [], []
    # Without colour, a named guide could not be told from the line that it goes with.
    for series in (
        each for each in chart.series if each.x and not (each.style == "guide" and each.label)
    ):
        x = [math.log10(value) for value in series.x] if chart.log_x else series.x
        if series.style == "bars":
            figure.draw(figure.bar(x, series.y, marker="█", width=1))
        else:
            is_alone = series.style == "line" and not any(
                s.style in ("points", "bars") for s in chart.series
            )
            signal = figure.signal(x, series.y, marker=fine if is_alone else markers[series.style])
            figure.draw(signal.lines() if series.style in ("line", "guide") else signal)
        across += x
        up += [*series.y, 0] if series.style == "bars" else series.y
    for axis, values in (("x", across), ("y", up)):
        low, high = min(values), max(values)
        ticks = _ticks(low, high, whole=chart.log_x and axis == "x")
        labels = [
            brief(10**tick, 2) if chart.log_x and axis == "x" else brief(tick, 6) for tick in ticks
        ]
        figure.ruler(axis).ticks(ticks, labels)
        if len(ticks) > 1:  # or the plot would end at its outermost ticks
            figure.ruler(axis).lim(low, high)
    text = plotext.uncolorize(figure.build().string()).rstrip()
    text += "\n" + printable(f"across: {chart.x_label}; up: {chart.y_label}").center(width)
    return text.translate(_ASCII_FRAME) if ascii_only else text


def _ticks(low: float, high: float, whole: bool) -> list[float]:
    """Round numbers within the range."""
    if not high - low > 1e-9 * abs(high):
        return [low]
    unit = 10.0 ** math.floor(math.log10((high - low) / 2))
    step = next(
        unit * times for times in (0.5, 1, 2, 5, 10) if (high - low) / (unit * times) <= 5.5
    )
    step = max(step, 1) if whole and high - low >= 2 else step
    return [step * index for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
