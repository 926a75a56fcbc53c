"""What a GAM may use of each feature: blocks of the sample's columns, and the terms they make."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from regress_cli.design.batch import Batch
from regress_cli.design.design import Design
from regress_cli.design.factors import Factor, Input, Labels, Number
from regress_cli.design.smooth import LINE, SCORE, Axis, Gap, Smooth
from regress_cli.design.sparse import MOST_DENSE
from regress_cli.design.terms import Product, filled
from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.evidence import Block, Kind
from regress_cli.record import Record

# Of a curve, and of all of them together.
_MOST_WAVES, _ALL_WAVES = 80, 1600
# An axis goes by the rows' ranks, and for this share by their values, so that a tail has room.
_BY_VALUE = 0.25
# Of its range: how far beyond it a line goes on. That of the time goes further.
_MARGIN, _TIME_MARGIN = 0.1, 1.0
# Whole numbers may be labels, such as zip codes, if they have so many values, each with rows.
_FEWEST_CODES, _ROWS_A_CODE = 13, 10
_FEWEST_GAPS = 5
_WAVES_IN_PAIRS, _LABELS_IN_PAIRS, _MOST_LABELS_PAIRED = 28, 30, 100


# Of a column: its function's order for each factor.
Orders = tuple[int | None, ...]


class Functions(NamedTuple):
    """Of one factor, centred and of about unit variance."""

    columns: list[Floats]
    # Labels have None.
    orders: list[int | None]
    # What each was divided by.
    scales: list[float]

    @property
    def frequencies(self) -> Floats:
        return np.array([max(order or 1, 1) for order in self.orders], float)


class Variable(Record, frozen=True, eq=False):
    """A main effect, or another term that was given."""

    term: Product
    blocks: tuple[tuple[Kind, Functions], ...]
    axis: Axis | None = None
    # What it brings to a pair, and on which axis.
    paired: Functions | None = None
    paired_axis: Axis | None = None
    # Whether it is a second view of a number, which needs strong evidence.
    is_extra: bool = False
    is_time: bool = False

    @property
    def factor(self) -> Factor:
        return self.term.factors[0]

    def as_blocks(self) -> list[Block]:
        return [
            Block(
                kind,
                own.columns,
                own.frequencies,
                Owner((self,), [(k,) for k in own.orders], own.scales),
            )
            for kind, own in self.blocks
        ]


class Owner(NamedTuple):
    """Of a block: its one variable or two, and each column's orders and scale."""

    variables: tuple[Variable, ...]
    orders: Sequence[Orders]
    scales: list[float]


def variables_of(design: Design, batch: Batch, straight: Collection[str]) -> Iterator[Variable]:
    """But for wide labels, and for what is constant."""
    waves = min(_MOST_WAVES, 1.5 * len(batch) ** 0.5, _ALL_WAVES / (len(design.numbers) or 1))
    for effect in (each for each in design.effects if each.width <= MOST_DENSE):
        factor = effect.factors[0]
        source = design.input_named[factor.column]
        if not effect.is_main or source.name in straight or _is_shaped(factor):
            yield from _given(effect, batch)
        elif isinstance(factor, Labels):
            yield from _of_labels(effect, batch.codes[factor])
        else:
            yield from _of_number(factor, source, batch, int(waves), design)


def term_of(variables: tuple[Variable, ...], penalties: Mapping[Orders, float]) -> Product:
    """`penalties` are by the orders of its functions."""
    factors = tuple(each.factor for each in variables)
    axes = tuple(filter(None, (v.paired_axis if variables[1:] else v.axis for v in variables)))
    if not axes:
        term = Product(factors) if len(variables) > 1 else variables[0].term
        return term.replace(penalty=min(penalties.values()))
    orders = tuple(tuple(k for k in each if k is not None) for each in penalties)
    if orders == ((LINE,),) and len(variables) == 1:
        axes = (Axis(axes[0].low, axes[0].high),)
    return Smooth(factors, axes=axes, orders=orders, penalties=tuple(penalties.values()))


def _is_shaped(factor: Factor) -> bool:
    return isinstance(factor, Number) and bool(factor.function or factor.piece)


def _given(effect: Product, batch: Batch) -> Iterator[Variable]:
    columns = filled([effect], batch)
    if scale := float(np.sqrt(columns.var(axis=1).sum())) * bool(np.ptp(columns, axis=1).any()):
        own = list((columns - columns.mean(axis=1, keepdims=True)) / scale)
        kind = Kind.LABELS if effect.labels else Kind.GIVEN
        yield Variable(effect, ((kind, Functions(own, [None] * len(own), [scale] * len(own))),))


