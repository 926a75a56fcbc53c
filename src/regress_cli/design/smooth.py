"""The terms that a GAM learns: curves, their products, and gaps.

A curve is a sum of cosines along an axis on which the training rows lie about evenly. So it has
detail where the rows are, and is level beyond them.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise, product

import numpy as np

from regress_cli.design.batch import Values
from regress_cli.design.factors import Number
from regress_cli.design.levels import UNSEEN
from regress_cli.design.sql_cells import balanced_sum, less, literal
from regress_cli.design.sql_factors import SqlFactors
from regress_cli.design.terms import Penalty, Product, with_averages
from regress_cli.linalg import Floats, Mask
from regress_cli.record import Stored

# A function's order is its cosine's number of half waves, or one of these.
LINE, SCORE = 0, -1


class Axis(Stored, frozen=True):
    # The line is the number itself, held between these.
    low: float
    high: float
    # Straight between the knots: the way along the axis, from 0 to 1, and any normal score.
    knots: tuple[float, ...] = ()
    positions: tuple[float, ...] = ()
    scores: tuple[float, ...] = ()
    # In a product: what is taken from each function, by its order.
    centres: tuple[float, ...] = ()

    def functions(self, values: Floats, orders: Sequence[int]) -> dict[int, Floats]:
        """Of each of these orders, and perhaps of others."""
        found = {LINE: np.where(np.isinf(values), np.nan, values.clip(self.low, self.high))}
        if SCORE in orders:
            found[SCORE] = np.interp(values, self.knots, self.scores)
        if (highest := max(orders)) > 0:
            first = np.cos(np.pi * np.interp(values, self.knots, self.positions))
            twice, earlier, found[1] = 2 * first, np.ones(len(values)), first
            for order in range(1, highest):  # Chebyshev's recurrence
                found[order + 1], earlier = twice * found[order] - earlier, found[order]
        if not self.centres:
            return found
        return {order: found[order] - self.centres[order] for order in set(orders)}

    def sql(self, name: str, orders: Sequence[int]) -> tuple[list[str], dict[int, str]]:
        """Columns to work out from the one called `name`, and the functions in terms of them."""
        line = _broken_line(name, (self.low, self.high), (self.low, self.high))
        columns, functions = [f"{line} AS {name}_line"], {LINE: f"{name}_line"}
        if SCORE in orders:
            columns.append(f"{_broken_line(name, self.knots, self.scores)} AS {name}_score")
            functions[SCORE] = f"{name}_score"
        if max(orders) > 0:
            angles = [np.pi * position for position in self.positions]
            columns.append(f"{_broken_line(name, self.knots, angles)} AS {name}_angle")
            functions |= {order: f"COS({order} * {name}_angle)" for order in orders if order > 0}
        if self.centres:
            return columns, {k: f"({less(functions[k], self.centres[k])})" for k in orders}
        return columns, functions

    def has(self, orders: Sequence[int]) -> bool:
        has_knots = len(self.positions) == len(self.knots) > 1 and min(np.diff(self.knots)) > 0
        has_centres = not self.centres or 0 <= min(orders) <= max(orders) < len(self.centres)
        has_scores = SCORE not in orders or len(self.scores) == len(self.knots)
        is_known = SCORE <= min(orders) <= max(orders) <= len(self.knots)
        return (has_knots or not any(orders)) and has_centres and has_scores and is_known


class Smooth(Product, frozen=True, tag="smooth"):
    """Functions of a number, or their products with those of another, or with labels.

    With labels it has a column for each label and function, and those of a label are together.
    """

    # One for each of its numbers.
    axes: tuple[Axis, ...] = ()
    # For each function: its order on each axis, and the penalty on its slope.
    orders: tuple[tuple[int, ...], ...] = ()
    penalties: tuple[Penalty, ...] = ()

    @property
    def is_main(self) -> bool:
        return False

    @property
    def is_line(self) -> bool:
        return self.orders == ((LINE,),) and not self.labels

    @property
    def can_be_sparse(self) -> bool:
        return False

    @property
    def is_sound(self) -> bool:
        sizes = {len(self.numbers), len(self.axes), *map(len, self.orders)}
        is_whole = len(sizes) == 1 and len(self.orders) == len(self.penalties) > 0
        return is_whole and len(self.factors) <= 2 and all(map(Axis.has, self.axes, self._by_axis))

    @property
    def sizes(self) -> list[int]:
        return [*super().sizes, len(self.orders)]

    @property
    def names(self) -> list[str]:
        functions = [":".join(map(_name, self.numbers, each)) for each in self.orders]
        return [":".join(each) for each in product(*(f.names for f in self.labels), functions)]

    def name_at(self, column: int) -> str:
        return self.names[column]

    @property
    def contrasts(self) -> Mask:
        return np.ones(self.width, bool)

    @property
    def penalty_factors(self) -> Floats:
        return np.tile(self.penalties, self.width // len(self.orders))

    def fill(self, values: Values, out: Floats) -> None:
        if not self.labels:
            self._functions(values, out)
            return
        indicators = self.labels[0].indicators(values.codes[self.labels[0]])
        out[:] = (indicators[:, None] * self._functions(values)).reshape(out.shape)

    def table(self, slopes: Floats) -> Floats:
        by_label = slopes.reshape(-1, len(self.orders), *slopes.shape[1:])
        return with_averages(by_label, [self.labels[0].blend])

    def look_up(self, values: Values, table: Floats) -> Floats:
        own = table[values.codes[self.labels[0]]]
        return np.einsum("if...,fi->i...", own, self._functions(values))

    def with_lacking_averaged(self, slopes: Floats) -> Floats:
        blend = self.labels[0].blend
        return self.table(slopes)[np.where(blend, range(len(blend)), UNSEEN)].reshape(slopes.shape)

    def contributions(self, values: Values, usual: Values, slopes: Floats) -> Iterator[Floats]:
        """Shapley's values for two factors: the mean of a factor's move first, and of it last."""

        def at(*sources: Values) -> Floats:
            pairs = list(zip(self.factors, sources, strict=True))
            numbers = [own.of(factor) for factor, own in pairs if isinstance(factor, Number)]
            functions = self._of(np.broadcast_arrays(*numbers))
            codes = [own.codes[factor] for factor, own in pairs if not isinstance(factor, Number)]
            return ((self.table(slopes)[codes[0]] if codes else slopes) * functions.T).sum(axis=1)

        if len(self.factors) == 1:
            yield at(values) - at(usual)
            return
        whole, first = at(values, values) - at(usual, usual), at(values, usual) - at(usual, values)
        yield from ((whole + first) / 2, (whole - first) / 2)

    def sql(self, factors: SqlFactors, centre: Floats, slopes: Floats) -> list[str]:
        """A subquery, so that a row's place on each axis is worked out once."""
        names = ["a", "b"][: len(self.axes)]
        values = (f"{factors.number(f)} AS {n}" for f, n in zip(self.numbers, names, strict=True))
        columns, functions = zip(*map(Axis.sql, self.axes, names, self._by_axis), strict=True)
        multipliers = list(map(literal, slopes))
        if self.labels:
            cases = factors.replace(joins=None)
            multipliers = [cases.case(self.labels, own) for own in self.table(slopes).T]
        parts = [
            " * ".join([multiplier, *map(dict.__getitem__, functions, orders)])
            for multiplier, orders in zip(multipliers, self.orders, strict=True)
        ]
        return [
            f"(SELECT {less(balanced_sum(parts), float(centre @ slopes))}"
            f"\n    FROM (SELECT {', '.join(each for own in columns for each in own)}"
            f"\n    FROM (SELECT {', '.join(values)}) AS numbers) AS axes)"
        ]

    @cached_property
    def _by_axis(self) -> list[tuple[int, ...]]:
        return list(zip(*self.orders, strict=True))

    def _functions(self, values: Values, out: Floats | None = None) -> Floats:
        return self._of([values.of(number) for number in self.numbers], out)

    def _of(self, numbers: Sequence[Floats], out: Floats | None = None) -> Floats:
        """A row for each function."""
        first, *second = map(Axis.functions, self.axes, numbers, self._by_axis)
        out = np.empty((len(self.orders), len(numbers[0]))) if out is None else out
        for row, orders in zip(out, self.orders, strict=True):
            np.multiply(first[orders[0]], second[0][orders[1]] if second else 1, out=row)
        return out


