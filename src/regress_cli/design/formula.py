"""--formula. We read the names and calls, and formulaic expands the operators between them.

It is given placeholders for the names, so nothing that a user wrote is ever run as code.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from regress_cli.design.building import check_width
from regress_cli.design.factors import CALENDAR, FUNCTIONS, Factor, Labels, Number
from regress_cli.errors import UsageError
from regress_cli.read.names import Names
from regress_cli.record import Record
from regress_cli.spec import limits
from regress_cli.wording import listing, quoted

_WORD = re.compile(r"`[^`]+`|\*\*|[-~+*/:^(),`]|[^-~+*/:^(),`\s]+")
_OPERATORS = {"+", "-", "*", "/", ":", "^", "**", "(", ")", ".", "0", "1"}
_CALLS = [*FUNCTIONS, *CALENDAR, "C", "poly"]
_MOST_WORDS, _DEEPEST_CALL, _DEEPEST_BRACKET = 5000, 2, 50

# The factors that a name or a call stands for: one, or each power of a poly().
Operand = tuple[Factor, ...]
Token = str | Operand


class Formula(Record, frozen=True):
    target: Number
    tokens: tuple[Token, ...]

    @property
    def factors(self) -> list[Factor]:
        return _factors(self.tokens)

    @property
    def has_dot(self) -> bool:
        return "." in self.tokens

    def resolved(self, names: Names) -> "Formula":
        """With the file's own spelling of each name."""

        def spelled(factor: Any) -> Any:
            return factor.replace(column=names.one(factor.column, "--formula"))

        tokens = [t if isinstance(t, str) else tuple(map(spelled, t)) for t in self.tokens]
        return Formula(spelled(self.target), tuple(tokens))

    def expand(self, others: Sequence[str]) -> tuple[list[list[Factor]], bool]:
        """The products, and whether there is an intercept. `others` stand in for the dot."""
        from formulaic import Formula as Parsed
        from formulaic.errors import FormulaicError

        tokens = [tuple(map(Number, others)) if token == "." else token for token in self.tokens]
        check_width(_most_products(iter(tokens)))
        placeholders = {factor: f"v{index}" for index, factor in enumerate(_factors(tokens))}
        text = " ".join(
            token if isinstance(token, str) else _sum([placeholders[each] for each in token])
            for token in tokens
        )
        try:
            terms = [[factor.expr for factor in term.factors] for term in Parsed(text)]
        except (FormulaicError, RecursionError):
            raise _malformed("its operators and brackets do not fit together") from None
        factor_of = {name: factor for factor, name in placeholders.items()}
        products = [[factor_of[name] for name in term if name in factor_of] for term in terms]
        has_intercept = [] in products
        return [factors for factors in products if factors], has_intercept


def parse_formula(text: str) -> Formula:
    words = _WORD.findall(text)
    if words.count("~") != 1 or len(words) > _MOST_WORDS:
        raise _malformed("it needs the target, one ~, and the terms")
    tilde = words.index("~")
    left, right = _read_tokens(deque(words[:tilde])), _read_tokens(deque(words[tilde + 1 :]))
    match left:
        case [(Number(function=None | "log") as target,)] if right:
            return Formula(target, tuple(right))
        case [(Number(function=None | "log"),)]:
            raise _malformed("there is nothing after the ~")
    raise _malformed("the left side must be one column, or log() of one")


def _read_tokens(words: deque[str]) -> list[Token]:
    tokens: list[Token] = []
    while words:
        previous = tokens[-1] if tokens else "+"
        if _skip(words, "^") or _skip(words, "**"):
            if previous not in (")", "."):
                raise UsageError(
                    "--formula: in a formula, ^ crosses terms and does not square.",
                    "Write poly(x, 2) for x and x^2.",
                )
            tokens += ["^", str(_read_degree(words))]
        elif words[0] in _OPERATORS:
            tokens.append(words.popleft())
        elif isinstance(previous, str):
            tokens.append(_read_operand(words))
        else:
            raise _malformed(f"{quoted(words[0])} follows a name; put `backticks` around odd names")
    return tokens


def _read_operand(words: deque[str], depth: int = 0) -> Operand:
    """A name, or a call."""
    if not words or words[0] in (*_OPERATORS, ",", "`") or depth > _DEEPEST_CALL:
        raise _malformed("a column's name is missing")
    word = words.popleft()
    if not _skip(words, "("):
        return (Number(word.strip("`")),)
    if word not in _CALLS:
        raise UsageError(
            f"--formula: {quoted(word)} is not one of {listing(_CALLS, len(_CALLS))}.",
            "If the brackets are part of a column's name, put `backticks` around it.",
        )
    called: Operand = ()
    match _read_operand(words, depth + 1):
        case (Number() as number,) if word == "poly":
            degree = _read_degree(words) if _skip(words, ",") else 0
            called = tuple(number.replace(power=power) for power in range(1, degree + 1))
        case (Number(column, function=None),) if word in FUNCTIONS:
            called = (Number(column, word),)
        case (Number(column, function=None),):
            called = (Labels(column, None if word == "C" else word),)
    if not called or not _skip(words, ")"):
        takes = "one column of numbers and a degree" if word == "poly" else "one column"
        raise _malformed(f"{word}() takes {takes}")
    return called


def _read_degree(words: deque[str]) -> int:
    word = words.popleft() if words else ""
    if not re.fullmatch("[0-9]{1,2}", word) or not 1 <= int(word) <= limits.DEGREE:
        raise _malformed(f"a degree must be a whole number from 1 to {limits.DEGREE}")
    return int(word)


def _skip(words: deque[str], word: str) -> bool:
    """Take this word if it is next."""
    is_next = bool(words) and words[0] == word
    if is_next:
        words.popleft()
    return is_next


def _factors(tokens: Sequence[Token]) -> list[Factor]:
    return [factor for token in tokens if not isinstance(token, str) for factor in token]


def _sum(names: list[str]) -> str:
    """Nested in halves, since formulaic recurses once for each plus sign in a row."""
    if len(names) < 3:
        return f"({' + '.join(names) or 1})"
    half = len(names) // 2
    return f"({_sum(names[:half])} + {_sum(names[half:])})"


def _most_products(tokens: Iterator[Any], depth: int = 0) -> int:
    """A bound on what the tokens up to a closing bracket expand to, found without expanding.

    Sums add their sides' counts, `a:b` multiplies them, and `a*b` is at most (a + 1) times b.
    """
    summed, multiplier, operand = 0, 1, 0
    for token in tokens:
        if token == ")" or depth > _DEEPEST_BRACKET:
            break
        if token in ("+", "-"):
            summed += multiplier * operand
            multiplier, operand = 1, 0
        elif token in ("*", "/", ":"):
            multiplier *= operand if token == ":" else operand + 1
            operand = 0
        elif token == "^":
            operand **= int(next(tokens))
        else:
            operand = _most_products(tokens, depth + 1) if token == "(" else len(token)
        operand = min(operand, 10**12)
    return summed + multiplier * operand


def _malformed(why: str) -> UsageError:
    return UsageError(
        f"--formula cannot be read: {why}.",
        "An example: 'y ~ a * b + log(c) + poly(x, 2) + C(zip)'",
    )
