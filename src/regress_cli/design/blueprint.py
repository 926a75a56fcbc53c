"""Plain data that says how a chunk becomes a matrix. Learned once, replayed by every command."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import accumulate, product
from typing import Any

import numpy as np

from regress_cli.design.variables import UNSEEN, Input, Variable
from regress_cli.linalg import Floats, Ints
from regress_cli.table.chunk import Chunk

# A product of (variable index, power) pairs, in order of index. It has a term for each
# combination of its variables' labels.
Effect = tuple[tuple[int, int], ...]

INTERCEPT = "(Intercept)"
_BATCH_CELLS = 4_000_000


@dataclass(frozen=True)
class Blueprint:
    """The matrix has a term for every label. Reference coding is a choice of its columns."""

    inputs: tuple[Input, ...]
    variables: tuple[Variable, ...]
    effects: tuple[Effect, ...]
    intercept: bool = True

    @cached_property
    def input_named(self) -> dict[str, Input]:
        return {each.name: each for each in self.inputs}

    @cached_property
    def numeric_inputs(self) -> list[Input]:
        used = {variable.column for variable in self.variables if not variable.is_labels}
        return [each for each in self.inputs if each.name in used]

    def unlearned(self) -> "Blueprint":
        """The design alone, without anything that came from rows."""
        inputs = tuple(Input(each.name, each.reading) for each in self.inputs)
        variables = (Variable(v.column, v.transform, reference=v.reference) for v in self.variables)
        return Blueprint(inputs, tuple(variables), self.effects, self.intercept)

    def labels_in(self, effect: Effect) -> list[Variable]:
        return [self.variables[index] for index, _ in effect if self.variables[index].is_labels]

    def columns_in(self, effect: Effect) -> list[str]:
        return list(dict.fromkeys(self.variables[index].column for index, _ in effect))

    @cached_property
    def spans(self) -> list[slice]:
        """Each effect's terms."""
        sizes = (math.prod(len(v.levels) for v in self.labels_in(e)) for e in self.effects)
        ends = list(accumulate(sizes))
        return list(map(slice, [0, *ends], ends))

    @property
    def size(self) -> int:
        return self.spans[-1].stop if self.effects else 0

    @cached_property
    def term_names(self) -> list[str]:
        return [
            ":".join(parts)
            for effect in self.effects
            for parts in product(*(_factor_names(self.variables[i], power) for i, power in effect))
        ]

    @cached_property
    def contrasts(self) -> Ints:
        """The terms of an unpenalised fit. As in R, a variable loses its reference label in an
        effect when the model also has the effect without that variable."""
        present = {*self.effects, *([()] if self.intercept else [])}
        keep = np.ones(self.size, dtype=bool)
        for effect, span in zip(self.effects, self.spans, strict=True):
            masks = []
            for factor in effect:
                if (variable := self.variables[factor[0]]).is_labels:
                    masks.append(variable.shares > 0)
                    rest = tuple(other for other in effect if other != factor)
                    masks[-1][variable.reference_level] &= rest not in present
                    present.update([] if rest else [()])  # a full set of labels is an intercept
            if masks:
                keep[span] = reduce(np.logical_and.outer, masks).ravel()
        return np.flatnonzero(keep)

    @property
    def references(self) -> tuple[str, ...]:
        """The labels that `contrasts` leaves out of the main effects."""
        kept = set(self.contrasts.tolist())
        spans = (span for e, span in zip(self.effects, self.spans, strict=True) if len(e) == 1)
        terms = (term for span in spans for term in range(span.start, span.stop))
        return tuple(self.term_names[term] for term in terms if term not in kept)

    def terms_for(self, penalised: bool) -> Ints:
        return np.arange(self.size) if penalised else self.contrasts

    def with_unseen_averaged(self, slopes: Floats) -> Floats:
        """A label that this fold's training rows lack gets the average effect of the others.

        `slopes` has a row for each term, and may have a column for each of several fits.
        """
        lacking = {i for i, variable in enumerate(self.variables) if not all(variable.counts)}
        slopes = slopes.copy()
        for effect, span in zip(self.effects, self.spans, strict=True) if lacking else ():
            if lacking.intersection(index for index, _ in effect):
                labelled = self.labels_in(effect)
                block = slopes[span].reshape(*(len(each.levels) for each in labelled), -1)
                for axis, variable in enumerate(labelled):
                    by_level = np.moveaxis(block, axis, 0)
                    by_level[variable.shares == 0] = np.tensordot(variable.shares, by_level, 1)
        return slopes

    def values(self, chunk: Chunk, dtype: Any = np.float64) -> list[Any]:
        """For each variable, its numbers or its levels."""
        values: list[Any] = []
        for variable in self.variables:
            if variable.is_labels:
                values.append(variable.codes(chunk))
                continue
            numbers, fill = chunk.numbers(variable.column), self.input_named[variable.column].fill
            if fill is not None:
                numbers = np.where(np.isnan(numbers), fill, numbers)
            values.append(variable.numbers(numbers.astype(dtype, copy=False)))
        return values

    def values_at_means(self) -> list[Any]:
        """One row: each number at its training mean, and labels in their training shares."""
        return [
            np.array([UNSEEN])
            if variable.is_labels
            else variable.numbers(np.array([self.input_named[variable.column].mean]))
            for variable in self.variables
        ]

    def factor(self, values: Sequence[Any], index: int, power: int) -> Floats:
        """A row for each of the variable's terms."""
        if self.variables[index].is_labels:
            return self.variables[index].indicators(values[index])
        return (values[index] if power == 1 else values[index] ** power)[None, :]

    def expand(
        self, values: Sequence[Any], rows: int, spare: int = 0, dtype: Any = np.float64
    ) -> Floats:
        """Rows by terms, with `spare` columns left for the caller to fill."""
        terms = np.empty((self.size + spare, rows), dtype)
        for effect, span in zip(self.effects, self.spans, strict=True):
            (index, power), *others = effect
            if others or power > 1:
                terms[span] = reduce(interact, [self.factor(values, *factor) for factor in effect])
            elif self.variables[index].levels:
                self.variables[index].indicators(values[index], out=terms[span])
            else:
                terms[span.start] = values[index]
        return terms.T

    def matrix(self, chunk: Chunk, spare: int = 0, dtype: Any = np.float64) -> Floats:
        return self.expand(self.values(chunk, dtype), len(chunk), spare, dtype)

    def batches(self, rows: int) -> Iterator[slice]:
        """Runs of rows whose matrix is of a modest size, however many terms there are."""
        step = max(1, _BATCH_CELLS // (self.size + 1))
        return (slice(start, start + step) for start in range(0, rows, step))


def interact(left: Floats, right: Floats) -> Floats:
    products = left[:, None, :] * right[None, :, :]
    return products.reshape(len(left) * len(right), products.shape[2])


def _factor_names(variable: Variable, power: int) -> list[str]:
    if variable.is_labels:
        return [f"{variable.name}[{label}]" for label in variable.levels]
    return [variable.name if power == 1 else f"{variable.name}^{power}"]