class Gap(Product, frozen=True, tag="gap"):
    """Whether its one number was a gap, and has been filled."""

    @property
    def is_main(self) -> bool:
        return False

    @property
    def names(self) -> list[str]:
        return [f"missing({self.factors[0].column})"]

    def name_at(self, column: int) -> str:
        return self.names[0]

    def fill(self, values: Values, out: Floats) -> None:
        out[0] = values.were_gaps(self.numbers[0])

    def contributions(self, values: Values, usual: Values, slopes: Floats) -> Iterator[Floats]:
        yield slopes[0] * values.were_gaps(self.numbers[0])

    def sql(self, factors: SqlFactors, centre: Floats, slopes: Floats) -> list[str]:
        flag = f"CASE WHEN {factors.is_gap(self.numbers[0])} THEN 1 ELSE 0 END"
        return [f"{literal(slopes[0])} * ({less(flag, centre[0])})"]


def _name(number: Number, order: int) -> str:
    return number.name + {LINE: "", SCORE: "[score]"}.get(order, f"[wave {order}]")


def _broken_line(name: str, knots: Sequence[float], heights: Sequence[float]) -> str:
    """It is level beyond the knots, and NULL where the number is."""
    branches = [f"WHEN {name} <= {literal(knots[0])} THEN {literal(heights[0])}"]
    for (start, end), (low, high) in zip(pairwise(knots), pairwise(heights), strict=True):
        along = f"{literal((high - low) / (end - start))} * ({less(name, start)})"
        branches.append(f"WHEN {name} < {literal(end)} THEN {literal(low)} + {along}")
    branches.append(f"WHEN {name} IS NOT NULL THEN {literal(heights[-1])}")
    return "CASE " + "\n      ".join(branches) + " END"
