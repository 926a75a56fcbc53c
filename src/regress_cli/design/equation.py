"""--equation: a hand-written sum of terms, in the form that `fit` prints."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from regress_cli.design.blueprint import Blueprint
from regress_cli.design.variables import Input, Variable
from regress_cli.errors import UsageError
from regress_cli.read.names import Names
from regress_cli.read.profile import Reading
from regress_cli.wording import quoted

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_ODD_WORD = r"[^-+*/:^()\[\]`=\s]+"


@dataclass(frozen=True)
class Product:
    coefficient: float = 1.0
    # (column, label or None, power)
    factors: tuple[tuple[str, str | None, int], ...] = ()


def parse_equation(text: str, names: Names) -> list[Product]:
    """Such as `y = 20 + 6.2*hours - 0.1*hours^2 + 3*region[south]`."""
    rest = re.sub(r"^[^=\[`]*=", "", text).strip()
    spaced = sorted((n for n in names.exact if not re.fullmatch(_ODD_WORD, n)), key=len)
    name = "|".join(["`[^`]+`", *map(re.escape, reversed(spaced)), _ODD_WORD])
    operand = re.compile(
        rf"\s*(?P<join>[-+*/:]?)\s*(?P<sign>-?)\s*(?:(?P<number>{_NUMBER})(?![0-9.])"
        rf"|(?P<name>{name})(?:\[(?P<label>[^\]]*)\])?(?:\s*(?:\^|\*\*)\s*(?P<power>[0-9]{{1,2}}))?)"
    )
    products: list[Product] = []
    after_number = False
    while rest:
        found = operand.match(rest)
        juxtaposed = (
            found and not found["join"] and products and not (after_number and found["name"])
        )
        if not found or juxtaposed or (found["join"] == "/" and not float(found["number"] or 0)):
            raise UsageError(
                f"--equation cannot be read from {quoted(rest.strip())} on.",
                "Write a sum of terms, such as '20 + 6.2*hours + 3*region[south]'.",
            )
        if found["join"] in ("+", "-") or not products:
            products.append(Product())
        value = (-1.0) ** ((found["join"] == "-") + bool(found["sign"])) * float(
            found["number"] or 1
        )
        factors = products[-1].factors
        if found["name"]:
            column = names.one(found["name"].strip("`"), "--equation")
            factors += ((column, found["label"], int(found["power"] or 1)),)
        scale = 1 / value if found["join"] == "/" else value
        products[-1] = Product(products[-1].coefficient * scale, factors)
        rest, after_number = rest[found.end() :].rstrip(), bool(found["number"])
    if not products:
        raise UsageError("--equation is empty.")
    return products


def as_blueprint(
    products: list[Product], readings: Mapping[str, Reading]
) -> tuple[Blueprint, float, list[float]]:
    """The terms, the constant and the slopes."""
    variables: list[Variable] = []
    effects = []
    for product in filter(lambda each: each.factors, products):
        effects.append(tuple((len(variables) + i, f[2]) for i, f in enumerate(product.factors)))
        for column, label, _ in product.factors:
            if label is None and readings[column].kind == "text":
                raise UsageError(
                    f"--equation: {quoted(column)} holds labels.", f"Name one: {column}[label]."
                )
            variable = Variable(column)
            if label is not None:  # with no counts, any other label is zero
                variable = replace(variable, transform="labels", levels=(label,), counts=(0,))
            variables.append(variable)
    columns = dict.fromkeys(variable.column for variable in variables)
    inputs = tuple(Input(column, readings[column]) for column in columns)
    return (
        Blueprint(inputs, tuple(variables), tuple(effects)),
        sum(each.coefficient for each in products if not each.factors),
        [each.coefficient for each in products if each.factors],
    )
