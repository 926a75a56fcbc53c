"""--formula: its names and calls. Nothing that a user wrote is ever run as code."""

import re
from collections import deque
from collections.abc import Sequence
from typing import Any

from regress_cli.design.factors import CALENDAR, FUNCTIONS, Factor, Labels, Number
from regress_cli.design.operators import Operand, Token, expand, malformed
from regress_cli.errors import UsageError
from regress_cli.read.names import Names
from regress_cli.record import Record
from regress_cli.spec import limits
from regress_cli.wording import listing, quoted

_WORD = re.compile(r"`[^`]+`|\*\*|[-~+*/:^(),`]|[^-~+*/:^(),`\s]+")
_OPERATORS = {"+", "-", "*", "/", ":", "^", "**", "(", ")", ".", "0", "1"}
_CALLS = [*FUNCTIONS, *CALENDAR, "C", "poly"]
_MOST_WORDS, _DEEPEST_CALL = 5000, 2


class Formula(Record, frozen=True):
    target: Number
    tokens: tuple[Token, ...]

    @property
    def factors(self) -> list[Factor]:
        return [factor for token in self.tokens if not isinstance(token, str) for factor in token]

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
        return expand(self.tokens, [(Number(name),) for name in others])


def parse_formula(text: str) -> Formula:
    words = _WORD.findall(text)
    if words.count("~") != 1 or len(words) > _MOST_WORDS:
        raise malformed("it needs the target, one ~, and the terms")
    tilde = words.index("~")
    left, right = _read_tokens(deque(words[:tilde])), _read_tokens(deque(words[tilde + 1 :]))
    match left:
        case [(Number(function=None | "log") as target,)] if right:
            return Formula(target, tuple(right))
        case [(Number(function=None | "log"),)]:
            raise malformed("there is nothing after the ~")
    raise malformed("the left side must be one column, or log() of one")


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
            raise malformed(f"{quoted(words[0])} follows a name; put `backticks` around odd names")
    return tokens


def _read_operand(words: deque[str], depth: int = 0) -> Operand:
    """A name, or a call."""
    if not words or words[0] in (*_OPERATORS, ",", "`") or depth > _DEEPEST_CALL:
        raise malformed("a column's name is missing")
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
        raise malformed(f"{word}() takes {takes}")
    return called


def _read_degree(words: deque[str]) -> int:
    word = words.popleft() if words else ""
    if not re.fullmatch("[0-9]{1,2}", word) or not 1 <= int(word) <= limits.DEGREE:
        raise malformed(f"a degree must be a whole number from 1 to {limits.DEGREE}")
    return int(word)


def _skip(words: deque[str], word: str) -> bool:
    """Take this word if it is next."""
    is_next = bool(words) and words[0] == word
    if is_next:
        words.popleft()
    return is_next
