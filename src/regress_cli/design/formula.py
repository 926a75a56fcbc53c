"""--formula. Names and calls become placeholders, so formulaic expands only the operators."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from regress_cli.design.building import Factor, check_size
from regress_cli.design.variables import CALENDAR, FUNCTIONS
from regress_cli.errors import UsageError
from regress_cli.read.names import Names
from regress_cli.spec import limits
from regress_cli.wording import listing, quoted

_TOKEN = re.compile(r"`[^`]+`|\*\*|[-~+*/:^(),`]|[^-~+*/:^(),`\s]+")
_OPERATORS = {"+", "-", "*", "/", ":", "^", "**", "(", ")", ".", "0", "1"}
_TRANSFORMS: dict[str, Any] = {name: name for name in (*FUNCTIONS, *CALENDAR)} | {"C": "labels"}
_MOST_TOKENS = 5000

# An operator, or the factors that stand in for a name or a call.
Token = str | tuple[Factor, ...]


@dataclass(frozen=True)
class Formula:
    target: str
    log_target: bool
    tokens: tuple[Token, ...]

    @property
    def factors(self) -> list[Factor]:
        return [factor for token in self.tokens if isinstance(token, tuple) for factor in token]

    @property
    def has_dot(self) -> bool:
        return "." in self.tokens

    def resolved(self, names: Names) -> "Formula":
        """With the file's own spelling of each name."""

        def spelled(factor: Factor) -> Factor:
            return replace(factor, column=names.one(factor.column, "--formula"))

        tokens = [
            each if isinstance(each, str) else tuple(map(spelled, each)) for each in self.tokens
        ]
        return Formula(names.one(self.target, "--formula"), self.log_target, tuple(tokens))

    def expand(self, others: Sequence[str]) -> tuple[list[list[Factor]], bool]:
        """The products, and whether there is an intercept. `others` stand in for the dot."""
        from formulaic import Formula as Parsed
        from formulaic.errors import FormulaicError

        dot = tuple(map(Factor, others))
        tokens = [dot if token == "." else token for token in self.tokens]
        check_size(_most_terms(iter(tokens)))
        factors = list(dict.fromkeys(f for each in tokens if isinstance(each, tuple) for f in each))
        placeholder = {factor: f"v{index}" for index, factor in enumerate(factors)}
        text = " ".join(
            each if isinstance(each, str) else _sum([placeholder[factor] for factor in each])
            for each in tokens
        )
        try:
            terms = [[factor.expr for factor in term.factors] for term in Parsed(text)]
        except (FormulaicError, RecursionError):
            raise _malformed("its operators and brackets do not fit together") from None
        products = [[factors[int(v[1:])] for v in term if v[0] == "v"] for term in terms]
        return [each for each in products if each], [] in products


def parse_formula(text: str) -> Formula:
    words = _TOKEN.findall(text)
    if words.count("~") != 1 or len(words) > _MOST_TOKENS:
        raise _malformed("it needs the target, one ~, and the terms")
    left, right = _tokens(words[: words.index("~")]), _tokens(words[words.index("~") + 1 :])
    target = (
        left[0][0] if len(left) == 1 and isinstance(left[0], tuple) and not left[0][1:] else None
    )
    if target is None or target.transform not in ("none", "log"):
        raise _malformed("the left side must be one column, or log() of one")
    if not right:
        raise _malformed("there is nothing after the ~")
    return Formula(target.column, target.transform == "log", tuple(right))


def _tokens(words: list[str]) -> list[Token]:
    tokens: list[Token] = []
    words = words[::-1]
    while words:
        previous = tokens[-1] if tokens else "+"
        if words[-1] in ("^", "**"):
            if previous not in (")", "."):
                raise UsageError(
                    "--formula: in a formula, ^ crosses terms and does not square.",
                    "Write poly(x, 2) for x and x^2.",
                )
            words.pop()
            tokens += ["^", str(_whole_number(words))]
        elif words[-1] in _OPERATORS:
            tokens.append(words.pop())
        elif isinstance(previous, tuple):
            raise _malformed(
                f"{quoted(words[-1])} follows a name; put `backticks` around odd names"
            )
        else:
            tokens.append(_operand(words))
    return tokens


def _operand(words: list[str], depth: int = 0) -> tuple[Factor, ...]:
    if not words or words[-1] in (*_OPERATORS, ",", "`") or depth > 2:
        raise _malformed("a column's name is missing")
    word = words.pop()
    if words[-1:] != ["("]:
        return (Factor(word.strip("`")),)
    if word != "poly" and word not in _TRANSFORMS:
        raise UsageError(
            f"--formula: {quoted(word)} is not one of {listing([*_TRANSFORMS, 'poly'], most=9)}.",
            "If the brackets are part of a column's name, put `backticks` around it.",
        )
    words.pop()
    inner, *more = _operand(words, depth + 1)
    if word == "poly" and not more and words[-1:] == [","]:
        words.pop()
        factors = tuple(replace(inner, power=k + 1) for k in range(_whole_number(words)))
    elif word != "poly" and not more and inner.transform == "none":
        factors = (replace(inner, transform=_TRANSFORMS[word]),)
    else:
        factors = ()
    if not factors or words[-1:] != [")"]:
        raise _malformed(f"{word}() takes one column" + (" and a degree" if word == "poly" else ""))
    words.pop()
    return factors


def _whole_number(words: list[str]) -> int:
    word = words.pop() if words else ""
    if not re.fullmatch("[0-9]{1,2}", word) or not 1 <= int(word) <= limits.DEGREE:
        raise _malformed(f"a degree must be a whole number from 1 to {limits.DEGREE}")
    return int(word)


def _sum(names: list[str]) -> str:
    """Nested in halves, since formulaic recurses once for each plus sign in a row."""
    if len(names) < 3:
        return f"({' + '.join(names) or 1})"
    return f"({_sum(names[: len(names) // 2])} + {_sum(names[len(names) // 2 :])})"


def _most_terms(tokens: Any, depth: int = 0) -> int:
    """A bound on the products that expanding would form, found without forming them."""
    total, crossed, last = 0, 1, 0
    for token in tokens:
        if token == ")" or depth > 50:
            break
        if token in ("+", "-"):
            total, crossed, last = total + crossed * last, 1, 0
        elif token in ("*", ":", "/"):
            crossed, last = crossed * (last + (token != ":")), 0
        elif token == "^":
            last **= int(next(tokens))
        else:
            last = _most_terms(tokens, depth + 1) if token == "(" else len(token)
        last = min(last, 10**12)
    return total + crossed * last


def _malformed(why: str) -> UsageError:
    return UsageError(
        f"--formula cannot be read: {why}.",
        "An example: 'y ~ a * b + log(c) + poly(x, 2) + C(zip)'",
    )