def _of_labels(term: Product, codes: Ints, is_extra: bool = False) -> Iterator[Variable]:
    shares = np.bincount(codes) / len(codes)
    present = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
    if len(present) < 2:
        return
    # Of two labels one will do, with the variance of the gap between them.
    levels, spread = (present[:1], 2**0.5) if len(present) == 2 else (present, 1.0)
    columns = [(codes == level) - shares[level] for level in levels]
    main = Functions(columns, [None] * len(levels), [spread] * len(levels))
    paired, some = None, columns[:_LABELS_IN_PAIRS]
    if len(present) <= _MOST_LABELS_PAIRED and not isinstance(term, Gap):
        scale = float(np.sqrt((shares * (1 - shares))[present].mean() * len(some)))
        paired = Functions(
            [c / scale for c in some], [None] * len(some), [scale * spread] * len(some)
        )
    yield Variable(term, ((Kind.LABELS, main),), paired=paired, is_extra=is_extra)


def _of_number(
    number: Number, source: Input, batch: Batch, waves: int, design: Design
) -> Iterator[Variable]:
    x = batch.of(number)
    if np.count_nonzero(gaps := batch.were_gaps(number)) >= _FEWEST_GAPS:
        for gap in _of_labels(Gap((number,)), gaps.astype(np.intp)):
            ((kind, own),) = gap.blocks
            yield gap.replace(blocks=((kind, own._replace(scales=[1.0])),))
    values, codes, sizes = np.unique(x, return_inverse=True, return_counts=True)
    if len(values) < 2:
        return
    margin = (source.high - source.low) * (_TIME_MARGIN if source.is_time else _MARGIN)
    axis = Axis(source.low - margin, source.high + margin, *_knots(x, values, sizes, max(waves, 2)))
    waves = min(waves, len(axis.knots) - 1) if len(values) > 2 else 0
    blocks = [(Kind.LINE, _standardised(axis, x, [LINE]))]
    if waves > 3 and abs(np.mean(blocks[0][1].columns[0] ** 3)) > 1:  # a skewed number
        shares = np.interp(axis.knots, values, (np.cumsum(sizes) - sizes / 2) / len(x))
        scores = (round(NormalDist().inv_cdf(each), 4) for each in shares.clip(0.004, 0.996))
        axis = axis.replace(scores=tuple(scores))
        blocks.append((Kind.LINE, _standardised(axis, x, [SCORE])))
    if waves:
        blocks.append((Kind.CURVE, _standardised(axis, x, list(range(1, waves + 1)))))
    paired = _for_pairs(axis, x, waves)
    yield Variable(Product((number,)), tuple(blocks), axis, *paired, is_time=source.is_time)
    are_codes = _FEWEST_CODES <= len(values) <= min(MOST_DENSE, len(x) / _ROWS_A_CODE)
    is_plain = source.reading.kind == "number" and not source.is_time
    is_new = all(each.column != number.column for each in design.labels)
    if are_codes and is_plain and is_new and not (values % 1).any():
        yield from _of_labels(Product((Labels(number.column),)), codes, is_extra=True)


def _knots(x: Floats, values: Floats, sizes: Ints, most: int) -> tuple[tuple[float, ...], ...]:
    """And their positions. No one value, however common, takes up much of the axis."""
    if len(values) <= most:
        ranks = (np.cumsum(sizes) - sizes / 2) / len(x)
        kept, positions = (
            np.arange(len(values)),
            (ranks + (np.arange(len(values)) + 0.5) / len(values)) / 2,
        )
    else:
        sizes = np.minimum(sizes, 2 * len(x) / most)
        low, high = np.quantile(x, [0.002, 0.998])
        along = (values.clip(low, high) - low) / (high - low or 1)
        positions = (1 - _BY_VALUE) * (
            np.cumsum(sizes) - sizes / 2
        ) / sizes.sum() + _BY_VALUE * along
        inner = np.searchsorted(positions[:-1], np.arange(1, most) / most)
        kept = np.unique([0, *inner, len(values) - 1])
    return tuple(values[kept].tolist()), tuple(positions[kept].round(6).tolist())


def _standardised(axis: Axis, x: Floats, orders: list[int]) -> Functions:
    functions = axis.functions(x, orders)
    scales = [0.5**0.5 if order > 0 else float(functions[order].std()) or 1.0 for order in orders]
    columns = [
        (functions[k] - functions[k].mean()) / s for k, s in zip(orders, scales, strict=True)
    ]
    return Functions(columns, list(orders), scales)


def _for_pairs(axis: Axis, x: Floats, waves: int) -> tuple[Functions, Axis]:
    """The line stands for the first wave. It stops short of the extreme rows, whose products would
    be more extreme still."""
    low, high = np.quantile(x, [0.01, 0.99]).tolist()
    low, high = (low, high) if low < high else (axis.knots[0], axis.knots[-1])
    axis, orders = (
        Axis(low, high, axis.knots, axis.positions),
        range(min(waves, _WAVES_IN_PAIRS) + 1),
    )
    functions = axis.functions(x, orders)
    centred = axis.replace(centres=tuple(float(functions[order].mean()) for order in orders))
    return _standardised(axis, x, [order for order in orders if order != 1]), centred
