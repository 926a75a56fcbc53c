"""A plot's data, computed once for the terminal, PNG files and the page."""

from typing import Literal

from regress_cli.record import Record

# A guide is a reference line. A range runs from x[2i] to x[2i + 1] at height y[2i].
Style = Literal["points", "line", "guide", "bars", "ranges", "marks"]


class Series(Record, frozen=True):
    style: Style
    x: list[float]
    y: list[float]
    label: str = ""


class Chart(Record, frozen=True):
    name: str
    title: str
    caption: str
    x_label: str = ""
    y_label: str = ""
    series: tuple[Series, ...] = ()
    log_x: bool = False
    # Names for the rows at y = 0, 1, ...; with `cells`, a heat map's rows and columns.
    row_names: tuple[str, ...] = ()
    cells: list[list[float]] | None = None
    in_terminal: bool = False
