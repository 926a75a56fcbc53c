"""Plain data that says how rows become a model's columns. Learned once, replayed everywhere."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, reduce
from itertools import accumulate
from operator import add
from typing import Any, TypeVar

import numpy as np

from regress_cli.design.batch import Batch, Response, Values, Working
from regress_cli.design.factors import Factor, Input, Labels, Number
from regress_cli.design.levels import UNSEEN
from regress_cli.design.rule import Rule
from regress_cli.design.smooth import Gap, Smooth
from regress_cli.design.terms import Numbers, Product, Term, filled, terms_of
from regress_cli.expressions.tree import Column, Lag, Node, lags_in, readings_in, walk
from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.solution import Solution
from regress_cli.linalg.sparse_summary import Entries, Layout, Shape
from regress_cli.read.profile import Reading
from regress_cli.record import Stored
from regress_cli.table.chunk import Chunk
from regress_cli.table.scan import Scan, scan
from regress_cli.table.split import Rows

T = TypeVar("T")

INTERCEPT = "(Intercept)"


class Design(Stored, frozen=True):
    """It has a column for every label. Reference coding is a choice among those.

    Any sparse terms come last, and are no part of its `matrix`.
    """

    inputs: tuple[Input, ...] = ()
    terms: tuple[Numbers | Product | Smooth | Gap, ...] = ()
    intercept: bool = True

    @cached_property
    def input_named(self) -> dict[str, Input]:
        return {each.name: each for each in self.inputs}

    @cached_property
    def derived(self) -> dict[str, Node]:
        return {each.name: each.expression for each in self.inputs if each.expression}

    @cached_property
    def sources(self) -> dict[str, Reading]:
        """The columns that a file must have."""
        own = {each.name: each.reading for each in self.inputs if not each.expression}
        return own | readings_in(*self.derived.values())

    @cached_property
    def lags(self) -> list[Lag]:
        return lags_in(*self.derived.values())

    @cached_property
    def features(self) -> list[str]:
        return list(dict.fromkeys(each.feature for each in self.inputs))

    @cached_property
    def variables(self) -> list[Factor]:
        return list(dict.fromkeys(each.variable for term in self.terms for each in term.factors))

    @cached_property
    def numbers(self) -> list[Number]:
        return [each for each in self.variables if isinstance(each, Number)]

    @cached_property
    def labels(self) -> list[Labels]:
        return list(dict.fromkeys(each for term in self.terms for each in term.labels))

    @cached_property
    def numeric_inputs(self) -> list[Input]:
        used = {number.column for number in self.numbers}
        return [each for each in self.inputs if each.name in used]

    @cached_property
    def spans(self) -> dict[Term, slice]:
        """Each term's columns."""
        return _spans(self.terms)

    @cached_property
    def effects(self) -> dict[Product, slice]:
        """The same for each main effect and interaction, so with plain numbers one by one."""
        return _spans([effect for term in self.terms for effect in term.effects])

    @cached_property
    def main_effects(self) -> dict[Factor, slice]:
        return {effect.factors[0]: span for effect, span in self.effects.items() if effect.is_main}

    @cached_property
    def width(self) -> int:
        return sum(term.width for term in self.terms)

    @cached_property
    def dense(self) -> list[Term]:
        return [term for term in self.terms if not term.is_sparse]

    @cached_property
    def sparse(self) -> list[Product]:
        return [term for term in self.terms if isinstance(term, Product) and term.is_sparse]

    @cached_property
    def absorbed(self) -> list[Labels]:
        return [term.labels[0] for term in self.sparse if term.is_absorbed]

    @cached_property
    def dense_width(self) -> int:
        return sum(term.width for term in self.dense)

    @property
    def unlabelled_width(self) -> int:
        return sum(term.width for term in self.terms if not term.labels)

    @property
    def reported_width(self) -> int:
        return self.dense_width if self.absorbed else self.width

    @cached_property
    def names(self) -> list[str]:
        """Of the columns that are reported."""
        terms = self.dense if self.absorbed else self.terms
        return [name for term in terms for name in term.names]

    def name_at(self, column: int) -> str:
        effect = self.effect_at(column)
        return effect.name_at(column - self.effects[effect].start)

    @property
    def penalty_factors(self) -> Floats:
        return np.concatenate([np.empty(0), *(term.penalty_factors for term in self.terms)])

    @cached_property
    def contrasts(self) -> Ints:
        """The columns of an unpenalised fit."""
        keep = np.ones(self.width, dtype=bool)
        for term, span in self.spans.items():
            if isinstance(term, Product) and term.labels:
                keep[span] = term.contrasts
        return np.flatnonzero(keep)

    @property
    def references(self) -> tuple[str, ...]:
        """The labels that `contrasts` leaves out of the main effects."""
        left_out = np.delete(np.arange(self.reported_width), self.fitted_columns(False)).tolist()
        return tuple(self.name_at(at) for at in left_out if len(self.effect_at(at).factors) == 1)

    @cached_property
    def dense_contrasts(self) -> Ints:
        return self.contrasts[self.contrasts < self.dense_width]

    def number_sources(self, response: Response) -> list[str]:
        """The file's columns that are used as numbers, the target's first."""
        inputs = [(each.name, each.expression) for each in self.numeric_inputs]
        pairs = [(response.target, response.expression), *inputs]
        columns = (each for name, tree in pairs for each in walk(tree or Column(name)))
        return list(
            dict.fromkeys(c.name for c in columns if isinstance(c, Column) and not c.is_text)
        )

    def fitted_columns(self, penalised: bool) -> Ints:
        """But for any that are absorbed."""
        if penalised:
            return np.arange(self.width)
        return self.dense_contrasts if self.absorbed else self.contrasts

    def range_of(self, number: Number) -> Floats:
        """The variable's least and greatest value in training."""
        source = self.input_named[number.column]
        return number.transformed(np.array([source.low, source.high]))

    def effect_at(self, column: int) -> Product:
        effects, starts = self._effects_and_starts
        return effects[bisect_right(starts, column) - 1]

    def inputs_at(self, columns: Iterable[int]) -> list[str]:
        return list(dict.fromkeys(name for at in columns for name in self.effect_at(at).inputs))

    def with_factors(self, change: Callable[[Factor], Factor]) -> "Design":
        effects = (each.replace(factors=tuple(map(change, each.factors))) for each in self.effects)
        return Design(self.inputs, terms_of(effects), self.intercept)

    def unlearned(self) -> "Design":
        """Without anything that came from rows."""
        inputs = tuple(each.unlearned() for each in self.inputs)
        terms = self.with_factors(lambda factor: factor.unlearned()).terms
        return Design(inputs, terms, self.intercept)

    def values(self, chunk: Chunk) -> Values:
        x = chunk.block([number.column for number in self._positions])
        were_gaps = None
        if self._fills is not None and (gaps := np.isnan(x)).any():
            x, were_gaps = np.where(gaps, self._fills, x), gaps
        codes = {labels: labels.codes(chunk) for labels in self.labels}
        return Values(self._transformed(x), self._positions, codes, were_gaps, None)

    def values_at_means(self) -> Values:
        """One row: each number at its training mean, and labels in their training shares."""
        means = np.array([self.input_named[number.column].mean for number in self._positions])
        codes = {labels: np.array([UNSEEN]) for labels in self.labels}
        return Values(self._transformed(means[:, None]), self._positions, codes, None, None)

    def batch(self, chunk: Chunk, response: Response) -> Batch:
        own = self.values(chunk)
        actual, weights = chunk.numbers(response.target), response.weights_of(chunk)
        values = own.x, own.positions, own.codes, own.filled, response.offset_of(chunk)
        batch = Batch(*values, chunk.places, actual, weights, response)
        if isinstance(response, Working):
            return response.linearised(batch, response.rule(batch))
        return batch

    def scan(
        self,
        response: Response,
        rows: Rows,
        per_batch: Callable[..., T],
        merge: Callable[[T, T], T] = add,
        by_row: Sequence[Any] = (),
        width: int | None = None,
    ) -> Scan[T]:
        """A table's `scan`, over batches that have room for the matrix, or for `width` columns."""

        def per_chunk(chunk: Chunk, *extras: Any) -> T:
            runs = self.batch(chunk, response).runs(width or self.dense_width + 1)
            results = (per_batch(batch, *(each[run] for each in extras)) for run, batch in runs)
            return reduce(merge, results)

        return scan(rows, per_chunk, merge, by_row)

    def matrix(self, values: Values, spare: int = 0) -> Floats:
        """Rows by dense columns, with `spare` more left for the caller to fill."""
        return filled(self.dense, values, spare).T

    def entries(self, values: Values) -> list[Entries]:
        return [term.entries(values) for term in self.sparse]

    def layout(self, dense: int | None = None) -> Layout:
        """With its own number of dense columns, or another."""
        shapes = (Shape(term.width, not term.numbers, term.is_main) for term in self.sparse)
        return Layout(self.dense_width if dense is None else dense, tuple(shapes))

    def with_target(self, batch: Batch) -> Floats:
        matrix = self.matrix(batch, spare=1)
        matrix[:, -1] = batch.y
        return matrix

    def rule(self, solution: Solution) -> Rule:
        return Rule.of(self.spans, solution)

    def against_reference(self, slopes: Floats) -> Floats:
        """A wide term is fitted with every label. Unpenalised, it is reported as others are."""
        for term in (each for each in self.sparse if each.is_wide and not each.full):
            span, slopes = self.spans[term], slopes.copy()
            slopes[span] -= slopes[span][term.labels[0].reference_level].copy()
        return slopes

    def with_lacking_averaged(self, slopes: Floats) -> Floats:
        slopes = slopes.copy()
        for term, span in self.spans.items():
            if isinstance(term, Product) and not all(each.blend.all() for each in term.labels):
                slopes[span] = term.with_lacking_averaged(slopes[span])
        return slopes

    @cached_property
    def _positions(self) -> dict[Number, int]:
        """Of the variables in a batch's matrix, where each block of plain numbers stays whole."""
        blocks = (term.factors for term in self.terms if isinstance(term, Numbers))
        ordered = dict.fromkeys([*(each for block in blocks for each in block), *self.numbers])
        return {number: position for position, number in enumerate(ordered)}

    @cached_property
    def _fills(self) -> Floats | None:
        fills = np.array([self.input_named[each.column].fill for each in self._positions], float)
        return None if np.isnan(fills).all() else fills[:, None]

    @cached_property
    def _effects_and_starts(self) -> tuple[list[Product], list[int]]:
        return list(self.effects), [span.start for span in self.effects.values()]

    def _transformed(self, x: Floats) -> Floats:
        derived = [
            (each, at)
            for each, at in self._positions.items()
            if each.function or each.shift or each.piece
        ]
        if derived:
            x = x.copy()
        for number, position in derived:
            x[position] = number.transformed(x[position])
        return x


def _spans(terms: Sequence[Any]) -> dict[Any, slice]:
    ends = list(accumulate(term.width for term in terms))
    return dict(zip(terms, map(slice, [0, *ends], ends), strict=True))
