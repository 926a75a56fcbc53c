"""The kinds of term. Each stands for some neighbouring columns of a model's matrix."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import accumulate, groupby, product
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from regress_cli.design.batch import Values
from regress_cli.design.factors import Factor, Labels, Lessons, Number
from regress_cli.design.levels import UNSEEN
from regress_cli.design.sql_cells import less, literal
from regress_cli.design.sql_factors import SqlFactors
from regress_cli.linalg import Floats, Mask
from regress_cli.linalg.sparse_summary import Entries
from regress_cli.record import Stored

# Multiplies a term's scaled slopes where they are penalised.
Penalty = Annotated[float, Meta(gt=0)]


class Numbers(Stored, frozen=True, tag="numbers"):
    """Columns of numbers, as they are. However many there are, they move as one block."""

    columns: tuple[str, ...]
    penalty: Penalty = 1.0

    @cached_property
    def factors(self) -> tuple[Number, ...]:
        return tuple(map(Number, self.columns))

    @property
    def labels(self) -> Sequence[Labels]:
        return ()

    @property
    def is_sparse(self) -> bool:
        return False

    @property
    def effects(self) -> list["Product"]:
        return [Product((number,), self.penalty) for number in self.factors]

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    @property
    def penalty_factors(self) -> Floats:
        return np.full(self.width, self.penalty)

    def learn(self, lessons: Lessons) -> "Numbers":
        return self

    def fill(self, values: Values, out: Floats) -> None:
        first = values.positions[self.factors[0]]
        out[:] = values.x[first : first + self.width]

    def sql(self, factors: SqlFactors, centre: Floats, slopes: Floats) -> list[str]:
        parts = zip(self.effects, centre[:, None], slopes[:, None], strict=True)
        return [text for effect, *own in parts for text in effect.sql(factors, *own)]


class Product(Stored, frozen=True, tag="product"):
    """One factor, or an interaction of several. It has a column for each combination of labels."""

    factors: tuple[Factor, ...]
    penalty: Penalty = 1.0
    # The names of the factors that keep their reference label, even without a penalty.
    full: tuple[str, ...] = ()
    # Whether its effects are fitted and not reported, and whether it has very many columns.
    is_absorbed: bool = False
    is_wide: bool = False

    @property
    def is_sparse(self) -> bool:
        """Then it is never expanded to its columns."""
        return self.is_absorbed or self.is_wide

    @cached_property
    def numbers(self) -> list[Number]:
        return [factor for factor in self.factors if isinstance(factor, Number)]

    @cached_property
    def labels(self) -> Sequence[Labels]:
        return [factor for factor in self.factors if isinstance(factor, Labels)]

    @property
    def effects(self) -> list["Product"]:
        return [self]

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys(factor.column for factor in self.factors))

    @property
    def is_main(self) -> bool:
        """Neither an interaction nor a power."""
        return len(self.factors) == 1 and self.factors[0].variable is self.factors[0]

    @property
    def sizes(self) -> list[int]:
        return [len(labels.levels) for labels in self.labels]

    @property
    def width(self) -> int:
        return math.prod(self.sizes)

    @property
    def names(self) -> list[str]:
        return [":".join(parts) for parts in product(*(factor.names for factor in self.factors))]

    def name_at(self, column: int) -> str:
        """One of its `names`."""
        levels = map(int, np.unravel_index(column, self.sizes) if self.labels else ())
        return ":".join(
            f.names[0] if isinstance(f, Number) else f.name_of(next(levels)) for f in self.factors
        )

    @property
    def contrasts(self) -> Mask:
        """Which of its columns an unpenalised fit has."""
        masks = [labels.shares > 0 for labels in self.labels]
        for mask, labels in zip(masks, self.labels, strict=True):
            mask[labels.reference_level] &= labels.name in self.full
        return reduce(np.logical_and.outer, masks, np.ones(1, bool)).ravel()

    @property
    def penalty_factors(self) -> Floats:
        return np.full(self.width, self.penalty)

    @property
    def can_be_sparse(self) -> bool:
        return True

    def learn(self, lessons: Lessons) -> "Product":
        return self.replace(factors=tuple(factor.learn(lessons) for factor in self.factors))

    def fill(self, values: Values, out: Floats) -> None:
        if len(self.labels) == 1:
            self.labels[0].indicators(values.codes[self.labels[0]], out)
        elif self.labels:
            out[:] = reduce(
                _interact, (each.indicators(values.codes[each]) for each in self.labels)
            )
        else:
            out[0] = self._multiplier(values)
        if self.labels and self.numbers:
            out *= self._multiplier(values)

    def entries(self, values: Values) -> Entries:
        """A row with an unseen label has no entry here."""
        multiplier = self._multiplier(values) if self.numbers else None
        return Entries.of([values.codes[labels] for labels in self.labels], self.sizes, multiplier)

    def coded(self, values: Values) -> list[Floats]:
        """Each factor of labels as its codes, and then any numbers as their product."""
        codes = [values.codes[labels] for labels in self.labels]
        return [*codes, self._multiplier(values)] if self.numbers else codes

    @property
    def coded_names(self) -> list[str]:
        names = [labels.name for labels in self.labels]
        return [*names, ":".join(n.names[0] for n in self.numbers)] if self.numbers else names

    def look_up(self, values: Values, table: Floats) -> Floats:
        """Its columns times the slopes in its `table`, which may be those of several fits."""
        found = table[tuple(values.codes[labels] for labels in self.labels)]
        return (found.T * self._multiplier(values)).T if self.numbers else found

    def table(self, slopes: Floats) -> Floats:
        """With an axis for each factor of labels. Last on it, at UNSEEN, is their average."""
        return with_averages(slopes, [labels.blend for labels in self.labels])

    def with_lacking_averaged(self, slopes: Floats) -> Floats:
        """A label with no part in the average effect, as one that a fold lacks, is given it.

        But an absorbed label whose counts are all 0 is given the least of the others' effects.
        """
        levels = [np.where(each.blend, np.arange(len(each.blend)), UNSEEN) for each in self.labels]
        averaged = self.table(slopes)[np.ix_(*levels)].reshape(slopes.shape)
        if self.is_absorbed:
            averaged[list(self.labels[0].separated)] = averaged.min(axis=0)
        return averaged

    def contributions(self, values: Values, usual: Values, slopes: Floats) -> Iterator[Floats]:
        """Each factor's Shapley value, in the move from `usual`, where its labels are UNSEEN.

        For a product, that is the gradient integrated along the straight path.
        """
        table = self.table(slopes)

        def blend(mixes: list[tuple[float, float]]) -> Floats:
            """The term, with each factor at a * its usual value + b * its own."""
            multiplier = np.ones(1)
            choices: list[list[tuple[float, Any]]] = []
            for factor, (a, b) in zip(self.factors, mixes, strict=True):
                if isinstance(factor, Number):
                    multiplier = multiplier * (a * usual.of(factor) + b * values.of(factor))
                else:
                    choices.append([(a, UNSEEN), (b, values.codes[factor])])
            return multiplier * sum(
                math.prod(share for share, _ in corner) * table[tuple(code for _, code in corner)]
                for corner in product(*choices)
            )

        size = len(self.factors)
        for own in range(size):
            share = np.zeros(len(values))
            for node, weight in _quadrature(size):
                mixes = [(-1.0, 1.0) if i == own else (1 - node, node) for i in range(size)]
                share += weight * blend(mixes)
            yield share

    def sql(self, factors: SqlFactors, centre: Floats, slopes: Floats) -> list[str]:
        numbers = [factors.number(each) for each in self.numbers for _ in range(each.power)]
        if not self.labels:
            return [f"{literal(slopes[0])} * ({less(' * '.join(numbers), centre[0])})"]
        case = factors.case(self.labels, self.table(slopes))
        return [f"({less(' * '.join([case, *numbers]), float(centre @ slopes))})"]

    def _multiplier(self, values: Values) -> Floats:
        return reduce(np.multiply, map(values.of, self.numbers))


Term = Numbers | Product


def with_averages(slopes: Floats, blends: Sequence[Floats]) -> Floats:
    table = slopes.reshape([*map(len, blends), *slopes.shape[1:]])
    for axis, blend in enumerate(blends):
        average = np.expand_dims(np.tensordot(blend, table, (0, axis)), axis)
        table = np.concatenate([table, average], axis)
    return table


def filled(terms: Sequence[Term], values: Values, spare: int = 0) -> Floats:
    """A row for each of the terms' columns."""
    widths = [term.width for term in terms]
    rows = np.empty((sum(widths) + spare, len(values)), values.x.dtype)
    for term, width, end in zip(terms, widths, accumulate(widths), strict=True):
        term.fill(values, rows[end - width : end])
    return rows


def terms_of(effects: Iterable[Product]) -> tuple[Term, ...]:
    """Neighbouring plain numbers become one term. The order stays, as it decides aliasing."""
    terms: list[Term] = []
    for plain, run in groupby(effects, lambda each: each == Product((Number(each.inputs[0]),))):
        members = list(run)
        terms += [Numbers(tuple(each.factors[0].column for each in members))] if plain else members
    return tuple(terms)


def _interact(left: Floats, right: Floats) -> Floats:
    products = left[:, None, :] * right[None, :, :]
    return products.reshape(len(left) * len(right), products.shape[2])


def _quadrature(factors: int) -> Iterable[tuple[float, float]]:
    """Nodes and weights on (0, 1) that are exact for a product of this many lines."""
    if factors <= 2:
        return [(0.5, 1.0)]
    nodes, weights = np.polynomial.legendre.leggauss((factors + 1) // 2)
    return zip((nodes + 1) / 2, weights / 2, strict=True)
