"""From text to a tree, by recursive descent."""

import difflib
import math
import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from regress_cli.errors import UsageError
from regress_cli.expressions.functions import CALENDAR, FUNCTIONS
from regress_cli.expressions.tree import (
    COMPARISONS,
    KEYWORDS,
    Call,
    Column,
    Lag,
    Literal,
    Node,
    lags_in,
    written,
)
from regress_cli.record import Record
from regress_cli.spec import limits
from regress_cli.wording import listing, quoted

# A word may hold whatever is not an operator, as names such as 1stFlr, price$ and men's do.
_IN_A_WORD = r"[^-+*/^:(),\[\]<>=!~`\s]"
_PATTERNS = {
    "text": r""""(?:[^"]|"")*"|'(?:[^']|'')*'""",
    "name": "`[^`]+`",
    "number": rf"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?!{_IN_A_WORD})",
    "word": rf"""(?!["']){_IN_A_WORD}+""",
    "mark": r"\*\*|[<>=!]=|<>|\S",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()))
_SYNONYMS = {"**": "^", "=": "==", "<>": "!=", "ln": "log", "factor": "C"}
_FOREIGN = {"&": "and", "&&": "and", "|": "or", "||": "or", "!": "not", "%in%": "in"}
_CALLS = (*FUNCTIONS, *CALENDAR, "lag")
# These make terms, and so stand only in a formula.
TERM_CALLS = ("C", "poly", "spline")


class Typed(Record, frozen=True):
    """An option's text, for errors that point into it."""

    option: str
    text: str

    def place(self, at: int) -> str:
        rest = self.text[at:].strip()
        if not rest:
            return f"{self.option}, at its end"
        return f"{self.option}, at character {at + 1:,} ({quoted(rest, 24)})"

    def error(self, at: int, what: str, hint: str = "") -> UsageError:
        return UsageError(f"{self.place(at)}: {what}.", hint)


class _Token(NamedTuple):
    kind: str
    text: str
    at: int
    end: int


def parse(typed: Typed, start: int = 0, odd_names: Collection[str] = ()) -> Node:
    """All the text from `start`. `odd_names` are taken whole, though they have no backticks."""
    parser = _Parser(typed, start, odd_names)
    tree = parser.expression()
    parser.expect("")
    return tree


def parse_call(typed: Typed, start: int) -> tuple[Node, int]:
    """The one call that begins at `start`, and where it ends."""
    parser = _Parser(typed, start, ())
    return parser.atom(), parser.end


