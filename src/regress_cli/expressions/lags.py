"""Lagged columns. They break the independence of chunks, so they are worked out once, whole."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from regress_cli.errors import DataError
from regress_cli.expressions.evaluation import derived_column
from regress_cli.expressions.tree import (
    Column,
    Lag,
    Node,
    Timeline,
    readings_in,
    rewritten,
    written,
)
from regress_cli.linalg import Floats, Ints
from regress_cli.read.expected import find_like
from regress_cli.read.labels import label_key
from regress_cli.read.source import Source
from regress_cli.record import Record
from regress_cli.table.chunk import Chunk
from regress_cli.table.keys import crossed, label_keys, number_keys
from regress_cli.table.loading import Executor, read_table
from regress_cli.table.places import Places
from regress_cli.table.scan import Reducer, Scan, combined, copies, each, joined, scan
from regress_cli.table.table import Table
from regress_cli.table.timeline import Order, Spacing, Steps, taken
from regress_cli.wording import listing


class Lagged(Record, frozen=True):
    """By name, with an item for each of some places, which are in order."""

    places: Ints
    columns: Mapping[str, Floats]

    def at(self, places: Ints) -> dict[str, Floats]:
        rows = np.searchsorted(self.places, places).clip(max=len(self.places) - 1)
        rows[self.places[rows] != places] = -1
        return {name: taken(own, rows) for name, own in self.columns.items()}


class History(Record, frozen=True):
    """All that some lags need of some rows."""

    timeline: Timeline
    places: Ints
    order: Order
    # What each lag takes from an earlier row.
    values: Mapping[Lag, Floats]

    def only(self, rows: Ints) -> "History":
        values = {lag: own[rows] for lag, own in self.values.items()}
        return History(self.timeline, self.places[rows], self.order.only(rows), values)

    def lagged(self, spacing: Spacing | None, where: Callable[[int], str]) -> Lagged:
        """`where` puts a place into words."""
        steps = Steps(self.order, spacing)
        if repeat := steps.repeat:
            first, second = (where(self.places[row]) for row in repeat)
            keys = listing(each.name for each in (self.timeline.time, *self.timeline.series))
            raise DataError(
                f"{second} has the same {keys} as {first}, so a lag cannot tell which row "
                "came before.",
                "Name the columns that tell series apart with --series, when the model is fitted.",
            )
        earlier = {count: steps.earlier(count) for count in {lag.steps for lag in self.values}}
        columns = {written(lag): taken(own, earlier[lag.steps]) for lag, own in self.values.items()}
        return Lagged(self.places, columns)


def ordering(timeline: Timeline) -> Scan[Order]:
    def order(times: Floats, series: list[Floats]) -> Order:
        return Order(times, crossed(series, len(times)), timeline.time.reading.kind == "date")

    return combined(order, number_keys(timeline.time.name), each(map(_keys, timeline.series)))


def gathering_history(lags: Sequence[Lag]) -> Scan[History]:
    """They are bound, to one timeline."""
    timeline = lags[0].timeline
    assert timeline

    def history(order: Order, pieces: list[list[Floats]]) -> History:
        places, *values = joined(pieces)
        return History(timeline, places, order, dict(zip(lags, values, strict=True)))

    return combined(history, ordering(timeline), scan(None, partial(_values, lags)))


def whole_file(
    table: Table, lags: Sequence[Lag], executor: Executor, after: Places | None = None
) -> Table:
    """Lags are taken before --where, so their columns are read again if it left rows out."""
    if not table.excluded:
        return table
    whole = read_history(table.source, lags, executor, after)
    whole.check_cells(readings_in(*lags))
    return whole


def read_history(
    source: Source, lags: Sequence[Lag], executor: Executor, after: Places | None = None
) -> Table:
    """Just the columns that these lags need."""
    _, spelled, hints = find_like(source, readings_in(*lags))
    only = list(dict.fromkeys(spelled.values()))
    return read_table(source, hints, executor, after, only=only).aliased(spelled)


def lagging(rows: Reducer, lags: Sequence[Lag], where: Callable[[int], str]) -> Lagged:
    """A model's lags in other rows than training's, by training's steps."""
    history = rows.reduce("Lagging", gathering_history(lags))
    return history.lagged(history.timeline.spacing, where)


def spaced(tree: Node, spacing: Spacing | None) -> Node:
    """With its lags stepping as training's times did."""

    def change(node: Node) -> Node:
        if isinstance(node, Lag) and node.timeline:
            return node.replace(timeline=node.timeline.replace(spacing=spacing))
        return node

    return rewritten(tree, change)


def _keys(column: Column) -> Scan[Floats]:
    if not column.is_text:
        return number_keys(column.name)
    return label_keys(column.name, str if column.is_exact else label_key)


def _values(lags: Sequence[Lag], chunk: Chunk) -> list[list[Floats]]:
    return copies(chunk.places, *(derived_column(lag.of, chunk) for lag in lags))
