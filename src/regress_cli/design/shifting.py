"""Powers of (x - shift) in place of powers of x.

The square of a year or a timestamp is so nearly a line that a float cannot tell them apart. An
unpenalised fit is the same in either form, so it uses the safe one, and reports the plain one.
"""

import math
from collections.abc import Mapping
from itertools import product

import numpy as np

from regress_cli.design.design import Design
from regress_cli.design.factors import Factor, Number
from regress_cli.design.terms import Product
from regress_cli.linalg import Floats, Ints
from regress_cli.linalg.summary import Summary


def with_shifts(design: Design) -> Design:
    """Unchanged unless every product's parts are terms too: only then is it the same model."""
    products = [effect for effect in design.effects if not effect.is_main]
    present = {(), *(effect.factors for effect in design.effects if not effect.is_sparse)}
    parts = (_lowered(effect, {factor: 1}) for effect in products for factor in effect.factors)
    if not products or not design.intercept or not present.issuperset(parts):
        return design
    shifts: dict[Factor, float] = {}
    for number in {each.variable for effect in products for each in effect.numbers}:
        low, high = design.range_of(number)
        if low < high and (low > 0 or high < 0):
            unit = 2.0 ** (math.floor(math.log2(high - low)) - 3)  # so x - shift is exact
            shifts[number] = round((low + high) / 2 / unit) * unit
    return design.with_factors(
        lambda each: each.replace(shift=shifts[each.variable]) if each.variable in shifts else each
    )


def in_plain_terms(design: Design, centre: Floats, centred: Floats) -> Floats:
    """(level, slopes) along the first axis, as (intercept, slopes) of plain powers.

    The slopes of sparse terms may be left off.
    """
    plain = centred.copy()
    plain[0] -= centre[: len(centred) - 1] @ centred[1:]
    lower, higher, amounts = _expansion(design, -1)
    amounts = amounts.astype(plain.dtype).reshape(-1, *[1] * (plain.ndim - 1))
    np.add.at(plain, lower, amounts * plain[higher])
    return plain


def plain_sds(design: Design, summary: Summary) -> Floats:
    """Each plain column's standard deviation, from a summary of the shifted ones."""
    (lower, higher, amounts), factor = _expansion(design, +1), summary.dense.factor
    if len(lower) and summary.dense.spread_only:
        return np.full(design.width, np.nan)
    columns = np.vstack([np.zeros(len(factor)), factor.T[:-1]])
    np.add.at(columns, higher, amounts.astype(float)[:, None] * columns[lower])
    sds = np.sqrt(np.einsum("ij,ij->i", columns, columns))[1:] / np.sqrt(summary.weight)
    return np.append(sds, summary.sd[design.dense_width : -1])


def _lowered(effect: Product, drops: Mapping[Factor, int]) -> tuple[Factor, ...]:
    """Its factors, with some powers made smaller. Labels have a power of 1."""
    factors: list[Factor] = []
    for factor in effect.factors:
        if not drops.get(factor):
            factors.append(factor)
        elif isinstance(factor, Number) and factor.power > drops[factor]:
            factors.append(factor.replace(power=factor.power - drops[factor]))
    return tuple(factors)


def _expansion(design: Design, sign: int) -> tuple[Ints, Ints, Floats]:
    """The binomial theorem: how much of which lower column each holds. The intercept is 0."""
    effects = design.effects if any(number.shift for number in design.numbers) else {}
    first = {(): 0} | {effect.factors: span.start + 1 for effect, span in effects.items()}
    lower, higher, amounts = [], [], []
    for effect in effects:
        shifted = [number for number in effect.numbers if number.shift]
        for drops in list(product(*(range(number.power + 1) for number in shifted)))[1:]:
            amount = np.longdouble(1)
            for number, drop in zip(shifted, drops, strict=True):
                amount *= math.comb(number.power, drop) * np.longdouble(sign * number.shift) ** drop
            part = _lowered(effect, dict(zip(shifted, drops, strict=True)))
            lower += [first[part] + level for level in range(effect.width)]
            higher += [first[effect.factors] + level for level in range(effect.width)]
            amounts += [amount] * effect.width
    return np.array(lower, np.intp), np.array(higher, np.intp), np.array(amounts, np.longdouble)
