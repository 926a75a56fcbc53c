"""What a Blueprint learns from training rows, kept by block so that each fold learns its own."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from regress_cli.design.blueprint import Blueprint
from regress_cli.design.building import check_size
from regress_cli.design.variables import UNSEEN, Variable
from regress_cli.errors import DataError, UsageError
from regress_cli.linalg import Floats, Ints, Mask
from regress_cli.spec import limits
from regress_cli.table.chunk import Chunk
from regress_cli.wording import listing, quoted, typed

# Squares of these, summed over any number of rows, are still ordinary floats.
LARGEST, SMALLEST = 1e100, 1e-100
# For a column that is all gaps in a fold, and so constant there. Every function takes this value.
ARBITRARY_FILL = 1.0


@dataclass(frozen=True)
class Observations:
    """Of the numeric inputs (columns) and the label variables, in each block (rows)."""

    low: Floats
    high: Floats
    sums: Floats
    present: Ints
    gaps: Ints
    labels: list[dict[str, Ints]]

    def __add__(self, other: "Observations") -> "Observations":
        labels = [
            ours | {label: ours.get(label, 0) + counts for label, counts in theirs.items()}
            if len(ours) <= limits.LABELS
            else ours  # already past the limit, which `learn` reports
            for ours, theirs in zip(self.labels, other.labels, strict=True)
        ]
        return Observations(
            np.fmin(self.low, other.low),
            np.fmax(self.high, other.high),
            self.sums + other.sums,
            self.present + other.present,
            self.gaps + other.gaps,
            labels,
        )


def observe(
    design: Blueprint, blocks: int, by_block: frozenset[str], chunk: Chunk, roles: Ints
) -> Observations:
    """Sums are kept by block only for the columns in `by_block`; the others' go in block 0."""
    training = roles >= 0
    chunk, roles = chunk.take(training), roles[training].astype(np.intp)
    size = len(design.numeric_inputs)
    low, high, sums = np.full(size, np.nan), np.full(size, np.nan), np.zeros((blocks, size))
    present, gaps = np.zeros((blocks, size), np.int64), np.zeros(size, np.int64)
    for index, source in enumerate(design.numeric_inputs if len(chunk) else []):
        values = chunk.numbers(source.name)
        if source.name in by_block:
            known = ~np.isnan(values)
            values, gaps[index] = values[known], len(known) - np.count_nonzero(known)
            sums[:, index] = np.bincount(roles[known], values, blocks)
            present[:, index] = np.bincount(roles[known], minlength=blocks)
        else:
            sums[0, index], present[0, index] = values.sum(), len(values)
        if len(values):
            low[index], high[index] = values.min(), values.max()
    labels = [_count(each, chunk, roles, blocks) for each in design.variables if each.is_labels]
    return Observations(low, high, sums, present, gaps, labels)


def _count(variable: Variable, chunk: Chunk, roles: Ints, blocks: int) -> dict[str, Ints]:
    codes, labels = variable.labels(chunk)
    _check_labels(variable, int(np.count_nonzero(np.bincount(codes))))
    cells = np.bincount(codes.astype(np.intp) * blocks + roles, minlength=len(labels) * blocks)
    counts: dict[str, Ints] = {}
    for label, row in zip(labels, cells.reshape(-1, blocks), strict=True):
        if row.any():
            counts[label] = counts.get(label, 0) + row
    return counts


def learn(design: Blueprint, seen: Observations, fills: Mapping[str, float]) -> Blueprint:
    """The blueprint of all the training rows."""
    figures = {}
    for index, source in enumerate(design.numeric_inputs):
        present, gaps, fill = seen.present[:, index].sum(), seen.gaps[index], fills.get(source.name)
        if not present:
            raise DataError(
                f"Column {quoted(source.name)} has no value in any training row.",
                f"Leave it out with --drop {typed(source.name)}.",
            )
        mean = float(seen.sums[:, index].sum() + gaps * (fill or 0)) / int(present + gaps)
        low, high = float(seen.low[index]), float(seen.high[index])
        figures[source.name] = replace(source, low=low, high=high, mean=mean, fill=fill)
    counted = iter(seen.labels)
    variables = [
        _with_levels(each, next(counted), design) if each.is_labels else each
        for each in design.variables
    ]
    inputs = tuple(figures.get(each.name, each) for each in design.inputs)
    blueprint = replace(design, inputs=inputs, variables=tuple(variables))
    check_size(blueprint.size)
    _check_magnitudes(blueprint)
    return blueprint


def for_fold(
    blueprint: Blueprint, seen: Observations, blocks: Mask, fills: Mapping[str, float]
) -> Blueprint:
    """The same terms, with the fill values and label counts of just these blocks."""
    if not seen.labels and not fills:
        return blueprint
    counted = iter(seen.labels)
    variables = []
    for variable in blueprint.variables:
        if variable.is_labels:
            labels = next(counted)
            counts = np.array([labels[label] for label in variable.levels]) @ blocks
            variable = replace(variable, counts=tuple(counts.tolist()))
        variables.append(variable)
    inputs = [replace(i, fill=fills[i.name]) if i.name in fills else i for i in blueprint.inputs]
    return replace(blueprint, inputs=tuple(inputs), variables=tuple(variables))


def _with_levels(variable: Variable, counts: dict[str, Ints], design: Blueprint) -> Variable:
    _check_labels(variable, len(counts))
    levels = variable.in_order(set(counts), design.input_named[variable.column].reading.kind)
    return replace(variable, levels=levels, counts=tuple(int(counts[x].sum()) for x in levels))


def check_references(blueprint: Blueprint) -> None:
    for variable in blueprint.variables:
        if variable.reference is not None and variable.level_of(variable.reference) == UNSEEN:
            raise UsageError(
                f"--reference: no training row has {variable.name} {quoted(variable.reference)}.",
                f"Its labels are {listing(map(quoted, variable.levels), most=12)}.",
            )


def _check_labels(variable: Variable, labels: int) -> None:
    if labels > limits.LABELS:
        raise DataError(
            f"Column {quoted(variable.column)} has over {limits.LABELS:,} labels, the limit.",
            f"Leave it out with --drop {typed(variable.column)}.",
        )


def check_magnitude(name: str, size: float) -> None:
    """`size` is log10 of the largest absolute value."""
    if math.isfinite(size) and not math.log10(SMALLEST) <= size <= math.log10(LARGEST):
        raise DataError(
            f"{quoted(name)} reaches about 1e{size:.0f}; values must be between {SMALLEST:g} and "
            f"{LARGEST:g} in size.",
            "Change its units, or read a code for missing with --na.",
        )


def _check_magnitudes(blueprint: Blueprint) -> None:
    sizes = []
    for variable in blueprint.variables:
        source = blueprint.input_named[variable.column]
        ends = np.array([1.0] if variable.is_labels else [source.low, source.high])
        largest = abs(ends if variable.is_labels else variable.numbers(ends)).max()
        sizes.append(math.log10(largest) if largest else -math.inf)
    for effect, span in zip(blueprint.effects, blueprint.spans, strict=True):
        size = sum(sizes[index] * power for index, power in effect)
        check_magnitude(blueprint.term_names[span.start], size)
