"""A Design before it has seen any rows: from a list of features, or from a formula."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations_with_replacement

from regress_cli.design.design import Design
from regress_cli.design.factors import Factor, Input, Labels, Number
from regress_cli.design.terms import Product, Term, terms_of
from regress_cli.errors import DataError, UsageError
from regress_cli.spec import limits
from regress_cli.wording import quoted


def build_design(
    products: Iterable[Sequence[Factor]],
    columns: Mapping[str, Input],
    labelled: frozenset[str],
    settings: Mapping[str, Labels],
    intercept: bool,
    absorbed: Sequence[str] = (),
) -> Design:
    """A column that is only named comes as a Number, whatever it turns out to hold.

    `settings` say how some columns' labels are to be told apart and compared.
    """
    order: dict[Factor, int] = {}
    effects = []
    for factors in [*products, *([Labels(name)] for name in absorbed)]:
        variables = []
        for written in factors:
            kind = columns[written.column].reading.kind
            factor = _typed(written, kind, written.column in labelled)
            if isinstance(factor, Labels):
                variables.append(settings.get(factor.column, factor).replace(part=factor.part))
            else:
                variables += [factor.variable] * factor.power  # type: ignore[list-item]
            order.setdefault(variables[-1], len(order))
        effects.append(_product_of(sorted(variables, key=order.__getitem__)))
    unprinted = effects[len(effects) - len(absorbed) :]
    effects = [each.replace(is_absorbed=True) if each in unprinted else each for each in effects]
    referenced = {name for name, labels in settings.items() if labels.reference is not None}
    if stray := referenced - {each.column for each in order if isinstance(each, Labels)}:
        raise UsageError(f"--reference: {quoted(min(stray))} is not a feature made of labels.")
    inputs = dict.fromkeys(columns[each.column] for each in order)
    return Design(tuple(inputs), coded(dict.fromkeys(effects), intercept), intercept)


def coded(effects: Iterable[Product], intercept: bool) -> tuple[Term, ...]:
    """By R's rule: labels lose their reference if the rest of the effect is in an earlier one."""
    earlier: dict[Factor, list[set[Factor]]] = defaultdict(list)
    has_constant, recoded = intercept, []
    for effect in sorted(effects, key=lambda each: not each.is_absorbed):
        full = []
        for labels in effect.labels:
            rest = {factor for factor in effect.factors if factor != labels}
            around = [each for factor in rest for each in earlier[factor] if rest <= each]
            # Without an intercept, the first labels stand in for one.
            has_margin = (bool(around) or not rest) if has_constant else rest in around
            full += [] if has_margin else [labels.name]
            has_constant = True
        recoded.append(effect.replace(full=tuple(full)))
        for factor in effect.factors:
            earlier[factor].append(set(effect.factors))
    return terms_of(sorted(recoded, key=lambda each: each.is_absorbed))


def with_degree(design: Design, degree: int) -> Design:
    """Adds the powers and products of the numbers, in PolynomialFeatures' order."""
    if degree == 1:
        return design
    check_width(math.comb(len(design.numbers) + degree, degree) - 1)
    higher = tuple(
        _product_of(variables)
        for order in range(2, degree + 1)
        for variables in combinations_with_replacement(design.numbers, order)
    )
    return design.replace(terms=(*design.dense, *higher, *design.sparse))


def check_width(columns: int, most: int = limits.TERMS) -> None:
    if columns > most:
        raise DataError(
            f"The model would have {columns:,} terms; the limit is {most:,}.",
            "Lower --degree, or use fewer features or labels.",
        )


def _product_of(variables: Sequence[Factor]) -> Product:
    """A number that repeats is a power. Labels that repeat are just themselves."""
    factors = (
        variable.replace(power=times) if isinstance(variable, Number) else variable
        for variable, times in Counter(variables).items()
    )
    return Product(tuple(factors))


def _typed(factor: Factor, kind: str, labelled: bool) -> Factor:
    name = quoted(factor.column)
    if isinstance(factor, Labels):
        if factor.part and kind != "date":
            raise UsageError(
                f"{factor.part}() needs dates, and {name} was not read as dates.",
                "If they are dates, give their --date-format.",
            )
        return factor
    if kind != "text" and factor.piece:
        is_dated = kind == "date" and not factor.function
        if factor.piece.is_given and factor.piece.is_dated != is_dated:
            knots = 'dates in quotes, such as "2024-12-31"' if is_dated else "numbers"
            raise UsageError(f"--formula: the knots for {name} must be {knots}.")
        return factor.replace(piece=factor.piece.replace(is_dated=is_dated))
    if kind != "text" and (factor.function or not labelled):
        return factor
    if factor.function or factor.power > 1 or factor.piece:
        raise UsageError(f"--formula takes a function or power of {name}, which holds labels.")
    return Labels(factor.column)
