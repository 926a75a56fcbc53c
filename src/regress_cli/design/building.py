"""A Blueprint before it has seen any rows: from a list of features, or from a formula."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

from regress_cli.design.blueprint import Blueprint, Effect
from regress_cli.design.variables import CALENDAR, Input, Transform, Variable
from regress_cli.errors import DataError, UsageError
from regress_cli.read.profile import Reading
from regress_cli.spec import limits
from regress_cli.wording import quoted


@dataclass(frozen=True)
class Factor:
    column: str
    transform: Transform = "none"
    power: int = 1


def design(
    products: Iterable[Sequence[Factor]],
    readings: Mapping[str, Reading],
    labelled: frozenset[str],
    references: Mapping[str, str],
    intercept: bool,
) -> Blueprint:
    variables: dict[Variable, int] = {}
    effects: dict[Effect, None] = {}
    for factors in products:
        powers: Counter[int] = Counter()
        for factor in factors:
            variable = _variable(factor, readings[factor.column].kind, factor.column in labelled)
            if variable.is_labels:
                variable = replace(variable, reference=references.get(factor.column))
            index = variables.setdefault(variable, len(variables))
            powers[index] = 1 if variable.is_labels else powers[index] + factor.power
        effects[tuple(sorted(powers.items()))] = None
    columns = dict.fromkeys(variable.column for variable in variables)
    if stray := references.keys() - {each.column for each in variables if each.is_labels}:
        raise UsageError(f"--reference: {quoted(min(stray))} is not a feature made of labels.")
    inputs = tuple(Input(name, readings[name]) for name in columns)
    return Blueprint(inputs, tuple(variables), tuple(effects), intercept)


def _variable(factor: Factor, kind: str, labelled: bool) -> Variable:
    name = quoted(factor.column)
    if factor.transform in CALENDAR and kind != "date":
        raise UsageError(
            f"{factor.transform}() needs dates, and {name} was not read as dates.",
            "If they are dates, give their --date-format.",
        )
    if factor.transform == "labels" or kind == "text" or (labelled and factor.transform == "none"):
        if factor.transform not in ("none", "labels") or factor.power > 1:
            raise UsageError(f"--formula takes a function or power of {name}, which holds labels.")
        return Variable(factor.column, "labels")
    return Variable(factor.column, factor.transform)


def with_degree(blueprint: Blueprint, degree: int) -> Blueprint:
    """Adds the powers and products of the numbers, in PolynomialFeatures' order."""
    numbers = [index for index, each in enumerate(blueprint.variables) if not each.is_labels]
    if degree == 1:
        return blueprint
    check_size(math.comb(len(numbers) + degree, degree) - 1)
    higher = tuple(
        tuple(Counter(indices).items())
        for order in range(2, degree + 1)
        for indices in combinations_with_replacement(numbers, order)
    )
    return replace(blueprint, effects=blueprint.effects + higher)


def check_size(terms: int) -> None:
    if terms > limits.TERMS:
        raise DataError(
            f"The model would have {terms:,} terms; the limit is {limits.TERMS:,}.",
            "Lower --degree, or use fewer features or labels.",
        )
