"""From an option's text to its value."""

import codecs
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from regress_cli.errors import UsageError
from regress_cli.spec import limits
from regress_cli.spec.metrics import MEASURES, SETS
from regress_cli.wording import listing

LEAVE_ONE_OUT = "loo"

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "bar": "|"}
_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?"
_GATE = rf"(?:({'|'.join(SETS)})\.)?({'|'.join(MEASURES)})([<>]=?)({_NUMBER})"


@dataclass(frozen=True)
class Parser:
    """Raises ValueError for text that is not what it `takes`."""

    takes: str
    convert: Callable[[str], Any] = str
    accepts: Callable[[Any], bool] = lambda value: True
    hint: str = ""

    def __call__(self, text: str) -> Any:
        value = self.convert(text)
        if not self.accepts(value):
            raise ValueError(text)
        return value


@dataclass(frozen=True)
class Gate:
    text: str
    set: str | None
    measure: str
    comparison: str
    limit: float


def one_of(*choices: str, convert: Callable[[str], str] = str) -> Parser:
    return Parser(listing(choices, len(choices), "or"), convert, choices.__contains__)


def whole(low: int, high: float = math.inf) -> Parser:
    span = f"of {low} or more" if high == math.inf else f"from {low} to {high}"
    return Parser(f"a whole number {span}", int, lambda value: low <= value <= high)


def several(each: Parser) -> Parser:
    """A comma-separated list, without its repeats."""

    def convert(text: str) -> tuple[Any, ...]:
        return tuple(dict.fromkeys(each(part.strip()) for part in text.split(",")))

    return Parser(each.takes, convert)


def _match(pattern: str, text: str) -> re.Match[str]:
    if found := re.fullmatch(pattern, text):
        return found
    raise ValueError(text)


def _alphas(text: str) -> tuple[float, ...]:
    if ":" not in text:
        return tuple(sorted(several(ALPHA)(text)))
    first, last, count = _match(r"([^:]+):([^:]+): *0*([1-9][0-9]{0,9}) *", text).groups()
    low, high, size = math.log10(ALPHA(first)), math.log10(ALPHA(last)), int(count)
    if size > limits.CANDIDATES:
        raise UsageError(f"--alphas asks for {size:,} values; the limit is {limits.CANDIDATES:,}.")
    powers = [low + index * ((high - low) / (size - 1)) for index in range(size - 1)]
    powers.append(high if size > 1 else low)
    return tuple(sorted({10**power for power in powers}))


def _bytes(text: str) -> float:
    size, prefix, binary = _match(r" *([0-9]+\.?[0-9]*) *([kmgt]?)(i?)b? *", text.lower()).groups()
    return float(size) * (1024 if binary else 1000) ** " kmgt".index(prefix or " ")


def _gate(text: str) -> Gate:
    rows, measure, comparison, limit = _match(_GATE, "".join(text.lower().split())).groups()
    return Gate(text, rows, measure, comparison, float(limit))


def _is_encoding(name: str) -> bool:
    try:
        codecs.getincrementaldecoder(name)
        return isinstance("a".encode(name), bytes)
    except LookupError:
        return False


def _is_date_format(form: str) -> bool:
    moment = datetime.fromisoformat("2001-02-03T04:05:06Z")
    try:
        return "%" in form and bool(datetime.strptime(moment.strftime(form), form))
    except re.error:  # strptime lets these through
        return False


TEXT = Parser("text")
FILE_NAME = Parser("the name of a file", accepts=bool)
LEVEL = Parser("a number between 0 and 1, such as 0.9", float, lambda level: 0 < level < 1)
POSITIVE = Parser("a number above 0", float, lambda value: 0 < value < math.inf)
ALPHA = Parser(
    "a number above 0",
    float,
    lambda alpha: 1e-150 < alpha < 1e150,
    "For no penalty, use --model ols.",
)
ALPHAS = Parser("LO:HI:N or a list, of numbers above 0", _alphas)
FOLDS = Parser(
    f"{LEAVE_ONE_OUT}, or a whole number from 2 to {limits.FOLDS}",
    lambda text: text if text == LEAVE_ONE_OUT else whole(2, limits.FOLDS)(text),
)
SIZE = Parser("a size such as 500MB or 2GB", _bytes)
GATE = Parser(
    "a test such as 'r2>=0.8' or 'cv.rmse<2'",
    _gate,
    hint=f"Put it in quotes. The measures are {listing(MEASURES, len(MEASURES))}.",
)
SEPARATOR = Parser(
    "one ASCII character, tab or space",
    lambda text: _SEPARATORS.get(text, text),
    lambda sep: len(sep) == 1 and sep.isascii() and sep not in '"\r\n\0',
)
ENCODING = Parser("the name of an encoding, such as cp1252", accepts=_is_encoding)
DATE_FORMAT = Parser("strptime codes, such as %d/%m/%Y", accepts=_is_date_format)
