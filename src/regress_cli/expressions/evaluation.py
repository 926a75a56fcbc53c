"""A bound tree's value in each row of a chunk."""

from collections.abc import Mapping

import numpy as np

from regress_cli.expressions.functions import CALENDAR, OPERATIONS, calendar_part
from regress_cli.expressions.labels import equal_labels
from regress_cli.expressions.tree import Call, Column, Lag, Literal, Node, walk, written
from regress_cli.linalg import Floats
from regress_cli.read.dates import MILLISECONDS_A_DAY
from regress_cli.table.chunk import Chunk


def derived_column(tree: Node, chunk: Chunk) -> Floats:
    """NaN where a gap left it unknown. Infinity where it has no value, as in a division by
    zero, or where a cell could not be read."""
    values = _evaluated(tree, chunk)
    has_gap, is_bad = np.zeros((2, len(chunk)), bool)
    for leaf in walk(tree, into_lags=False):
        if isinstance(leaf, Column) and leaf.is_text:
            has_gap |= chunk.gaps(leaf.name)
        elif isinstance(leaf, Column | Lag):
            cells = _cells(leaf, chunk)
            has_gap |= np.isnan(cells)
            is_bad |= np.isinf(cells)
    return np.where(is_bad | (np.isnan(values) & ~has_gap), np.inf, values)


def with_derived(chunk: Chunk, trees: Mapping[str, Node]) -> Chunk:
    """The chunk has any lags already."""
    return chunk.with_numbers({name: derived_column(tree, chunk) for name, tree in trees.items()})


def truths(tree: Node, chunk: Chunk) -> Floats:
    """1 or 0, or NaN where it is unknown."""
    return np.sign(abs(_evaluated(tree, chunk)))


def _evaluated(tree: Node, chunk: Chunk) -> Floats:
    with np.errstate(all="ignore"):
        return np.broadcast_to(_value(tree, chunk), len(chunk))


def _value(node: Node, chunk: Chunk) -> Floats:
    """NaN for whatever SQL would make NULL."""
    if isinstance(node, Literal):
        return np.array([node.value], float)
    values = _called(node, chunk) if isinstance(node, Call) else _cells(node, chunk)
    return np.where(np.isinf(values), np.nan, values)


def _cells(leaf: Column | Lag, chunk: Chunk) -> Floats:
    if isinstance(leaf, Lag):
        return chunk.numbers(written(leaf))
    return chunk.clock(leaf.name) if leaf.by_clock else chunk.numbers(leaf.name)


def _called(call: Call, chunk: Chunk) -> Floats:
    function, (first, *others) = call.function, call.arguments
    if isinstance(first, Column) and function in CALENDAR:
        return calendar_part(function, chunk.clock(first.name))
    if isinstance(first, Column) and first.is_text:
        gaps = chunk.gaps(first.name)
        if function == "missing":
            return gaps * 1.0
        equal = equal_labels(first, others, chunk)
        if function == "is":
            return equal * 1.0
        gaps |= isinstance(others[0], Column) and chunk.gaps(others[0].name)
        return np.where(gaps, np.nan, equal != (function == "!="))
    values = [_value(each, chunk) for each in call.arguments]
    if call.of_dates:
        values = [np.rint(each * MILLISECONDS_A_DAY) for each in values]
    if function in ("in", "is"):
        equal = np.isin(values[0], np.concatenate(values[1:]))
        return np.where(np.isnan(values[0]) & (function == "in"), np.nan, equal)
    return OPERATIONS[function].apply(*values)
