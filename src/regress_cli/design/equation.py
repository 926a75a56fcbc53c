"""--equation: a hand-written sum of terms, in the form that `fit` prints."""

import re
from collections.abc import Mapping

import numpy as np

from regress_cli.design.design import Design
from regress_cli.design.factors import Factor, Input, Labels, Number
from regress_cli.design.terms import Product
from regress_cli.errors import UsageError
from regress_cli.linalg.solution import Solution
from regress_cli.read.names import Names
from regress_cli.read.profile import Reading
from regress_cli.record import Record
from regress_cli.wording import quoted

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_ODD_WORD = r"[^-+*/:^()\[\]`=\s]+"


class Summand(Record, frozen=True):
    coefficient: float = 1.0
    factors: tuple[Factor, ...] = ()


class Equation(Record, frozen=True):
    # The column on its left side, if it has one, and whether that is inside log().
    target: str | None
    is_log: bool
    summands: list[Summand]


def parse_equation(text: str, names: Names) -> Equation:
    """Such as `log(y) = 20 + 6.2*hours - 0.1*hours^2 + 3*region[south]`."""
    if not (sides := re.fullmatch(r"((?:[^=\[`]|`[^`]*`)*)=(.*)", text, re.DOTALL)):
        return Equation(None, False, _parse_sum(text.strip(), names))
    left = sides[1].strip()
    logged = None if names.get(left) else re.fullmatch(r"(?:log|ln)\s*\((.*)\)", left)
    name = (logged[1] if logged else left).strip().strip("`")
    # A plain word that is no column, such as "prediction", stands for the target.
    target = names.get(name) if name.isidentifier() else names.one(name, "--equation")
    return Equation(target, bool(logged), _parse_sum(sides[2].strip(), names))


def _parse_sum(rest: str, names: Names) -> list[Summand]:
    spaced = sorted((n for n in names.exact if not re.fullmatch(_ODD_WORD, n)), key=len)
    name = "|".join(["`[^`]+`", *map(re.escape, reversed(spaced)), _ODD_WORD])
    operand = re.compile(
        rf"\s*(?P<join>[-+*/:]?)\s*(?P<sign>-?)\s*(?:(?P<number>{_NUMBER})(?![0-9.])"
        rf"|(?P<name>{name})(?:\[(?P<label>[^\]]*)\])?(?:\s*(?:\^|\*\*)\s*(?P<power>[0-9]{{1,2}}))?)"
    )
    summands: list[Summand] = []
    after_number = False
    while rest:
        found = operand.match(rest)
        juxtaposed = (
            found and not found["join"] and summands and not (after_number and found["name"])
        )
        if not found or juxtaposed or (found["join"] == "/" and not float(found["number"] or 0)):
            raise UsageError(
                f"--equation cannot be read from {quoted(rest.strip())} on.",
                "Write a sum of terms, such as '20 + 6.2*hours + 3*region[south]'.",
            )
        if found["join"] in ("+", "-") or not summands:
            summands.append(Summand())
        value = (-1.0) ** ((found["join"] == "-") + bool(found["sign"])) * float(
            found["number"] or 1
        )
        factors = summands[-1].factors
        if found["name"]:
            column = names.one(found["name"].strip("`"), "--equation")
            power = int(found["power"] or 1)
            if found["label"] is None:
                factors += (Number(column, power=power),)
            else:  # with no counts, any other label is zero
                factors += (Labels(column, levels=(found["label"],), counts=(0,)),)
        scale = 1 / value if found["join"] == "/" else value
        summands[-1] = Summand(summands[-1].coefficient * scale, factors)
        rest, after_number = rest[found.end() :].rstrip(), bool(found["number"])
    if not summands:
        raise UsageError("--equation is empty.")
    return summands


def as_design(summands: list[Summand], readings: Mapping[str, Reading]) -> tuple[Design, Solution]:
    coefficients: dict[tuple[Factor, ...], float] = {}
    for each in summands:
        coefficients[each.factors] = coefficients.get(each.factors, 0) + each.coefficient
    level = coefficients.pop((), 0.0)
    columns = dict.fromkeys(factor.column for factors in coefficients for factor in factors)
    inputs = tuple(Input(column, readings[column]) for column in columns)
    design = Design(inputs, tuple(map(Product, coefficients)))
    for source in design.numeric_inputs:
        if source.reading.kind == "text":
            raise UsageError(
                f"--equation: {quoted(source.name)} holds labels.",
                f"Name one: {source.name}[label].",
            )
    return design, Solution(np.zeros(design.width), level, np.array([*coefficients.values()]))
