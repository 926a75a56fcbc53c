"""Powers of (x - shift) in place of powers of x.

The square of a year or a timestamp is so nearly a line that a float cannot tell them apart. An
unpenalised fit is the same in either form, so it uses the safe one, and reports the plain one.
"""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from regress_cli.design.blueprint import Blueprint, Effect
from regress_cli.linalg import Floats, Ints


def with_shifts(blueprint: Blueprint) -> Blueprint:
    """Unchanged unless every product's parts are terms too: only then is it the same model."""
    present = {(), *blueprint.effects}
    products = [effect for effect in blueprint.effects if len(effect) > 1 or effect[0][1] > 1]
    parts = (_lowered(effect, {index: 1}) for effect in products for index, _ in effect)
    if not products or not blueprint.intercept or not present.issuperset(parts):
        return blueprint
    variables = list(blueprint.variables)
    for index in {index for effect in products for index, _ in effect}:
        variable = variables[index]
        if not variable.is_labels:
            source = blueprint.input_named[variable.column]
            low, high = variable.numbers(np.array([source.low, source.high]))
            if low < high and (low > 0 or high < 0):
                unit = 2.0 ** (math.floor(math.log2(high - low)) - 3)  # so x - shift is exact
                variables[index] = replace(variable, shift=round((low + high) / 2 / unit) * unit)
    return replace(blueprint, variables=tuple(variables))


def unshifted(blueprint: Blueprint, coefficients: Floats) -> Floats:
    """(intercept, slopes) along the first axis, for plain powers."""
    lower, higher, amounts = _expansion(blueprint, -1)
    plain = coefficients.copy()
    amounts = amounts.astype(plain.dtype).reshape(-1, *[1] * (plain.ndim - 1))
    np.add.at(plain, lower, amounts * coefficients[higher])
    return plain


def plain_spreads(blueprint: Blueprint, factor: Floats) -> Floats:
    """The length of each centred plain term, from a summary's factor for the shifted ones."""
    lower, higher, amounts = _expansion(blueprint, +1)
    terms = np.vstack([np.zeros(len(factor)), factor.T[: blueprint.size]])
    np.add.at(terms, higher, amounts.astype(float)[:, None] * terms[lower])
    return np.sqrt(np.einsum("ij,ij->i", terms, terms))[1:]


def _lowered(effect: Effect, drops: dict[int, int]) -> Effect:
    powers = ((index, power - drops.get(index, 0)) for index, power in effect)
    return tuple((index, power) for index, power in powers if power)


def _expansion(blueprint: Blueprint, sign: int) -> tuple[Ints, Ints, Floats]:
    """The binomial theorem: how much of which lower term each term holds. The intercept is 0."""
    first = {e: span.start + 1 for e, span in zip(blueprint.effects, blueprint.spans, strict=True)}
    first[()] = 0
    lower, higher, amounts = [], [], []
    for effect, span in zip(blueprint.effects, blueprint.spans, strict=True):
        shifted = [(index, power) for index, power in effect if blueprint.variables[index].shift]
        for drops in list(product(*(range(power + 1) for _, power in shifted)))[1:]:
            amount = np.longdouble(1)
            for (index, power), drop in zip(shifted, drops, strict=True):
                shift = np.longdouble(sign * blueprint.variables[index].shift)
                amount *= math.comb(power, drop) * shift**drop
            part = _lowered(effect, {i: drop for (i, _), drop in zip(shifted, drops, strict=True)})
            for level in range(span.stop - span.start):
                lower.append(first[part] + level)
                higher.append(first[effect] + level)
                amounts.append(amount)
    return np.array(lower, np.intp), np.array(higher, np.intp), np.array(amounts, np.longdouble)
