"""What a Design learns from training rows. It is kept by block, so each fold learns its own."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from regress_cli.design.building import check_width
from regress_cli.design.design import Design
from regress_cli.design.factors import Input, Labels, Lessons, Number
from regress_cli.design.label_counts import LabelCounts
from regress_cli.design.levels import UNSEEN
from regress_cli.design.number_columns import check_magnitudes
from regress_cli.design.shifting import with_shifts
from regress_cli.design.splines import quantile_knots
from regress_cli.errors import TooLittleData, UsageError
from regress_cli.linalg import Floats, Ints
from regress_cli.record import Record
from regress_cli.spec import limits
from regress_cli.table.chunk import Chunk
from regress_cli.table.scan import Reducer, Scan, copies, joined, scan
from regress_cli.table.split import Split
from regress_cli.wording import listing, quoted, typed

# For a column that is all gaps in a fold, and so constant there. Every function takes this value.
_ARBITRARY_FILL = 1.0
_MEDIAN_CELLS = 20_000_000

# By fold, and then by column. The fold None is all the training rows.
Fills = dict[int | None, dict[str, float]]
# The same, by (column, function, number of pieces).
Knots = dict[int | None, dict[tuple[str, str | None, int], tuple[float, ...]]]


class Learned(Record, frozen=True):
    split: Split
    inputs: tuple[Input, ...]
    # Each factor of labels, with each level's rows in each block.
    labels: Mapping[Labels, Ints]
    # Of the folds, only for the columns that have gaps.
    fills: Fills
    knots: Knots

    @property
    def folds_differ(self) -> bool:
        """Whether each fold has a matrix of its own."""
        fills, knots = self.fills[None].items(), self.knots[None]
        folds = self.split.folds
        return any(not self.fills[f].items() <= fills or self.knots[f] != knots for f in folds)

    def alike_in_folds(self) -> "Learned":
        """For folds that only size intervals."""
        fills, knots = (dict.fromkeys(own, own[None]) for own in (self.fills, self.knots))
        return self.replace(fills=fills, knots=knots)

    def design(self, unlearned: Design) -> Design:
        """Of all the training rows."""
        return self.for_fold(unlearned.replace(inputs=self.inputs), None)

    def for_fold(self, design: Design, fold: int | None) -> Design:
        """The same columns, with the fill values, knots and label counts of the fold's rows."""
        blocks, fills = self.split.training_blocks(fold), self.fills[fold]
        if not self.labels and not fills and not self.knots[fold]:
            return design
        counts = {
            (each.column, each.part): each.replace(counts=tuple((rows @ blocks).tolist()))
            for each, rows in self.labels.items()
        }
        inputs = (i.replace(fill=fills[i.name]) if i.name in fills else i for i in design.inputs)
        terms = (term.learn(Lessons(counts, self.knots[fold])) for term in design.terms)
        return Design(tuple(inputs), tuple(terms), design.intercept)


def ready_to_fit(design: Design, penalised: bool) -> Design:
    check_width(design.dense_width)
    check_width(design.width - design.dense_width, limits.SPARSE_TERMS)
    check_magnitudes(design)
    return design if penalised else with_shifts(design)


def learning(
    table: Reducer,
    split: Split,
    design: Design,
    missing: str,
    gappy: frozenset[str],
    penalised: bool = False,
) -> Scan[Learned]:
    """`missing` is drop, mean or median, and `gappy` has every input with a gap to fill."""
    names = [each.name for each in design.numeric_inputs]
    gappy = gappy if missing != "drop" else frozenset()

    def conclude(seen: _Observed) -> Learned:
        fills = _fill_values(table, split, names, seen, missing)
        labels = dict(each.levels() for each in seen.labels)
        for name in (each.name for each in design.inputs if each.is_lagged):
            fills[None].pop(name, None)  # a lag is never filled
        inputs = _inputs(design, seen, fills[None])
        return Learned(split, inputs, labels, fills, _knots(table, split, design))

    most = {each: most_labels(design, each, penalised) for each in design.labels}
    observe = partial(_observe, names, gappy, most, split.blocks)
    return scan(split.training(), observe, by_row=[split.roles]).then(conclude)


def most_labels(design: Design, labels: Labels, penalised: bool) -> int:
    return limits.MANY_LABELS if penalised or labels in design.absorbed else limits.LABELS