class _Parser:
    """A method for each level of operator, from the loosest to the tightest."""

    def __init__(self, typed: Typed, start: int, odd_names: Collection[str]) -> None:
        if len(typed.text) - start > limits.EXPRESSION_CHARACTERS:
            raise UsageError(
                f"{typed.option} has over {limits.EXPRESSION_CHARACTERS:,} characters, the limit."
            )
        odd = (name for name in odd_names if not re.fullmatch(f"{_IN_A_WORD}+", name))
        self.odd_names = sorted(odd, key=len, reverse=True)
        self.typed, self.end, self.depth = typed, start, 0
        self.next = self._token_at(start)

    def expression(self) -> Node:
        return self._deeper(lambda: self._chain("or", lambda: self._chain("and", self._negation)))

    def _chain(self, operator: str, operand: Callable[[], Node]) -> Node:
        operands = [operand()]
        while True:
            is_open = self.typed.text[self.end - 1 : self.end] != ")"
            if not self._take(operator):
                break
            is_open &= self.next.text != "("
            operands.append(operand())
            match operands[-2:]:
                case [Call("==" | "!=", (column, Literal() as first)), Literal() as bare] if (
                    is_open
                ):
                    raise self.typed.error(
                        bare.at,
                        f"{written(bare)} is compared with nothing",
                        f"Write {written(column)} in ({written(first)}, {written(bare)}).",
                    )
        return _joined(operator, operands)

    def _negation(self) -> Node:
        at = self.next.at
        if self._take("not"):
            return Call("not", (self._deeper(self._negation),), at=at)
        return self._comparison()

    def _comparison(self) -> Node:
        """1 < x < 5 is two comparisons."""
        left = self._sum()
        is_negated = bool(self._take("not"))
        if is_negated or self.next.text == "in":
            self.expect("in")
            test = Call("in", (left, *self._values()), at=left.at)
            return Call("not", (test,), at=left.at) if is_negated else test
        tests: list[Node] = []
        while operator := self._take(*COMPARISONS):
            right = self._sum()
            tests.append(Call(operator, (left, right), at=left.at))
            left = right
        return _joined("and", tests) if tests else left

    def _sum(self) -> Node:
        operands = [self._product()]
        while sign := self._take("+", "-"):
            operand = self._product()
            operands.append(operand if sign == "+" else Call("-", (operand,), at=operand.at))
        return _joined("+", operands)

    def _product(self) -> Node:
        """A colon multiplies, as in a term's name, and so does a number before a name."""
        depth, operands = self.depth, [self._signed()]
        while True:
            last = operands[-1]
            is_implied = isinstance(last, Literal) and self.next.kind in ("word", "name")
            if self._take("*", ":") or (is_implied and not self._is_foreign()):
                operands.append(self._signed())
            elif self._take("/"):
                self._descend()
                top = _joined("*", operands)
                operands = [Call("/", (top, self._signed()), at=top.at)]
            else:
                self.depth = depth
                return _joined("*", operands)

    def _signed(self) -> Node:
        at = self.next.at
        if not (sign := self._take("-", "+")):
            return self._power()
        operand = self._deeper(self._signed)
        if sign == "+":
            return operand
        if isinstance(operand, Literal) and operand.value is not None and operand.text[0] != "-":
            return Literal(f"-{operand.text}", value=-operand.value, at=at)
        return Call("-", (operand,), at=at)

    def _power(self) -> Node:
        base = self._labelled(self.atom())
        if not self._take("^"):
            return base
        return Call("^", (base, self._deeper(self._signed)), at=base.at)

    def _labelled(self, node: Node) -> Node:
        """region[south]. The label is whatever the brackets hold."""
        if self.next.text != "[" or self.next.at != self.end:
            return node
        start = self.next.end
        if (close := self.typed.text.find("]", start)) < 0:
            raise self.typed.error(self.next.at, "this [ is never closed")
        self.end, self.next = close + 1, self._token_at(close + 1)
        return Call("is", (node, Literal(self.typed.text[start:close], True, at=start)), at=node.at)

    def atom(self) -> Node:
        token = self.next
        if self._take("("):
            inner = self.expression()
            self.expect(")")
            return inner
        if token.kind in ("mark", "end"):
            raise self._unexpected("a number, a name or quoted text")
        self._advance()
        if token.kind == "number":
            if not math.isfinite(float(token.text)):
                raise self.typed.error(token.at, "this number is too large")
            return Literal(token.text, value=float(token.text), at=token.at)
        if token.kind == "text":
            quote = token.text[0]
            return Literal(token.text[1:-1].replace(2 * quote, quote), True, at=token.at)
        if token.kind == "word" and self.next.text == "(":
            return self._call(token)
        return Column(token.text.strip("`"), at=token.at)

    def _call(self, token: _Token) -> Node:
        name = _SYNONYMS.get(token.text, token.text)
        if name not in (*_CALLS, *TERM_CALLS):
            raise self._unknown_function(token)
        self.expect("(")
        arguments = [self.expression()]
        while self._take(","):
            is_list = name == "spline" and self.next.text == "["
            arguments += [Call("[]", self._values()) if is_list else self.expression()]
        self.expect(")")
        if name == "lag":
            return self._lag(token.at, arguments)
        takes_several = name in FUNCTIONS and FUNCTIONS[name].takes_several
        if name not in TERM_CALLS and takes_several != (len(arguments) > 1):
            takes = "two or more values" if takes_several else "one value"
            raise self.typed.error(token.at, f"{name}() takes {takes}")
        return Call(name, tuple(arguments), at=token.at)

    def _lag(self, at: int, arguments: list[Node]) -> Node:
        match arguments:
            case [of]:
                return _lagged(of, 1, at)
            case [of, Literal(text, False)] if re.fullmatch("[1-9][0-9]{0,8}", text):
                return _lagged(of, int(text), at)
        raise self.typed.error(
            at, "lag() takes a column and a whole number of steps, 1 or more", "Such as lag(y, 7)."
        )

    def _values(self) -> tuple[Node, ...]:
        """A list of numbers or of quoted text, in either kind of brackets."""
        if not (opening := self._take("(", "[")):
            raise self._unexpected("a list in brackets")
        values = [self._signed()]
        while self._take(","):
            values.append(self._signed())
        self.expect(")" if opening == "(" else "]")
        for value in values:
            if not isinstance(value, Literal):
                raise self.typed.error(value.at, "a list takes only numbers and quoted text")
        return tuple(values)

    def _deeper(self, inner: Callable[[], Node]) -> Node:
        self._descend()
        node = inner()
        self.depth -= 1
        return node

    def _descend(self) -> None:
        self.depth += 1
        if self.depth > limits.EXPRESSION_DEPTH:
            raise self.typed.error(
                self.next.at, f"it is nested over {limits.EXPRESSION_DEPTH} deep, the limit"
            )

    def expect(self, mark: str) -> None:
        """The empty mark is the end of the text."""
        if self.next.text != mark or self.next.kind not in ("mark", "end"):
            raise self._unexpected(quoted(mark) if mark else "an operator")
        self._advance()

    def _take(self, *marks: str) -> str | None:
        token = self.next
        if token.kind != "mark" or token.text not in marks:
            return None
        self._advance()
        return token.text

    def _advance(self) -> None:
        self.end, self.next = self.next.end, self._token_at(self.next.end)

    def _token_at(self, start: int) -> _Token:
        text = self.typed.text
        if not (found := _TOKEN.search(text, start)):
            return _Token("end", "", len(text), len(text))
        kind, (at, end) = found.lastgroup or "", found.span()
        if odd := next((name for name in self.odd_names if text.startswith(name, at)), None):
            return _Token("name", odd, at, at + len(odd))
        if kind == "mark" or found[0].lower() in KEYWORDS:
            return _Token("mark", _SYNONYMS.get(found[0], found[0].lower()), at, end)
        return _Token(kind, found[0], at, end)

    def _is_foreign(self) -> bool:
        return self.next.text in _FOREIGN

    def _unexpected(self, wanted: str) -> UsageError:
        token, hint = self.next, ""
        if token.text in ("'", '"', "`"):
            return self.typed.error(token.at, "this quote is never closed")
        if self._is_foreign():
            hint = f"Write {quoted(_FOREIGN[token.text])} for {token.text}."
        elif token.text.lower() == "is":
            hint = "For an empty cell, write missing(COLUMN), or not missing(COLUMN)."
        elif token.kind in ("word", "number"):
            hint = "Put `backticks` around a name that has spaces or marks, and quotes around text."
        return self.typed.error(token.at, f"expected {wanted}", hint)

    def _unknown_function(self, token: _Token) -> UsageError:
        known = [*_CALLS, *TERM_CALLS] if self.typed.option == "--formula" else list(_CALLS)
        nearest = difflib.get_close_matches(token.text.lower(), known, n=1)
        hint = f"The functions are {listing(known, len(known))}."
        if token.text == "offset":
            nearest = ["--exposure COLUMN, which is offset(log(COLUMN))"]
        return self.typed.error(
            token.at,
            f"{quoted(token.text)} is not a function",
            f"{f'Did you mean {nearest[0]}?' if nearest else hint} If the brackets are part of a "
            "column's name, put `backticks` around it.",
        )


def _joined(operator: str, operands: list[Node]) -> Node:
    """Side by side, so that a long sum is not a deep tree."""
    return Call(operator, tuple(operands), at=operands[0].at) if len(operands) > 1 else operands[0]


def _lagged(node: Node, steps: int, at: int) -> Node:
    """No lag holds another: lag(y - lag(y, 1), 1) is lag(y, 1) - lag(y, 2)."""
    if isinstance(node, Lag):
        return node.replace(steps=node.steps + steps)
    if isinstance(node, Call) and lags_in(node):
        return node.replace(arguments=tuple(_lagged(each, steps, at) for each in node.arguments))
    return node if isinstance(node, Literal) else Lag(node, steps, at=at)
