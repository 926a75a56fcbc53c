"""--formula: its names and calls. Nothing that a user wrote is ever run as code."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from regress_cli.design.factors import PARTS, TRANSFORMS, Factor, Labels, Number
from regress_cli.design.operators import Operand, Token, expand, malformed
from regress_cli.design.splines import Piece
from regress_cli.errors import UsageError
from regress_cli.expressions.binding import days_of, resolved
from regress_cli.expressions.parsing import Typed, parse_call
from regress_cli.expressions.tree import Call, Column, Literal, Node, own_columns, walk, written
from regress_cli.read.names import Names
from regress_cli.record import Record
from regress_cli.spec import limits
from regress_cli.spec.bar import split_at_bar

_WORD = re.compile(r"`[^`]+`|\*\*|[-~+*/:^(),`]|[^-~+*/:^(),`\s]+")
_OPERATORS = {"~", "+", "-", "*", "/", ":", "(", ")", ".", "0", "1"}
_MOST_WORDS = 5000


class Formula(Record, frozen=True):
    typed: Typed
    target: Number
    tokens: tuple[Token, ...]
    # The columns that its factors name and no file has, with how each is worked out.
    derived: Mapping[str, Node]

    @property
    def factors(self) -> list[Factor]:
        return [factor for token in self.tokens if not isinstance(token, str) for factor in token]

    @property
    def has_dot(self) -> bool:
        return "." in self.tokens

    def sources(self, column: str) -> list[str]:
        """The file's columns behind one of its own, with a lag or without."""
        nodes = walk(self.derived.get(column, Column(column)))
        return list(dict.fromkeys(each.name for each in nodes if isinstance(each, Column)))

    def same_row(self, column: str) -> list[str]:
        """Those of them without a lag."""
        return own_columns(self.derived.get(column, Column(column)))

    def resolved(self, names: Names) -> "Formula":
        """With the file's own spelling of each name."""
        derived: dict[str, Node] = {}

        def spelled(factor: Any) -> Any:
            if factor.column not in self.derived:
                if re.search("[<>=]", factor.column) and not names.get(factor.column):
                    raise UsageError(f"--formula: write a comparison as I({factor.column}).")
                return factor.replace(column=names.one(factor.column, "--formula"))
            tree = resolved(self.derived[factor.column], names, self.typed)
            while written(tree) in names.exact:
                tree = Call("I", (tree,), at=tree.at)
            derived[written(tree)] = tree
            return factor.replace(column=written(tree))

        tokens = [t if isinstance(t, str) else tuple(map(spelled, t)) for t in self.tokens]
        return Formula(self.typed, spelled(self.target), tuple(tokens), derived)

    def expand(self, others: Sequence[str]) -> tuple[list[list[Factor]], bool]:
        """The products, and whether there is an intercept. `others` stand in for the dot."""
        return expand(self.tokens, [(Number(name),) for name in others])


def parse_formula(text: str) -> Formula:
    """Up to any bar."""
    reader = _Reader(Typed("--formula", split_at_bar(text)[0]))
    match reader.tokens():
        case tokens if tokens.count("~") != 1:
            raise malformed("it needs the target, one ~, and the terms")
        case [(Number(function=None | "log", piece=None) as target,), "~", *right]:
            if not right:
                raise malformed("there is nothing after the ~")
            return Formula(reader.typed, target, tuple(right), reader.derived)
    raise malformed("the left side must be one column, I() of an expression, or log() of either")


class _Reader:
    def __init__(self, typed: Typed) -> None:
        self.typed = typed
        self.derived: dict[str, Node] = {}

    def tokens(self) -> list[Token]:
        text, end = self.typed.text, 0
        tokens: list[Token] = []
        while word := _WORD.search(text, end):
            previous, end = tokens[-1] if tokens else "+", word.end()
            if len(tokens) > _MOST_WORDS:
                raise malformed(f"it has over {_MOST_WORDS:,} names and operators, the limit")
            if word[0] in ("^", "**"):
                if previous not in (")", "."):
                    raise UsageError(
                        "--formula: in a formula, ^ crosses terms and does not square.",
                        "Write poly(x, 2) for x and x^2, or I(x^2) for the square alone.",
                    )
                degree = _WORD.search(text, end)
                tokens += ["^", str(_degree(degree[0] if degree else ""))]
                end = degree.end() if degree else end
            elif word[0] in _OPERATORS:
                tokens.append(word[0])
            elif not isinstance(previous, str) or word[0] in ",`":
                raise self.typed.error(
                    word.start(),
                    "expected an operator",
                    "Put `backticks` around an odd name, and I() around a comparison.",
                )
            elif text[end:].lstrip().startswith("(") and word[0][0] != "`":
                call, end = parse_call(self.typed, word.start())
                tokens.append(self._operand(call))
            else:
                tokens.append((Number(word[0].strip("`")),))
        return tokens

    def _operand(self, node: Node) -> Operand:
        match node:
            case Call("poly", (of, Literal(degree))):
                number = self._number(of)
                return tuple(number.replace(power=n) for n in range(1, _degree(degree) + 1))
            case Call("poly"):
                raise self.typed.error(node.at, "poly() takes one column of numbers and a degree")
            case Call("spline", (of, Literal() | Call("[]") as pieces)):
                number = self._number(of)
                return tuple(number.replace(piece=piece) for piece in self._pieces(pieces))
            case Call("spline"):
                raise self.typed.error(
                    node.at,
                    "spline() takes a column, and a number of pieces or a list of knots",
                    "Such as spline(age, 4), or spline(age, [30, 45]).",
                )
            case Call("C", (Call(part, (Column(name),)),)) | Call(part, (Column(name),)) if (
                part in PARTS
            ):
                return (Labels(name, part),)
            case Call("C", (of,)):
                return (Labels(self._column(of)),)
        return (self._number(node),)

    def _number(self, node: Node) -> Number:
        if isinstance(node, Call) and node.function in TRANSFORMS:
            return Number(self._column(node.arguments[0]), node.function)
        return Number(self._column(node))

    def _column(self, node: Node) -> str:
        if isinstance(node, Column):
            return node.name
        if isinstance(node, Literal):  # a column may be called 2020
            return node.text
        self.derived[written(node)] = node
        return written(node)

    def _pieces(self, node: Literal | Call) -> list[Piece]:
        most = limits.SPLINE_PIECES
        if isinstance(node, Literal):
            if not re.fullmatch("[0-9]{1,3}", node.text) or not 2 <= int(node.text) <= most:
                raise self.typed.error(node.at, f"a spline has from 2 to {most} pieces")
            return [Piece(index, int(node.text)) for index in range(int(node.text))]
        knots = tuple(sorted({self._knot(each) for each in node.arguments}))
        if len(knots) >= most:
            raise self.typed.error(node.arguments[0].at, f"a spline has at most {most - 1} knots")
        is_dated = any(isinstance(each, Literal) and each.is_quoted for each in node.arguments)
        return [
            Piece(index, len(knots) + 1, knots, True, is_dated) for index in range(len(knots) + 1)
        ]

    def _knot(self, node: Node) -> float:
        assert isinstance(node, Literal)
        try:
            return days_of(datetime.fromisoformat(node.text)) if node.value is None else node.value
        except ValueError:
            raise self.typed.error(node.at, "a knot is a number, or a quoted ISO date") from None


def _degree(word: str) -> int:
    if not re.fullmatch("[0-9]{1,2}", word) or not 1 <= int(word) <= limits.DEGREE:
        raise malformed(f"a degree must be a whole number from 1 to {limits.DEGREE}")
    return int(word)
