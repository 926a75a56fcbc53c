"""Rows unlike the training rows: new labels, and values out of range."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from regress_cli.design.blueprint import Blueprint
from regress_cli.design.variables import UNSEEN
from regress_cli.linalg import Ints, Mask
from regress_cli.read.names import loose
from regress_cli.results.findings import MOST_LINES, Finding, severity
from regress_cli.table.chunk import Chunk
from regress_cli.table.places import lines_of
from regress_cli.table.table import Table
from regress_cli.wording import brief, count, listing, quoted

# A share of the rows, and of a feature's training range.
_MANY, _FAR = 0.05, 0.25


def unseen_levels(table: Table, blueprint: Blueprint, rows: Mask) -> Finding | None:
    if not rows.any() or not any(variable.is_labels for variable in blueprint.variables):
        return None
    found = table.gather("Looking for new labels", partial(unseen_in, blueprint), rows)
    places = np.concatenate([places for places, _ in found])
    if not len(places):
        return None
    labels = sorted({pair for _, pairs in found for pair in pairs})
    examples = spell_unseen(blueprint, labels)
    return Finding(
        "unseen_level",
        severity(len(places) > max(2, _MANY * rows.sum())),
        f"{count(len(places), 'held-out row')} with a label that training never saw: {examples}.",
        "Each gets its column's average effect.",
        tuple(dict.fromkeys(name for name, _ in labels)),
        lines_of(places[:MOST_LINES]),
    )


def unseen_in(blueprint: Blueprint, chunk: Chunk, rows: Mask) -> tuple[Ints, set[tuple[str, str]]]:
    if not rows.any():
        return chunk.places[:0], set()
    chunk, pairs = chunk.take(rows), set()
    affected = np.zeros(len(chunk), bool)
    for variable in filter(lambda each: each.is_labels, blueprint.variables):
        if (unseen := variable.codes(chunk) == UNSEEN).any():
            codes, labels = variable.labels(chunk)
            pairs |= {(variable.column, labels[code]) for code in np.unique(codes[unseen])[:100]}
            affected |= unseen
    return chunk.places[affected], pairs


def spell_unseen(blueprint: Blueprint, pairs: Iterable[tuple[str, str]]) -> str:
    """Each (column, label), with the known label that it may be a slip for."""
    known = {(v.column, loose(label)): label for v in blueprint.variables for label in v.levels}
    examples = []
    for name, label in sorted(pairs):
        meant = known.get((name, loose(label)))
        examples.append(
            f"{name} {quoted(label)}" + (f" (training has {quoted(meant)})" if meant else "")
        )
    return listing(examples, most=4)


def extrapolation(table: Table, blueprint: Blueprint, rows: Mask) -> Finding | None:
    if not rows.any() or not blueprint.numeric_inputs:
        return None
    places, far, counts = table.collect("Comparing ranges", partial(_outside, blueprint), rows)
    if not len(places):
        return None
    ranked = sorted(
        zip(counts.sum(axis=0), blueprint.numeric_inputs, strict=True), key=lambda x: -x[0]
    )
    sources = [source for outside, source in ranked if outside]
    ranges = (
        s.name
        + ("" if s.reading.kind == "date" else f" ({brief(s.low or 0)} to {brief(s.high or 0)})")
        for s in sources
    )
    return Finding(
        "extrapolation",
        severity(far.sum() > _MANY * rows.sum()),
        f"{count(len(places), 'new row')} outside the training range of {listing(ranges, most=4)}.",
        "The model has no evidence there. Check the units, or fit again with such rows.",
        tuple(source.name for source in sources),
        lines_of(places[:MOST_LINES]),
    )


def _outside(blueprint: Blueprint, chunk: Chunk, rows: Mask) -> tuple[Ints, Mask, Ints]:
    chunk, counts = chunk.take(rows), []
    outside, far = np.zeros((2, len(chunk)), bool)
    for source in blueprint.numeric_inputs:
        low, high, values = source.low or 0, source.high or 0, chunk.numbers(source.name)
        beyond = np.maximum(low - values, values - high)
        outside |= beyond > 0
        far |= beyond > _FAR * (high - low)
        counts.append(np.count_nonzero(beyond > 0))
    return chunk.places[outside], far[outside], np.array([counts])
