"""A design as the --formula that would give it."""

from regress_cli.design.batch import Response
from regress_cli.design.design import Design
from regress_cli.design.factors import Factor, Labels
from regress_cli.design.splines import Piece
from regress_cli.expressions.tree import backticked
from regress_cli.linalg.families import LINKS
from regress_cli.wording import day, exact

_TERMS_SPELLED = 5


def formula_of(design: Design, response: Response, earlier: Design, has_all: bool) -> str:
    """`earlier` is what it is a change to, and `has_all` whether that has every default feature."""
    terms, before = _terms(design), _terms(earlier)
    features = {factor.column for term in earlier.dense for factor in term.factors}
    shown = (each for each in earlier.inputs if each.name in features or not earlier.absorbed)
    plain = [backticked(each.name) for each in shown if not each.expression]
    right = " + ".join(terms)
    if len(terms) > _TERMS_SPELLED and has_all and not earlier.derived and {*plain} <= {*before}:
        added = "".join(f" + {term}" for term in terms if term not in plain)
        right = "." + "".join(f" - {term}" for term in plain if term not in terms) + added
    is_derived = response.expression and not response.event
    target = response.target if is_derived else backticked(response.name)
    left = LINKS[response.transform].label.format(target)
    absorbed = " + ".join(backticked(each.column) for each in design.absorbed)
    ending = f" | {absorbed}" if absorbed else "" if design.intercept else " - 1"
    return f"{left} ~ {right}{ending}"


def _terms(design: Design) -> list[str]:
    """poly(x, 3) has the lower powers too, and spline() all its pieces."""
    highest: dict[Factor, int] = {}
    for effect in (each for each in design.effects if len(each.factors) == 1):
        for number in effect.numbers:
            highest[number.variable] = max(number.power, highest.get(number.variable, 1))
    terms = (
        ":".join(_factor(design, factor) for factor in effect.factors)
        for effect in design.effects
        if not effect.is_absorbed
        if len(effect.factors) > 1 or all(n.power == highest[n.variable] for n in effect.numbers)
    )
    return list(dict.fromkeys(terms))


def _factor(design: Design, factor: Factor) -> str:
    source = design.input_named[factor.column]
    name = source.name if source.expression else backticked(source.name)
    if isinstance(factor, Labels):
        return name if source.reading.kind == "text" else f"{factor.part or 'C'}({name})"
    name = f"{factor.function}({name})" if factor.function else name
    if factor.piece:
        return f"spline({name}, {_knots(factor.piece)})"
    return name if factor.power == 1 else f"poly({name}, {factor.power})"


def _knots(piece: Piece) -> str:
    if not piece.is_given:
        return str(piece.count)
    knots = (f'"{day(knot)}"' if piece.is_dated else exact(knot) for knot in piece.knots)
    return f"[{', '.join(knots)}]"
