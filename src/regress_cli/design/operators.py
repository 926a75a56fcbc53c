"""A formula's operators, expanded as R's `terms` expands them."""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import product

from regress_cli.design.building import check_width
from regress_cli.design.factors import Factor, Number
from regress_cli.errors import UsageError

# The factors that a name or a call stands for: one, or each power of a poly().
Operand = tuple[Factor, ...]
Token = str | Operand
Interaction = frozenset[Operand]

_DEEPEST_BRACKET = 50


def expand(tokens: Sequence[Token], dot: Sequence[Operand]) -> tuple[list[list[Factor]], bool]:
    """The products, those of fewer operands first, and whether there is an intercept."""
    parser = _Parser(deque(tokens), dot)
    interactions = parser.sum(depth=0)
    if parser.tokens:
        raise _unbalanced()
    written = [
        each
        for token in tokens
        for each in (dot if token == "." else [token])
        if not isinstance(each, str)
    ]
    position = {operand: index for index, operand in enumerate(dict.fromkeys(written))}
    products: list[list[Factor]] = []
    for interaction in sorted(interactions, key=len):
        for factors in product(*sorted(interaction, key=position.__getitem__)):
            products.append(list(factors))
            check_width(len(products))
    return products, parser.intercept


class _Parser:
    """Recursive descent, from the loosest operator to the tightest: + -, then * /, :, and ^."""

    def __init__(self, tokens: deque[Token], dot: Sequence[Operand]) -> None:
        self.tokens, self.dot = tokens, dot
        self.intercept = True
        # After a minus, at any depth of brackets, 1 and 0 swap their meanings.
        self.subtracting = False

    def sum(self, depth: int) -> list[Interaction]:
        terms: dict[Interaction, None] = {}
        sign: str | None = self._take("+", "-") or "+"
        while sign:
            if sign == "+":
                terms |= dict.fromkeys(self._crossing(depth))
                check_width(len(terms))
            else:
                self.subtracting = not self.subtracting
                for each in self._crossing(depth):
                    terms.pop(each, None)
                self.subtracting = not self.subtracting
            if (sign := self._take("+", "-")) == "+":
                sign = self._take("-") or sign
        return list(terms)

    def _crossing(self, depth: int) -> list[Interaction]:
        left = self._interaction(depth)
        while operator := self._take("*", "/"):
            right = self._interaction(depth)
            _check_sides(left, right)
            if operator == "*":
                left = _distinct([*left, *right, *_pairs(left, right)])
            else:
                left = _distinct([*left, *_pairs([frozenset().union(*left)], right)])
        return left

    def _interaction(self, depth: int) -> list[Interaction]:
        left = self._power(depth)
        while self._take(":"):
            right = self._power(depth)
            _check_sides(left, right)
            left = _pairs(left, right)
        return left

    def _power(self, depth: int) -> list[Interaction]:
        terms = base = self._atom(depth)
        if self._take("^"):
            for _ in range(int(str(self.tokens.popleft())) - 1):
                terms = _pairs(base, terms)
        return terms

    def _atom(self, depth: int) -> list[Interaction]:
        token = self.tokens.popleft() if self.tokens else ""
        if not isinstance(token, str):
            return [frozenset([token])]
        if token == ".":
            return [frozenset([each]) for each in self.dot]
        if token in ("0", "1"):
            self.intercept = (token == "1") != self.subtracting
            return []
        if token == "(" and depth < _DEEPEST_BRACKET:
            terms = self.sum(depth + 1)
            if self._take(")"):
                return terms
        raise _unbalanced()

    def _take(self, *operators: str) -> str | None:
        return str(self.tokens.popleft()) if self.tokens and self.tokens[0] in operators else None


def _pairs(left: list[Interaction], right: list[Interaction]) -> list[Interaction]:
    check_width(len(left) * len(right) // 2)
    return _distinct(a | b for a in left for b in right)


def _distinct(interactions: Iterable[Interaction]) -> list[Interaction]:
    return list(dict.fromkeys(interactions))


def _check_sides(left: list[Interaction], right: list[Interaction]) -> None:
    """R takes 1*x for nothing and x*x for x, and neither is ever what was meant."""
    if not left:
        raise malformed("no term is left before a *, / or :")
    if len(right) == 1 and right[0] <= left[-1] == frozenset().union(*left):
        factor = min(right[0], key=repr)[0]
        raise UsageError(
            f"--formula: {factor.name} is crossed with itself, which in a formula does not square.",
            f"Write poly({factor.name}, 2) for it and its square."
            if isinstance(factor, Number)
            else "",
        )


def _unbalanced() -> UsageError:
    return malformed("its operators and brackets do not fit together")


def malformed(why: str) -> UsageError:
    return UsageError(
        f"--formula cannot be read: {why}.",
        "An example: 'y ~ a * b + log(c) + poly(x, 2) + C(zip)'",
    )
