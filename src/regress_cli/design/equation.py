"""--equation: a rule typed by hand, or as `fit` prints it."""

import re

import numpy as np

from regress_cli.design.design import Design
from regress_cli.design.factors import PARTS, Input
from regress_cli.design.terms import Numbers
from regress_cli.expressions.binding import resolved
from regress_cli.expressions.parsing import Typed, parse
from regress_cli.expressions.tree import Call, Column, Literal, Node, rewritten, written
from regress_cli.linalg.solution import Solution
from regress_cli.read.names import Names
from regress_cli.read.profile import Reading
from regress_cli.record import Record

# Up to an equals sign that is in no quotes or label, and is no part of a comparison.
_LEFT_SIDE = re.compile(r"""((?:[^=\[`"]|`[^`]*`)*)(?<![<>!])=(?!=)""")
_RULE = "predicted value"


class Equation(Record, frozen=True):
    typed: Typed
    # What its left side names, if anything, and whether that is inside log().
    target: str | None
    is_log: bool
    tree: Node


def parse_equation(text: str, names: Names) -> Equation:
    """Such as `log(y) = 20 + 6.2*hours - 0.1*hours^2 + 3*region[south]`."""
    typed, left = Typed("--equation", text), _LEFT_SIDE.match(text)
    if left and left[1].count("(") != left[1].count(")"):
        left = None
    tree = resolved(parse(typed, left.end() if left else 0, names.exact), names, typed)
    tree = rewritten(tree, _numbered)
    if not left:
        return Equation(typed, None, False, tree)
    side, is_log = parse(Typed(typed.option, left[1]), 0, names.exact), False
    if isinstance(side, Call) and side.function == "log":
        side, is_log = side.arguments[0], True
    if isinstance(side, Column) and side.name.isidentifier() and not names.get(side.name):
        return Equation(typed, None, is_log, tree)  # a word such as "prediction"
    side = resolved(side, names, typed)
    return Equation(typed, side.name if isinstance(side, Column) else written(side), is_log, tree)


def _numbered(node: Node) -> Node:
    """month(d)[Feb] is where month(d) is 2."""
    match node:
        case Call("is", (Call(part) as of, Literal(label) as literal)) if part in PARTS:
            numbers = {name: number for number, name in PARTS[part].items()}
            return node.replace(arguments=(of, literal.replace(value=numbers.get(label))))
    return node


def as_design(bound: Node) -> tuple[Design, Solution]:
    """The rule is one derived column, with a slope of 1."""
    rule = Input(_RULE, Reading("number"), expression=bound)
    return Design((rule,), (Numbers((_RULE,)),)), Solution(np.zeros(1), 0.0, np.ones(1))