class _Observed(Record, frozen=True):
    """Of the numeric inputs (columns) and of the labels, in each block (rows)."""

    low: Floats
    high: Floats
    sums: Floats
    present: Ints
    rows: int
    labels: list[LabelCounts]

    def __add__(self, other: "_Observed") -> "_Observed":
        labels = [ours + theirs for ours, theirs in zip(self.labels, other.labels, strict=True)]
        low, high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        sums, present = self.sums + other.sums, self.present + other.present
        return _Observed(low, high, sums, present, self.rows + other.rows, labels)


def _observe(
    names: list[str],
    gappy: frozenset[str],
    most: Mapping[Labels, int],
    blocks: int,
    chunk: Chunk,
    of: Ints,
) -> _Observed:
    """`of` is each row's block. Only a gappy column needs its sums by block; others' go in one."""
    x = chunk.block(names)
    sums, present = np.zeros((blocks, len(names))), np.zeros((blocks, len(names)), np.int64)
    low, high, sums[0], present[0] = x.min(axis=1), x.max(axis=1), x.sum(axis=1), len(chunk)
    for index in (index for index, name in enumerate(names) if name in gappy):
        known = ~np.isnan(x[index])
        low[index], high[index] = np.fmin.reduce(x[index]), np.fmax.reduce(x[index])
        sums[:, index] = np.bincount(of[known], x[index, known], blocks)
        present[:, index] = np.bincount(of[known], minlength=blocks)
    counts = [LabelCounts.of(*each, chunk, of, blocks) for each in most.items()]
    return _Observed(low, high, sums, present, len(chunk), counts)


def _fill_values(
    table: Reducer, split: Split, names: list[str], seen: _Observed, missing: str
) -> Fills:
    """Every number gets one, for `predict`. Folds need them only where there are gaps."""
    fills: Fills = {fold: {} for fold in (None, *split.folds)}
    if missing == "drop":
        return fills
    training = Split(split.roles[split.training().mask], split.blocks, split.forward)
    step = max(1, _MEDIAN_CELLS // seen.rows)
    for index, name in enumerate(names):
        if missing == "median" and not index % step:
            columns = scan(split.training(), partial(_columns, names[index : index + step]))
            values = joined(table.reduce("Finding medians", columns))
        for fold in fills if seen.present[:, index].sum() < seen.rows else [None]:
            blocks = split.training_blocks(fold)
            if not (present := seen.present[blocks, index].sum()):
                fill = _ARBITRARY_FILL
            elif missing == "median":
                fill = np.nanmedian(values[index % step][training.training(fold).mask])
            else:
                fill = seen.sums[blocks, index].sum() / present
            fills[fold][name] = float(fill)
    return fills


def _knots(table: Reducer, split: Split, design: Design) -> Knots:
    knots: Knots = {fold: {} for fold in (None, *split.folds)}
    for key in dict.fromkeys(filter(None, (each.knots_to_learn for each in design.numbers))):
        column, function, pieces = key
        gathering = scan(split.training(), partial(_columns, [column]))
        (values,) = joined(table.reduce("Finding knots", gathering))
        values = Number(column, function).transformed(values)
        for fold, own in knots.items():
            own[key] = quantile_knots(
                values[split.training(fold).mask[split.training().mask]], pieces
            )
    return knots


def _columns(names: list[str], chunk: Chunk) -> list[list[Floats]]:
    return copies(*chunk.block(names))


def _inputs(design: Design, seen: _Observed, fills: Mapping[str, float]) -> tuple[Input, ...]:
    inputs = dict(design.input_named)
    figures = np.array([seen.low, seen.high, seen.sums.sum(axis=0), seen.present.sum(axis=0)])
    for each, (low, high, total, present) in zip(
        design.numeric_inputs, figures.T.tolist(), strict=True
    ):
        if not present:
            raise TooLittleData(
                f"Column {quoted(each.name)} has no value in any training row.",
                f"Leave it out with --drop {typed(each.name)}.",
            )
        mean = (total + (seen.rows - present) * fills.get(each.name, 0)) / seen.rows
        inputs[each.name] = each.replace(low=low, high=high, mean=mean)
    return tuple(inputs.values())


def check_references(design: Design) -> None:
    for labels in design.labels:
        if labels.reference is not None and labels.level_of(labels.reference) == UNSEEN:
            raise UsageError(
                f"--reference: no training row has {labels.name} {quoted(labels.reference)}.",
                f"Its labels are {listing(map(quoted, labels.levels), most=12)}.",
            )
